"""A program from the build cache behaves as if it had been compiled, or else it is compiled."""

import pytest
from curing import suggest
from drivers import VARIABLES
from harness import APPS, unwrapped
from test_builds import values
from test_repair import repairs

ON = {"GPUSHIM_BUILD_CACHE": "on"}
FREE = "coral,unrestricted=1"
REFUSED, LOSE_KERNELS, LOSE_DETAILS, COME_LATE = range(1, 5)


def builds(user, *arguments, **options):
    return user.run(APPS / "builds", *arguments, **options).stdout


def programs(user, *fields):
    return sorted(tuple(each[field] for field in fields) for each in user.report()["programs"])


def entries(user):
    return list(user.home.glob("cache/gpushim/program-*"))


def test_queries_and_repairs_are_as_from_source(user):
    expected = builds(user, "queries", shim=False, SIMBOARD=FREE)
    assert "reqd_work_group_size(4, 1, 1 )" in expected and "float4*" in expected
    assert "the log has the warning: 1" in expected
    assert builds(user, "queries", SIMBOARD=f"coral,binaries={COME_LATE}", **ON) == expected
    assert programs(user, "builds", "cached") == [(1, 0)]
    assert builds(user, "queries", SIMBOARD=f"coral,binaries={LOSE_DETAILS}", **ON) == expected
    assert user.witnessed("built")[0] == "binary"
    assert programs(user, "kernel", "builds", "cached") == [("k", 1, 1)]
    assert repairs(user) == [("virtualise", [256], 1)]
    assert user.report()["leaks"] == []


@pytest.mark.unsanitized  # Oclgrind answers CL_KERNEL_ATTRIBUTES from memory that it has freed
def test_a_second_build_gets_the_drivers_own_verdict(user, driver):
    expected = builds(user, "second_build", **driver.unrestricted())
    for _ in range(2):
        assert builds(user, "second_build", **driver.variables, **ON) == expected
    assert programs(user, "options", "cached")[0] == ("-DV=1 -cl-kernel-arg-info", 1)


def test_an_entry_in_doubt_is_compiled_again(user):
    def built(board=FREE, **variables):
        assert builds(user, "on_every_call", 1, SIMBOARD=board, **ON, **variables) == "V is 1\n"
        return user.witnessed("built")

    assert built(GPUSHIM_CACHE_SIZE="4K") == ["source"]
    assert entries(user) == []
    assert programs(user, "why_not_cached") == [("there is no room for it",)]
    assert built() == ["source"]
    (entry,) = entries(user)
    whole = entry.read_bytes()
    for damaged in (whole[:-100], whole[:-100] + bytes([whole[-100] ^ 1]) + whole[-99:]):
        entry.write_bytes(damaged)
        assert built() == ["source"]
    assert built() == ["binary"]
    assert built(f"{FREE},binaries={REFUSED}") == ["source"]
    assert built(f"{FREE},binaries={LOSE_KERNELS}") == ["binary", "source"]
    assert programs(user, "why_not_cached") == [("the driver did not take its binary back",)]
    assert built("midgard,unrestricted=1") == ["source"]


def test_what_the_key_holds_and_what_no_key_can(user):
    script = """
        def show(source, options="-I .", **where):
            print(value_of(cl.Kernel(build(source, options, **where), "k")))

        for value in (1, 2, 1):
            header("v.h", value); show(WITH_HEADER)
        header("first/v.h", 3); os.remove("v.h"); show(WITH_HEADER, "-I first -I second")
        header("second/v.h", 4); os.remove("first/v.h"); show(WITH_HEADER, "-I first -I second")
        show(VALUE, "-D V=5"); show(VALUE, "-D V=6")

        header("v.h", "#define V (sizeof(__TIME__) - 2)"); show(WITH_HEADER, "-I.")
        header("v.h", 8); show('#define NAME "v.h"\\n#include NAME\\n' + VALUE)
        program = cl._cl._Program(context, VALUE)
        callback = Callback(lambda *_: print("called"))
        build_again(program, "-D V=9", callback)
        print(value_of(cl.Kernel(program, "k")))
    """
    seen = values(user, script, **VARIABLES["oclgrind"], **ON)
    assert seen == "1 2 1 3 4 5 6 7 8 called 9".split()
    rows = user.report()["programs"]
    assert sum(row["cached"] for row in rows) == 1
    assert sorted(filter(None, (row["why_not_cached"] for row in rows))) == [
        "it is built with a callback",
        "it may use __TIME__",
        "its header NAME is named by a macro",
    ]
    assert "k is not cached: it may use __TIME__." in unwrapped(user.shimreport("--all").stdout)


@pytest.mark.unsanitized
def test_a_context_with_two_devices(user):
    script = """
        both = cl.Context(cl.get_platforms()[0].get_devices())
        print(build(VALUE, "-D V=1", both).get_info(cl.program_info.NUM_DEVICES))
    """
    assert values(user, script, **VARIABLES["pocl"], POCL_DEVICES="basic basic", **ON) == ["2"]
    assert programs(user, "why_not_cached") == [("its context has several devices",)]
    assert entries(user) == []


def test_the_report_suggests_it_and_the_rule_turns_it_on(user):
    expected = builds(user, "on_every_call", 6, shim=False, SIMBOARD=FREE)
    assert builds(user, "on_every_call", 6, SIMBOARD=FREE) == expected
    assert user.witnessed("built") == ["source"] * 6
    assert entries(user) == []
    (program,) = user.report()["programs"]
    assert program["build_seconds"] > 0 == program["fold_seconds"] == program["repair_seconds"]
    assert "Set GPUSHIM_BUILD_CACHE=on to compile" in unwrapped(user.shimreport().stdout)

    rules = suggest(user)
    assert builds(user, "on_every_call", 6, SIMBOARD=FREE, GPUSHIM_RULES=rules) == expected
    assert user.witnessed("built") == ["source"] + ["binary"] * 5
    assert user.report()["build_cache_advice"] is None
    assert "repeated-build" not in [each["type"] for each in user.report()["findings"]]

    rules = user.write("not.rules", "[not this one]\nkernel = other\nbuild-cache = no\n")
    builds(user, "on_every_call", 1, SIMBOARD=FREE, GPUSHIM_RULES=rules, **ON)
    assert user.witnessed("built") == ["source"]


def test_an_adapted_build_is_not_cached_and_its_binary_is_repaired(user):
    script = """
        program = build(VALUE, "-D V=1 -cl-std=CL2.0")
        print(value_of(cl.Kernel(program, "k")))
        again = cl._cl._Program(context, [device], program.get_info(cl.program_info.BINARIES))
        again._build(b"")
        print(value_of(cl.Kernel(again, "k")))
    """
    rules = user.write("both.rules", "[both]\nadapt-builds = yes\nbuild-cache = yes\n")
    assert values(user, script, GPUSHIM_RULES=rules) == ["1", "1"]
    assert entries(user) == []
    assert "the driver rejected its build" in [
        row["why_not_cached"] for row in user.report()["programs"] if row["repair_seconds"] > 0
    ]
