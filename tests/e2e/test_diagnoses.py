"""A failure is explained with its figures, in the same words everywhere, and its advice works."""

import json
import re
import subprocess

import pytest
from harness import APPS, FAKE_CUDA, ROOT, line_of, shim_lines, unwrapped

LIMITS = APPS / "limits"
MIB = 1 << 20


def at(file, mark):
    return f"{file}:{line_of(file, mark)}"


class Outcome:
    """One run, and its first finding."""

    def __init__(self, user, *command, **variables):
        for trace in user.traces():
            trace.unlink()
        result = user.run(*command, **variables)
        judged = user.shimreport("--json", "--fail-on", "errors", status=None)
        self.printed = result.stdout.split()
        self.stderr = "\n".join(shim_lines(result))
        self.status = judged.returncode
        self.findings = json.loads(judged.stdout)["findings"]
        first = self.findings[0] if self.findings else {}
        self.title, self.advice = first.get("title"), first.get("advice")
        self.evidence = {
            it["text"]: (it["place"] or "").split(" ")[0] for it in first.get("evidence", [])
        }

    def assert_fault(self, cause, place=None):
        assert self.status == 1
        assert cause in self.title
        assert cause in self.stderr
        pointer = " shimreport rules suggest prints a rule for this."  # only the report has it
        assert self.advice is None or self.advice.removesuffix(pointer) in self.stderr
        assert place is None or at("limits.c", place) in self.evidence.values()

    def assert_cured(self, printed):
        assert (self.status, self.printed) == (0, [printed])

    def advised(self, pattern):
        return re.search(pattern, self.advice)[1]

    def advised_rule(self, user):
        return user.write("advice.rules", "[advice]\n" + self.advised('"(.*?)"') + "\n")


# Each row has the scenario, the board, the cause, and the number that its advice leads to.
@pytest.mark.parametrize(
    "scenario, number, board, cause, advice, cure",
    [
        ("buffer", 128 * MIB + 1, "coral",
         "The call asks for 128 MiB (134217729 bytes), and the device allows 128 MiB for one",
         "2 parts of at most 128 MiB", 128 * MIB),
        ("buffer", 0, "coral", "The call asks for 0 bytes", "at least 1 byte", 1),
        ("crowd", 200, "coral",
         "The call asks for 100 MiB, and the program already holds 200 MiB of the 256 MiB",
         "Release at least 44 MiB", 200 - 44),
        ("image", 3000, "videocore", "The image is 3000x2048, and the device allows 2048x2048.",
         "tiles of at most 2048x2048", 2048),
        ("image", 8192, "coral", "The call asks for 256 MiB, and the device allows 128 MiB",
         "2 parts", 4096),
        ("old_image", 9000, "coral,version=11", "is 8x9000, and the device allows 8192x8192.",
         "at most 8192x8192", 8192),
        ("part", 640, "coral,alignment=512", "at byte 640, and the device needs a multiple of 512.",
         "Start it at byte 512", 512),
        ("queue", 3, "videocore",
         "no out-of-order queues: the call asks for CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | "
         "CL_QUEUE_PROFILING_ENABLE, and the device allows CL_QUEUE_PROFILING_ENABLE.",
         "Leave that flag out", 2),
    ],
    ids=lambda value: value if isinstance(value, str) and " " not in value else "",
)  # fmt: skip
def test_a_limit(user, scenario, number, board, cause, advice, cure):
    failed = Outcome(user, LIMITS, scenario, number, SIMBOARD=board)
    failed.assert_fault(cause, scenario)
    assert advice in failed.advice
    Outcome(user, LIMITS, scenario, cure, SIMBOARD=board).assert_cured("0")


@pytest.mark.parametrize(
    "scenario, number, cause, cure",
    [
        ("svm_flags", 1 << 11, "CL_MEM_SVM_ATOMICS without CL_MEM_SVM_FINE_GRAIN_BUFFER", 3 << 10),
        ("svm_flags", 6, "more than one of CL_MEM_READ_WRITE", 1),
        ("svm_alignment", 24, "an alignment of 24 bytes, which is not a power of two", 0),
        ("svm_alignment", 4096, "of 4096 bytes, and a driver need allow only 128", 0),
        ("svm_size", 0, "The call asks for 0 bytes", 1),
        ("svm_size", 1 << 40, "The call asks for 1 TiB, and the device allows", 1),
    ],
)
def test_refused_svm_is_not_out_of_memory(user, scenario, number, cause, cure):
    user.env["SIMBOARD"] = "pocl"
    failed = Outcome(user, LIMITS, scenario, number)
    failed.assert_fault(cause, "svm")
    assert "out of memory" not in failed.title and "largest holders" not in failed.stderr
    Outcome(user, LIMITS, scenario, cure).assert_cured("made")


