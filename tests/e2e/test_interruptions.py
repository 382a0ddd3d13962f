"""Cancellation, signals, jumps, fork and coroutines: the rules in shim/runtime/host.h."""

import captures
import chaos
import pytest
from harness import APPS, FAKE_CUDA, NULL_DRIVER, PRELOAD, PYTHON, ROOT, SHIM, shim_lines

APP = APPS / "interrupted-null"
MEDDLED = f"{PRELOAD}:{APPS}/meddler.so"
THROWING = f"{MEDDLED}:{APPS}/thrower.so"
API = "shim/opencl/driver/api.def"
SPARE_STUBS = 2048
# Cancelled frames leave AddressSanitizer's marks on the stack. ThreadSanitizer runs these tests.
CANCELS = pytest.mark.unsanitized
THREADS = pytest.mark.threads
PATIENCE = ("timeout", "-s", "KILL", 120)


def play(user, *arguments, app=APP, preload=MEDDLED, status=0, **variables):
    command = (*PATIENCE, "env", f"LD_PRELOAD={preload}", app, *arguments)
    env = user.environment(True, {**chaos.HANDLERS_MAY_ALLOCATE, **variables})
    del env["LD_PRELOAD"]
    return user.run(*command, shim=False, status=status, **env)


def leaks(report):
    return sorted((leak["bytes"], leak["count"]) for leak in report["leaks"] if leak["bytes"])


def assert_all_went_on(user, repairs=1):
    report = user.report()
    assert leaks(report) == [(77, 1)]
    assert [(r["strategy"], r["count"]) for r in report["repairs"]] == [("virtualise", repairs)]
    assert report["misuse"] == report["errors"] == report["warnings"] == []
    assert list((user.home / "cache").rglob("building-*")) == []


@pytest.mark.threads
@CANCELS
def test_no_call_becomes_a_cancellation_point(user):
    play(user, "is_cancelled_from_the_start", preload=PRELOAD)
    assert_all_went_on(user, repairs=2)


@pytest.mark.threads
@pytest.mark.parametrize(
    "scenario, repairs",
    [
        pytest.param("is_cancelled_in_the_driver", 1, marks=CANCELS),
        pytest.param("is_cancelled_in_a_repair", 2, marks=CANCELS),
        pytest.param("is_cancelled_in_a_callback", 1, marks=CANCELS),
        ("exits_from_a_handler 0", 1),
        ("exits_from_a_handler 1", 1),
        ("jumps_out_of_the_driver", 1),
        ("jumps_out_of_a_repair", 1),
        ("jumps_as_a_variant_kernel_is_made", 2),
    ],
)
def test_an_interrupted_call_leaves_nothing_behind(user, scenario, repairs):
    if scenario in ("jumps_out_of_a_repair", "jumps_as_a_variant_kernel_is_made"):
        user.env["LSAN_OPTIONS"] = "detect_leaks=0"  # the repair's memory is lost, by design
    play(user, *scenario.split(), GPUSHIM_MEMORY_BUDGET=9000 if "exits" in scenario else 1000)
    assert_all_went_on(user, repairs)


@pytest.mark.threads
@pytest.mark.parametrize("place", range(3), ids=["driver", "callback", "repair"])
def test_an_exception_leaves_nothing_behind(user, place):
    lost = {"LSAN_OPTIONS": "detect_leaks=0"} if place == 2 else {}  # the repair's memory
    play(user, "throws", place, preload=THROWING, GPUSHIM_MEMORY_BUDGET=1000, **lost)
    assert_all_went_on(user)


@pytest.mark.threads
@CANCELS
def test_an_abandoned_launch_leaves_its_capture_to_a_later_one(user):
    lost = {"LSAN_OPTIONS": "detect_leaks=0"}  # the capture's memory
    play(user, "is_cancelled_in_a_launch", GPUSHIM_CAPTURE="all", **lost)
    (one,) = captures.saved(user)
    assert (one.outcome.status, one.repair.strategy) == (0, "virtualise")


def test_an_ordinary_call_does_not_hold_signals_back(user):
    """That takes system calls. Only first times and the timeline's samples may make them."""
    rounds = 20_000
    result = play(user, "makes_ordinary_calls", rounds, GPUSHIM_CAPTURE="off")
    assert 0 < int(result.stdout) < rounds / 4


@pytest.mark.threads
@pytest.mark.unsanitized  # AddressSanitizer does not follow swapcontext()
def test_coroutines_that_stop_inside_callbacks(user):
    play(user, "switches_stacks_in_callbacks")
    assert_all_went_on(user, repairs=4)


@pytest.mark.threads
def test_a_jump_out_of_the_wait_for_the_fold_tool(user):
    """The program checks that no descriptor is left, which would keep a tool alive."""
    tool = user.write("tool", '#!/bin/sh\nkill -USR1 "$(cat host)"\nexec sleep 60\n')
    tool.chmod(0o755)
    play(user, "jumps_out_of_a_fold", GPUSHIM_FOLD=tool, LSAN_OPTIONS="detect_leaks=0")
    assert user.report()["leaks"] == []


@pytest.mark.threads
def test_an_abandoned_call_is_not_blamed_for_the_exit(user):
    play(user, "jumps_out_and_exits", status=1)
    assert not any("clFinish" in finding["title"] for finding in user.report()["findings"])


@pytest.mark.threads
@pytest.mark.unsanitized  # a jump may cut AddressSanitizer's own work
def test_jumps_at_random_moments(user):
    play(user, "jumps_at_random", 3000, preload=PRELOAD)
    report = user.report()
    assert (77, 1) in leaks(report)
    assert report["misuse"] == report["errors"] == report["warnings"] == []


