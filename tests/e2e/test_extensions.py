"""Extensions are tracked however a program reaches them, and correct programs are not accused."""

import pytest
from drivers import Driver
from harness import APPS, NULL_DRIVER, line_of

ROUTES = ["extensions-null", "extensions-linked", "extensions-no-plt"]
LEAKS = {
    "import": {"buffer": (5, 5 * 4096)},
    "qualcomm": {"buffer": (2, 4096)},
    "semaphores": {"semaphore": (1, 0), "event": (1, 0)},
    "usm": {"host": (1, 128), "device": (1, 256), "managed": (1, 512), "event": (1, 0)},
    "command-buffer": {"command-buffer": (1, 0), "event": (5, 0)},
    "link": {"program": (5, 0)},
    "default-queue": {"queue": (1, 0)},
}


def held(report):
    totals = {}
    for leak in report["leaks"]:
        count, size = totals.get(leak["kind"], (0, 0))
        totals[leak["kind"]] = (count + leak["count"], size + leak["bytes"])
    return totals


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("scenario", LEAKS)
def test_a_correct_program_is_not_accused_and_a_leak_is_found(user, route, scenario):
    user.run(APPS / route, scenario, GPUSHIM_TRACE="clean.trace")
    clean = user.report("--fail-on", "leaks,errors", "clean.trace")
    assert {finding["type"] for finding in clean["findings"]} <= {"nothing-launched"}
    user.run(APPS / route, scenario, "leak", GPUSHIM_TRACE="leaky.trace")
    user.shimreport("--fail-on", "leaks", "leaky.trace", status=1)
    assert held(user.report("leaky.trace")) == LEAKS[scenario]


def test_a_command_buffers_launches_are_counted_on_pocl(user):
    result = user.run(APPS / "extensions", "command-buffer", SIMBOARD="pocl")
    assert result.stdout == "10\n"
    report = user.report()
    assert [(kernel["name"], kernel["launches"]) for kernel in report["kernels"]] == [("count", 10)]
    assert not report["leaks"]


@pytest.mark.other_drivers
def test_usm_on_intels_runtime(user):
    user.run(APPS / "extensions", "usm", "leak", **Driver("intel", user).variables)
    assert held(user.report()) == LEAKS["usm"]


@pytest.mark.parametrize("route", ROUTES)
def test_calls_that_are_not_followed_are_named(user, route):
    assert user.run(APPS / route, "unlisted").stdout == "0 " * 5
    first = user.report()["findings"][0]
    assert first["title"] == (
        "The program made 5 calls that gpushim does not follow, such as clTerminateContextKHR"
    )
    assert first["evidence"][0]["place"] == f"extensions.c:{line_of('extensions.c', 'unlisted')}"
    assert "Nothing is wrong" not in user.shimreport().stdout


@pytest.mark.parametrize("route", ROUTES)
def test_an_unlisted_query_gets_its_arguments_and_its_failure_is_recorded(user, route):
    assert user.run(APPS / route, "query", GPUSHIM_TRACE="a.trace").stdout == "0\n"
    assert "unfollowed-calls" not in {each["type"] for each in user.report("a.trace")["findings"]}
    assert user.run(APPS / route, "query", "fail", GPUSHIM_TRACE="b.trace").stdout == "-30\n"
    (error,) = user.report("b.trace")["errors"]
    assert (error["call"], error["code"]) == ("clGetDeviceImageInfoQCOM", -30)


def test_a_plugin_that_comes_late_has_its_imports_tracked(user):
    source = """void *clImportMemoryARM(void *, long, void *, void *, long, int *);
        void leak(void) { clImportMemoryARM(0, 0, 0, 0, 100, 0); }"""
    command = ("cc", "-shared", "-fPIC", user.write("late.c", source), NULL_DRIVER, "-o", "late.so")
    user.run(*command, shim=False)
    script = f"""import ctypes
vendor = ctypes.CDLL({str(NULL_DRIVER)!r})
finish = vendor.clFinish
finish(None)
leak = ctypes.CDLL("./late.so").leak
finish(None)
leak()
terminate = vendor.clTerminateContextKHR
terminate(None)
"""
    user.python(script)
    report = user.report()
    assert held(report) == {"buffer": (1, 100)}
    assert "unfollowed-calls" in {finding["type"] for finding in report["findings"]}