@pytest.mark.parametrize(
    "scenario, number, cause, cure",
    [
        ("usm_alignment", 24, "an alignment of 24 bytes, which is not a power of two", 0),
        ("usm_alignment", 4096, "of 4096 bytes, and a driver need allow only 128", 0),
        ("usm_size", 0, "The call asks for 0 bytes", 1),
    ],
)
def test_refused_usm_is_not_out_of_memory(user, scenario, number, cause, cure):
    failed = Outcome(user, APPS / "limits-null", scenario, number)
    failed.assert_fault(cause, "usm")
    assert "largest holders" not in failed.stderr
    Outcome(user, APPS / "limits-null", scenario, cure).assert_cured("0")


@pytest.mark.parametrize("scenario, place", [("svm_size", "svm"), ("usm_size", "usm")])
def test_shared_memory_that_does_not_fit(user, scenario, place):
    failed = Outcome(user, APPS / "limits-null", scenario, 2 * MIB, GPUSHIM_MEMORY_BUDGET="1M")
    failed.assert_fault("ran out of memory. The call asks for 2 MiB", place)


def test_a_flag_that_svm_lacks(user):
    """PoCL ignores such a flag, and the null driver refuses all SVM."""
    failed = Outcome(user, APPS / "limits-null", "svm_flags", 1 + 8)
    failed.assert_fault("The flags have 0x8, which is not a flag of SVM.", "svm")


def test_a_budget_is_not_taken_for_the_device(user):
    failed = Outcome(user, LIMITS, "crowd", 20, GPUSHIM_MEMORY_BUDGET="110M")
    failed.assert_fault("holds 20 MiB of the 110 MiB that GPUSHIM_MEMORY_BUDGET allows")


def test_a_device_without_images(user):
    failed = Outcome(user, LIMITS, "image", 8, SIMBOARD="coral,image_size=0")
    failed.assert_fault("The device has no images.", "image")
    Outcome(user, LIMITS, "buffer", 8, SIMBOARD="coral,image_size=0").assert_cured("0")


def test_local_memory_in_every_view(user):
    cause = (
        "tiles needs 40 KiB of local memory, of which 24 KiB for its arguments, but the device has "
        "32 KiB."
    )
    failed = Outcome(user, LIMITS, "local", 24 * 1024)
    failed.assert_fault(cause, "local")
    assert "largest holders" not in failed.stderr
    summary = unwrapped(user.shimreport("--html", "page.html").stdout)
    for view in (summary, (user.folder / "page.html").read_text()):
        assert cause in view and failed.advice in view
    less = int(failed.advised(r"at least (\d+) KiB"))
    Outcome(user, LIMITS, "local", (24 - less) * 1024).assert_cured("right")


def test_local_memory_and_a_group_that_is_too_large(user):
    failed = Outcome(user, LIMITS, "local", 24 * 1024, SIMBOARD="coral,limit=32")
    failed.assert_fault(
        "but the device has 32 KiB. It also asks for groups of 64, but the kernel allows 32."
    )
    Outcome(user, LIMITS, "local", 16 * 1024, SIMBOARD="coral,limit=32").assert_cured("right")


def test_failed_queries_are_named(user):
    titles = [it["title"] for it in Outcome(user, LIMITS, "queries").findings]
    assert [title.split(" failed. ")[1] for title in titles if " failed. " in title] == [
        "The driver does not answer CL_DEVICE_HALF_FP_CONFIG. Yet the device lists cl_khr_fp16.",
        "The driver does not answer CL_DEVICE_SVM_CAPABILITIES. It came with OpenCL 2.0, and the "
        "device has 1.2.",
        "The driver does not answer query 0x7777.",
        "The answer to CL_PLATFORM_NAME has 16 bytes, and the call has room for 8.",
        "The answer to CL_CONTEXT_NUM_DEVICES has 4 bytes, and the call has room for 1.",
        "The answer to CL_QUEUE_CONTEXT has 8 bytes, and the call has room for 2.",
    ]


