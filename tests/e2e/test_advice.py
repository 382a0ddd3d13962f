"""Each test provokes a piece of advice, does what it says, and checks that this helps."""

import re
from pathlib import Path

import pytest
from harness import APPS, NULL_DRIVER, PYTHON, ROOT, SOURCES
from test_builds import values
from test_repair import OWN_CACHE, play, repairs

pytestmark = pytest.mark.engine("oclgrind")

OUTCOMES = APPS / "outcomes"


def advice(user):
    return user.report()["findings"][0]["advice"]


def rule(user, *lines):
    return user.write("advice.rules", "\n".join(["[as advised]", *lines, ""]))


@pytest.mark.engine("pocl")
def test_make_the_kernel_again(user):
    script = """
        program = build(VALUE, "-DV=100")
        old = cl.Kernel(program, "k")
        print(build_again(program, "-DV=200"), value_of(old), value_of(cl.Kernel(program, "k")))
    """
    assert values(user, script, SIMBOARD="pocl,rebuilds=1") == ["0", "-54", "200"]
    assert advice(user).startswith("Make the kernel again after a build that succeeds")


@pytest.mark.parametrize("mode", ["off", "dry-run"])
def test_unset_the_variable(user, mode):
    user.run(OUTCOMES, "works", 1024, GPUSHIM_REPAIR=mode, status=3)
    assert advice(user) == "Unset GPUSHIM_REPAIR."
    assert [one["text"] for one in user.report()["changed_by"]] == [f"GPUSHIM_REPAIR={mode}"]
    user.run(OUTCOMES, "works", 1024)


def test_force_resize_for_a_linked_program(user):
    script = """
        k = cl.link_program(context, [cl.Program(context, PLAIN).compile()]).k
        code, out = run(k, [1024], [1024])
        print(code, (out == np.arange(1024)).all())
    """
    assert play(user, script).stdout == "-54 False\n"
    assert advice(user).startswith("A rule can force resize")
    assert play(user, script, GPUSHIM_RULES=rule(user, "force = resize")).stdout == "0 True\n"


def test_write_a_rule_for_the_source_and_read_the_compilers_log(user):
    script = """
        source = PLAIN.replace("}", "again: barrier(0); if (SIZE < 0) goto again; }")
        code, out = run(kernel(source, options="-DSIZE=1024"), [1024], [1024])
        print(code, (out == np.arange(1024)).all())
    """
    assert play(user, script, GPUSHIM_FOLD="").stdout == "-54 False\n"
    source = re.match(r"Write a rule for (source = \w+)", advice(user))[1]
    recipe = ("kernel = k", source, "group-size = SIZE", "keep = items")

    broken = rule(user, *recipe, "rebuild-replace = again, 4")
    verbose = play(user, script, GPUSHIM_RULES=broken, GPUSHIM_LOG="verbose").stderr
    assert advice(user).startswith("GPUSHIM_LOG=verbose shows the compiler's log")
    assert re.search("gpushim: .*error: ", verbose)

    assert play(user, script, GPUSHIM_RULES=rule(user, *recipe)).stdout == "0 True\n"


def test_lower_the_limit_for_a_program_that_takes_its_size_from_it(user):
    script = """
        source = PLAIN.replace("}", "again: barrier(0); if (get_work_dim() > 3) goto again; }")
        size = context.devices[0].max_work_group_size
        code, out = run(kernel(source), [1024], [size])
        print(code, (out == np.arange(1024)).all())
    """
    assert play(user, script, GPUSHIM_FOLD="").stdout == "-54 False\n"
    limit = re.search(r"try GPUSHIM_MAX_WORK_GROUP=(\d+)", advice(user))[1]
    assert play(user, script, GPUSHIM_FOLD="", GPUSHIM_MAX_WORK_GROUP=limit).stdout == "0 True\n"


def test_a_max_work_group_rule_for_a_driver_that_runs_out_of_resources(user):
    user.env["SIMBOARD"] = "midgard,limit=256,real_limit=64"
    user.run(OUTCOMES, "works", 256, status=3)
    assert "max-work-group rule" in advice(user)
    user.run(OUTCOMES, "works", 256, GPUSHIM_RULES=rule(user, "max-work-group = 64"))
    assert repairs(user) == [("resize", [64], 1)]


def test_empty_a_cache_that_holds_a_damaged_binary(user):
    damaged = user.write("binary", "from another driver")
    play(user, OWN_CACHE, status=1)
    assert advice(user) == "Empty the program's cache of kernels."
    damaged.unlink()
    play(user, OWN_CACHE + "assert_repaired(k)")


CACHING = {
    "PYOPENCL_NO_CACHE": "import lab; lab.cl.Program(lab.context, 'kernel void k() {}').build()",
    "OPENCV_OPENCL_CACHE_ENABLE": "import cv2; u = cv2.UMat(8, 8, cv2.CV_8U); cv2.add(u, u)",
}


@pytest.mark.parametrize("variable", CACHING)
def test_turn_off_a_cache_that_rules_cannot_reach(user, variable):
    command = (PYTHON, "-c", CACHING[variable])
    user.run(*command, shim=False)
    user.env["GPUSHIM_RULES"] = str(rule(user, "replace = kernel void, kernel  void"))
    value = re.search(rf"{variable}=(\d)", user.run(*command).stderr)[1]
    assert "cached binary" not in user.run(*command, **{variable: value}).stderr
    assert [one["name"] for one in user.report()["changed_by"]] == ["as advised"]


@pytest.mark.unsanitized  # the JVM needs its own handler for SIGSEGV, and its own address space
def test_the_flags_for_java(user):
    library = user.folder / "libleak.so"
    includes = (f"-I{ROOT}/shim", f"-I{ROOT}/tests", f"-Wl,-rpath,{NULL_DRIVER.parent}")
    sources = (SOURCES / "java_leak.c", NULL_DRIVER)
    user.run("cc", "-shared", "-fPIC", *includes, *sources, "-o", library, shim=False)
    user.run("javac", "-J-XX:TieredStopAtLevel=1", "-d", ".", SOURCES / "Leak.java", shim=False)
    # Only compiled methods have names, and these run too seldom to be compiled unasked.
    program = (
        "-Xcomp",
        "-XX:TieredStopAtLevel=1",
        "-XX:CompileCommand=compileonly,Leak::*",
        "Leak",
    )
    user.run("java", *program, library)
    flags = re.search(r"For Java, add (.*)\.", " ".join(user.report()["warnings"]))[1]
    assert flags in (ROOT / "docs/leaks.md").read_text()

    user.run("java", *flags.split(), *program, library)
    report = user.report()
    Path(f"/tmp/perf-{report['processes'][0]['pid']}.map").unlink()
    assert any("Leak.main" in (frame["function"] or "") for frame in report["leaks"][0]["stack"])
