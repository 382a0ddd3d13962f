"""Builds that a small compiler rejects. tests/unit/dialect_test.c has the variants of source."""

import pytest
from captures import saved
from curing import assert_cured, suggest
from drivers import VARIABLES
from harness import APPS

pytestmark = pytest.mark.engine("oclgrind")

APP = APPS / "dialect"
PLAIN = (
    "kernel void k(global uint *out) { out[get_global_id(0)] = get_local_id(0) * 3 + __LINE__; }"
)
SPARE = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\ntypedef double wide;\n"
SPARE += "kernel void spare(global wide *a) { a[0] *= 2; }\n"
NEWER = "-cl-std=CL2.0 -cl-uniform-work-group-size"
SUM = """kernel void k(global uint *out) {
    local uint seen[64];
    seen[get_local_id(0)] = get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = seen[63 - get_local_id(0)] + HEADER;
}"""


def unrestricted(user, *arguments):
    """PoCL 3.1 has no OpenCL C 2.0, and its 3.0 has the same meaning for these sources."""
    arguments = [text.replace("CL2.0", "CL3.0") for text in arguments]
    return user.run(APP, *arguments, shim=False, **VARIABLES["pocl"]).stdout


def rule(user):
    return user.write("adapt.rules", "[adapt]\nadapt-builds = yes\n")


@pytest.mark.parametrize(
    ("source", "options", "change"),
    [
        (PLAIN, NEWER, "dropped -cl-std=CL2.0; dropped -cl-uniform-work-group-size"),
        (SPARE + PLAIN, "", "left out what needs cl_khr_fp64. These kernels cannot be made: spare"),
        ("__attribute__((reqd_work_group_size(64, 1, 1))) " + PLAIN, "", '"kernel" before'),
    ],
    ids=["options", "doubles", "attribute"],
)
def test_the_suggested_rule_cures_a_rejected_build(user, source, options, change):
    arguments = ("callback", source, options)
    board = {"SIMBOARD": "coral,kernel_first=1"}
    assert_cured(user, APP, *arguments, reference=unrestricted(user, *arguments), **board)
    report = user.report()
    assert report["all_clear"], report["findings"]
    assert change in user.run(APP, *arguments, GPUSHIM_RULES=suggest(user), **board).stderr


def test_an_adapted_program_can_be_linked_reloaded_and_repaired(user):
    user.write("own.h", "#ifndef HEADER\n#define HEADER 5\n#endif\n" + SPARE)
    arguments = (
        *("link", '#include "embedded.h"\n' + PLAIN.replace("3", "EMBEDDED"), NEWER),
        *("binary", PLAIN, NEWER),
        *("build", '#include "own.h"\n' + SUM, "-I . -cl-std=CL2.0"),
    )
    reference = unrestricted(user, *arguments)
    result = user.run(APP, *arguments[:3], GPUSHIM_RULES=rule(user), GPUSHIM_CAPTURE="k")
    assert {unit.options for one in saved(user) for unit in one.unit} == {""}, "as it was adapted"
    result.stdout += user.run(
        APP, *arguments[3:], GPUSHIM_RULES=rule(user), SIMBOARD="coral,limit=16"
    ).stdout
    assert result.stdout == reference
    assert {repair["strategy"] for repair in user.report()["repairs"]} == {"virtualise", "fold"}


def test_a_kernel_that_was_left_out_cannot_be_made(user):
    result = user.run(APP, "spare", SPARE + PLAIN, "", GPUSHIM_RULES=rule(user))
    assert result.stdout.startswith("spare -46, all -45\n")
    reason = "spare was left out of the build: it uses double at line 2, and the device lacks"
    assert result.stderr.count(reason) == 2
    assert reason in str(user.report()["findings"])


def test_a_kernel_that_uses_doubles_is_explained_and_not_demoted(user):
    source = SPARE + PLAIN.replace("3", "0.1")
    reason = "adapt-builds cannot cure it: no kernel would remain"
    assert reason in user.run(APP, "build", source, "", status=3).stderr
    assert "adapt-builds" not in suggest(user).read_text()
    assert reason in user.run(APP, "build", source, "", status=3, GPUSHIM_RULES=rule(user)).stderr


def test_a_probe_fails_as_before(user):
    probe = ("probe", "kernel void try(global int *a) { *a = 1; }", "-cl-no-subgroup-ifp")
    arguments = (*probe, "build", PLAIN, "")
    reference = user.run(APP, *arguments).stdout
    assert reference.startswith("probe -43\n")
    assert user.witnessed("built") == ["source", "source"]
    assert "adapt-builds" not in suggest(user).read_text()
    rules = assert_cured(
        user, APP, *arguments, "build", PLAIN, NEWER, reference=reference + reference[10:]
    )
    assert "adapt-builds = no" in rules


@pytest.mark.other_drivers
def test_rusticl_runs_the_kernels_that_need_no_doubles(user):
    arguments = ("build", SPARE + PLAIN, "")
    reference = unrestricted(user, *arguments)
    assert_cured(user, APP, *arguments, reference=reference, **VARIABLES["rusticl"])