def test_the_table_of_queries_and_the_functions_that_use_it():
    def source(path):
        return (ROOT / "shim/opencl" / path).read_text()

    headers = '#include "formats/opencl_types.h"\n'
    checks = "#define QUERY(name, number, since) _Static_assert(name == number, #name);\n"
    command = ["cc", "-fsyntax-only", "-I", ROOT / "shim", "-xc", "-"]
    subprocess.run(
        command, input=headers + checks + source("diagnose/queries.def"), text=True, check=True
    )
    queries = re.findall(
        r"API\((clGet\w+),[^;]*?param_name", source("driver/api.def").replace("API(", ";API(")
    )
    assert len(queries) >= 19
    assert [name for name in queries if f"DIAGNOSE_{name} " not in source("api/diagnoses.h")] == []


@pytest.mark.parametrize(
    "option, cause",
    [
        ("-cl-std=CL2.0", "The build asks for -cl-std=CL2.0, and the device has OpenCL C 1.2."),
        ("-cl-no-subgroup-ifp", "does not accept the option -cl-no-subgroup-ifp."),
        ("-fvendor-magic", "does not accept the option -fvendor-magic."),
    ],
)
def test_a_refused_option(user, option, cause):
    options = f"-D A=1 -cl-mad-enable {option}"
    failed = Outcome(user, LIMITS, "build", OPTIONS=options)
    failed.assert_fault(cause, "build")
    assert f"The options were: {options}" in failed.evidence
    assert "remove-options" not in failed.stderr
    if option == "-fvendor-magic":
        assert "adapt-builds cannot cure it" in failed.stderr and "A rule" not in failed.stderr
        return
    rules = failed.advised_rule(user)
    Outcome(user, LIMITS, "build", OPTIONS=options, GPUSHIM_RULES=rules).assert_cured("0")


@pytest.mark.parametrize(
    "code, cause, advice, cure",
    [
        ("double twice(double x) { return 2 * x; }",
         "uses doubles, and the device lacks cl_khr_fp64.",
         "Use float", ("double", "float")),
        ("void f(half x) {}", "uses arithmetic on halves, and the device lacks cl_khr_fp16.",
         "Use float", ("half", "float")),
        ("void f(global long *p) { atom_add(p, *p); }",
         "uses 64-bit atomics, and the device lacks cl_khr_int64_base_atomics.",
         "atomics on int", ("long", "int")),
    ],
    ids=["doubles", "halves", "atomics"],
)  # fmt: skip
def test_a_missing_feature(user, code, cause, advice, cure):
    user.env["SIMBOARD"] = "midgard"
    failed = Outcome(user, LIMITS, "build", SOURCE=code, OPTIONS="-DN=1")
    failed.assert_fault(cause, "build")
    assert advice in failed.advice
    assert "The options were: -DN=1" in failed.evidence
    (error,) = (line for line in failed.evidence if line.startswith("The log says: error"))
    assert ":1:" in error and error in failed.stderr
    guard = failed.advised(r"(#ifdef \w+)")
    both = f"{guard}\n{code}\n#endif\n{code.replace(*cure)}"
    Outcome(user, LIMITS, "build", SOURCE=both).assert_cured("0")


def test_a_mistake_in_the_source_is_not_put_down_to_the_device(user):
    failed = Outcome(user, LIMITS, "build", SOURCE="int f(void) { return half_size + doubled; }")
    assert failed.title == "clBuildProgram failed. The device's compiler rejected the program."
    assert any("undeclared identifier 'half_size'" in line for line in failed.evidence)


OVERSIZE = "asks for groups of 64, but the kernel allows 32"


@pytest.mark.parametrize("habit", ["silent", "late"])
def test_an_oversize_launch_that_nobody_checks(user, habit):
    user.env["SIMBOARD"] = f"midgard,limit=32,{habit}=1"
    lost = Outcome(user, LIMITS, "pieces", 2)
    assert lost.printed == ["wrong"]
    lost.assert_fault(f"fill may not have run: it {OVERSIZE}, and yet the driver accepted it")
    assert lost.evidence == {"Accepted 2 times": at("limits.c", "pieces")}
    assert "Nothing is wrong" not in user.shimreport().stdout
    Outcome(user, LIMITS, "pieces", 2, GPUSHIM_RULES=lost.advised_rule(user)).assert_cured("right")


def test_accepted_local_memory(user):
    lost = Outcome(user, LIMITS, "local", 24 * 1024, SIMBOARD="coral,silent=1")
    lost.assert_fault("tiles may not have run: it needs 40 KiB of local memory", "local")