# ThreadSanitizer defers a handler and calls it with no signal frame, so it passes for the driver.
@pytest.mark.unsanitized  # its exit is not safe in a handler
def test_exit_from_a_handler_at_random_moments(user):
    """The exit handler joins a busy thread, and then releases. One buffer may be in use."""
    for microseconds in range(300, 2300, 200):
        play(user, "exits_at_random", microseconds, preload=PRELOAD, GPUSHIM_TRACE="a.trace")
        report = user.report("a.trace")
        assert leaks(report) in ([], [(1, 1)])
        assert report["warnings"] == []


@pytest.mark.unsanitized  # AddressSanitizer's own locks do not survive such a fork
@pytest.mark.parametrize(
    "app, scenario, children",
    [
        pytest.param("forking-null", "forks_from_a_handler", 100, marks=THREADS),
        # ThreadSanitizer's fork() hangs in this host even without the shim.
        ("forking-null", "forks_while_a_caller_holds_a_lock_of_the_c_library", 1),
        pytest.param("forking-jemalloc", "forks_while_a_thread_allocates", 100, marks=THREADS),
        pytest.param("forking-null", "forks_with_a_mutex_of_its_own", 30, marks=THREADS),
    ],
)
def test_each_child_goes_on_with_its_own_trace(user, app, scenario, children):
    play(user, scenario, children, app=APPS / app, preload=PRELOAD, GPUSHIM_LOG="quiet")
    report = user.report(".")
    processes = len(report["processes"])
    assert processes == 1 + children
    assert (77 * processes, processes) == tuple(
        map(sum, zip(*(leak for leak in leaks(report) if leak[0] == 77 * leak[1])))
    )
    assert sum(repair["count"] for repair in report["repairs"]) == processes
    assert report["misuse"] == report["warnings"] == []


def compile_with(user, compiler, name, source, *flags):
    includes = (f"-I{ROOT}/shim", f"-I{ROOT}/tests", f"-Wl,-rpath,{NULL_DRIVER.parent}")
    user.run(compiler, "-w", *includes, user.write(name, source), *flags, shim=False)


@pytest.mark.threads
@pytest.mark.unsanitized  # it would take the fault for its own
@pytest.mark.parametrize("how", ["jump", "release"])
def test_a_handler_inside_cudas_runtime_and_driver(user, how):
    """A bad pointer makes the fake driver fault, beneath the runtime's call."""
    source = """#include <setjmp.h>
        #include <signal.h>
        static sigjmp_buf out;
        static void *kept, *later;
        static void jump(int number) { siglongjmp(out, 1); }
        static void go_on(int number) { exit(cudaFree(kept) || cudaMalloc(&later, 77L)); }
        int main(int count, char **words) {
            cudaMalloc(&kept, 1000L);
            signal(SIGSEGV, words[1][0] == 'j' ? jump : go_on);
            if (!sigsetjmp(out, 1))
                return 9 + cudaMalloc((void *)8, 600L);
            go_on(0);
        }"""
    runtime = FAKE_CUDA / "runtime"
    compile_with(user, "cc", "a.c", source, runtime / "libcudart.so.12")
    play(user, how, app="./a.out", preload=PRELOAD, LD_LIBRARY_PATH=f"{FAKE_CUDA}:{runtime}")
    assert leaks(user.report()) == [(77, 1)]


@pytest.mark.threads
@pytest.mark.parametrize("order", ["a b shim", "a shim b", "shim a b"])
def test_rtld_next_reaches_every_preload(user, order):
    source = """#include <dlfcn.h>
        void *clCreateBuffer(long a, long b, long c, long d, long e) {
            void *(*next)(long, long, long, long, long) = dlsym(RTLD_NEXT, "clCreateBuffer");
            puts(WHO);
            return next(a, b, c, d, e);
        }"""
    for name in "ab":
        flags = ("-D_GNU_SOURCE", f'-DWHO="{name}"', "-shared", "-fPIC", "-o", name)
        compile_with(user, "cc", "hook.c", source, *flags)
    main = "int main() { clCreateBuffer(0L, 0L, 5L, 0L, 0L); }"
    compile_with(user, "cc", "main.c", main, NULL_DRIVER)
    libraries = ":".join(str(SHIM) if name == "shim" else f"./{name}" for name in order.split())
    preload = PRELOAD.replace(str(SHIM), libraries)
    assert play(user, app="./a.out", preload=preload).stdout == "a\nb\n"
    assert leaks(user.report()) == [(5, 1)]


@pytest.mark.threads
@pytest.mark.parametrize("log, calls, lines", [("normal", 1, 1), ("quiet", 1, 0), ("normal", 0, 0)])
def test_a_warning_from_before_the_first_call(user, log, calls, lines):
    """So many copies of a driver are looked into that the stubs run out."""
    names = [word.split(",")[0] for word in (ROOT / API).read_text().split("\nAPI(")[1:]]
    script = f"""import ctypes, shutil
drivers, found = [], 0
while found <= {SPARE_STUBS}:
    drivers.append(ctypes.CDLL(shutil.copy({str(NULL_DRIVER)!r}, f"./driver{{found}}.so")))
    for name in {names}:
        found += found <= {SPARE_STUBS} and hasattr(drivers[-1], name)
if {calls}:
    drivers[0].clFinish(None)
"""
    result = user.run(PYTHON, "-S", "-c", script, GPUSHIM_LOG=log)
    assert sum("cannot watch one more" in line for line in shim_lines(result)) == lines


@pytest.mark.parametrize("driver", [pytest.param("null", marks=THREADS), "board"])
@CANCELS
def test_chaos(user, driver):
    last = chaos.run(user, driver, seed=1, seconds=1.5)[-1]
    assert min(last["rounds"], last["cancellations"], last["signals"]) > 0
