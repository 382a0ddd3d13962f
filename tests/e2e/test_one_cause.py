"""One cause is one finding, and no process of a run hides what happened to another."""

import json
import signal

import pytest
from harness import APPS, NULL_DRIVER, PYTHON, ROOT, shim_lines, unwrapped
from test_verdict import ALL_CLEAR, ON_A_BOARD, ON_NULL, Verdict, supervised

OBJECTS = APPS / "objects-null"


def after_one_that_works(user, script, status):
    command = ("--json", "--fail-on=errors", "sh", "-c", f"{ON_NULL} works; {script}")
    result = supervised(user, *command, status=status)
    return json.loads(result.stdout), shim_lines(result)


@pytest.mark.parametrize(
    "script, kind, status",
    [
        (f"SIMBOARD=coral,no_device=1 {ON_A_BOARD}", "no-device", 1),
        (f"{PYTHON} -Sc 'import ctypes; ctypes.CDLL(\"/no/libOpenCL.so\")'; :", "no-library", 1),
        (f"{ON_NULL} asks_the_kernel 9999; :", "nothing-launched", 1),
        (f"{ON_NULL} builds_and_asks", "nothing-launched", 0),
    ],
    ids=["no device", "no library", "gives up", "gives up quietly"],
)
def test_a_process_that_falls_short_beside_one_that_works(user, script, kind, status):
    report, said = after_one_that_works(user, script, status)
    (finding,) = report["findings"]
    (idle,) = (process for process in report["processes"] if process["launches"] == 0)
    assert (report["all_clear"], finding["type"]) == (False, kind)
    assert f"gpushim: {finding['title']}." in said
    assert f"(pid {idle['pid']})" in finding["evidence"][0]["text"]


def test_a_process_may_leave_the_launches_to_another(user):
    report, _ = after_one_that_works(user, f"{ON_NULL} asks_the_device 9999", 0)
    assert report["verdict"] == ALL_CLEAR


@pytest.mark.parametrize(
    "script, status, ending",
    [("exit 4", 4, "exited with status 4"), ("kill -9 $$", -signal.SIGKILL, "died by SIGKILL")],
)
def test_a_script_that_fails_is_not_all_clear(user, script, status, ending):
    report, _ = after_one_that_works(user, script, status)
    assert (report["all_clear"], report["verdict"]) == (False, f"The command {ending}")


def test_all_misuse_of_one_buffer(user):
    user.run(OBJECTS, "misuse")
    verdict = Verdict(user, status=1)
    assert verdict.types == ["use-after-release"]
    assert verdict.consequences == [
        "Also passed to clReleaseMemObject once",
        "As a result, clReleaseMemObject failed once",
    ]


def test_a_leak_and_the_allocation_that_fails_over_it(user):
    user.run(ON_NULL, "fills_the_device", status=1, GPUSHIM_MEMORY_BUDGET="1032K")
    verdict = Verdict(user, status=1)
    assert verdict.types == ["growing-leak"] and verdict.title.startswith("16 buffers (1 MiB)")
    failure, ending, *_ = verdict.consequences
    assert failure.startswith("As a result, clCreateBuffer failed once. The device ran out")
    assert "asks for 64 KiB" in failure and ending == "The process exited with status 1"


def test_events_and_the_buffers_that_they_keep(user):
    user.run(OBJECTS, "events_and_a_table", 100, NULLCL_PIN=1)
    verdict = Verdict(user, status=0)
    assert verdict.types == ["growing-leak", "leak"]
    assert "the driver has not freed 100 buffers (100 KiB)" in verdict.consequences[0]


def test_one_kernel_that_is_refused_at_several_sizes(user):
    user.run(ON_NULL, "asks_for_large_groups", GPUSHIM_REPAIR="off")
    verdict = Verdict(user, status=1)
    assert verdict.types == ["refused-launch"]
    assert all(f"groups of {size}" in verdict.summary for size in (512, 1024, 2048))


@pytest.mark.parametrize("scenario, status", [("checks_late", 1), ("gives_up_quietly", 0)])
def test_a_program_that_stops_over_an_allocation(user, scenario, status):
    user.run(ON_NULL, scenario, status=status, GPUSHIM_MEMORY_BUDGET="1M")
    verdict = Verdict(user, status=1)
    assert verdict.types == ["failed-call"] and "recovered" not in verdict.title
    assert "Still held: 1 context from clCreateContext" in verdict.consequences


def test_a_cut_trace_does_not_say_that_nothing_was_launched(user):
    user.run(ON_NULL, "works", GPUSHIM_TRACE="a.trace")
    user.write("a.trace", (user.folder / "a.trace").read_bytes()[:700])
    assert "Is the GPU used? Not known" in unwrapped(user.shimreport().stdout)


@pytest.mark.unsanitized  # a sanitizer hooks _exit(), so the shim leaves it alone
def test_a_worker_that_drops_a_raw_handle_has_leaked_it(user):
    user.python(f"""import ctypes, multiprocessing
def work():
    ctypes.CDLL("{NULL_DRIVER}").clCreateBuffer(None, 1, 64, None, None)
worker = multiprocessing.get_context("fork").Process(target=work)
worker.start()
worker.join()
""")
    report = json.loads(user.shimreport("--json", "--fail-on=leaks", status=1).stdout)
    assert report["verdict"] == "1 buffer (64 B) was never released"


LAYER = """#include "apps/support.h"
cl_sampler clCreateSampler(cl_context context, cl_bool is_normal, cl_addressing_mode addressing,
                           cl_filter_mode filter, cl_int *status) {
    static long no_table = 1;
    return (cl_sampler)&no_table;
}
cl_int clReleaseSampler(cl_sampler sampler) { return CL_SUCCESS; }
"""
USES_THE_LAYER = """#include "apps/support.h"
int main(void) {
    struct gpu gpu = gpu_open();
    CHECK(clReleaseSampler(clCreateSampler(gpu.context, 0, 0, 0, NULL)));
    gpu_close(gpu);
}
"""


def test_a_layer_with_handles_of_its_own_is_not_taken_for_a_loader(user):
    compiler = ("cc", "-w", "-D_GNU_SOURCE", f"-I{ROOT}/shim", f"-I{ROOT}/tests")
    layer = user.folder / "liblayer.so"
    user.run(*compiler, "-shared", "-fPIC", user.write("layer.c", LAYER), "-o", layer, shim=False)
    user.run(*compiler, user.write("app.c", USES_THE_LAYER), layer, NULL_DRIVER, shim=False)
    user.run("./a.out", LD_LIBRARY_PATH=NULL_DRIVER.parent)
    report = user.report("--fail-on=leaks,errors")
    assert report["totals"]["sampler"]["made"] == 1