def test_legal_launches_are_not_accused(user):
    assert Outcome(user, APPS / "limits-null", "uneven").findings == []
    lowered = Outcome(user, LIMITS, "pieces", 1, GPUSHIM_MAX_WORK_GROUP=16)
    lowered.assert_cured("right")
    assert "may not have run" not in lowered.stderr


@pytest.mark.parametrize("way", [0, 1, 2], ids=["released", "waited", "asked"])
def test_an_oversize_launch_whose_event_fails(user, way):
    failed = Outcome(user, LIMITS, "event", way, SIMBOARD="midgard,limit=32,late=1")
    failed.assert_fault(f"The driver accepted fill and failed it later: it {OVERSIZE}.", "event")
    assert len(failed.findings) == 1
    assert "check-before-launch = yes" in failed.advice


LAUNCHED = "fill was launched with 4096 work-items in groups of 64"


@pytest.mark.parametrize("scenario, number", [("pieces", 1), ("event", 0), ("event", 1)])
def test_a_watchdog(user, scenario, number):
    user.env["SIMBOARD"] = "coral,watchdog=2048"
    failed = Outcome(user, LIMITS, scenario, number)
    failed.assert_fault("The queue failed or timed out. The kernel fill was in flight.")
    assert failed.evidence[LAUNCHED] == at("limits.c", scenario)
    assert LAUNCHED in failed.stderr
    assert "As a result, clEnqueueReadBuffer failed once" in failed.evidence
    assert len(failed.findings) == 1
    assert "watchdog" in failed.advice and "smaller launches" in failed.advice
    Outcome(user, LIMITS, "pieces", 2).assert_cured("right")


def test_a_watchdog_among_many_launches(user):
    user.env["SIMBOARD"] = "coral,watchdog=2048"
    failed = Outcome(user, LIMITS, "among_others", 200)
    failed.assert_fault("These kernels were in flight: quick, fill.", "finish")
    assert failed.evidence[LAUNCHED] == at("limits.c", "among_others")
    many = "quick was launched 200 times with 1 work-items in groups of 1"
    assert failed.evidence[many] == at("limits.c", "others")
    narrowed = Outcome(user, LIMITS, "among_others", 2, GPUSHIM_RULES=failed.advised_rule(user))
    narrowed.assert_fault("The kernel fill was in flight.", "among_others")
    assert len(narrowed.findings) == 1


def test_a_watchdog_among_the_launches_of_several_threads(user):
    failed = Outcome(user, LIMITS, "threads", SIMBOARD="coral,watchdog=2048")
    failed.assert_fault("These kernels were in flight: fill, quick.", "finish")
    assert {text: place for text, place in failed.evidence.items() if "launched" in text} == {
        LAUNCHED: at("limits.c", "errand"),
        "quick was launched with 1 work-items in groups of 1": at("limits.c", "after_errands"),
    }


def on_fake_cuda(user, options, *arguments):
    command = (APPS / "cuda_faults", *arguments)
    return Outcome(user, *command, LD_LIBRARY_PATH=FAKE_CUDA, FAKECUDA=options)


def test_a_cuda_watchdog(user):
    failed = on_fake_cuda(user, "watchdog=2048", "launch", 1)
    assert failed.status == 1
    assert "watchdog stopped it. The kernel squeeze(float*) was in flight." in failed.title
    assert "The kernel _Z7squeezePf was in flight." in failed.stderr
    launched = "squeeze(float*) was launched with 4096x2 blocks of 16x8 threads"
    assert failed.evidence[launched] == at("cuda_faults.c", "launch")
    assert "smaller launches" in failed.advice
    on_fake_cuda(user, "watchdog=2048", "launch", 2).assert_cured("0")


def test_a_cuda_device_that_cannot_register_memory(user):
    failed = on_fake_cuda(user, "jetson=1", "register")
    assert failed.status == 1 and "cannot pin memory" in failed.title
    assert "As a result, cuMemHostUnregister failed once" in failed.evidence
    assert "cuMemHostAlloc" in failed.advice and "ZLUDA" not in failed.advice
    on_fake_cuda(user, "jetson=1", "pin").assert_cured("0")


def test_a_cuda_driver_that_cannot_start(user):
    failed = on_fake_cuda(user, "init=999")
    assert failed.status == 1 and "may not open the GPU's device nodes" in failed.title
    assert "shimreport doctor" in failed.advice
    assert not any("finds a device now" in line for line in failed.evidence)
