"""The shim does the host no harm, whatever the host or the machine does."""

import os
import random
import resource
import shutil
import struct
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from harness import APPS, NULL_DRIVER, PRELOAD, PYTHON, ROOT, SHIM, SOURCES, at, places, shim_lines
from test_repair import play

HAZARDS = APPS / "hazards-null"
NOBODY = 65534


def sizes(report):
    return sorted((leak["bytes"], leak["count"]) for leak in report["leaks"])


@pytest.mark.threads
@pytest.mark.parametrize("settings", [{}, {"GPUSHIM_CALLS": 20000, "GPUSHIM_MEMORY_BUDGET": "1G"}])
def test_objects_change_threads(user, settings):
    user.run(HAZARDS, "threads", **settings)
    report = user.report()
    assert sizes(report) == [(10, 1)]
    assert [(r["strategy"], r["count"]) for r in report["repairs"]] == [("virtualise", 8000)]
    assert report["misuse"] == report["errors"] == []


@pytest.mark.unsanitized  # a sanitizer's frames are far larger
def test_threads_with_the_smallest_stack(user):
    user.run(HAZARDS, "threads", os.sysconf("SC_THREAD_STACK_MIN"))
    assert user.report()["repairs"][0]["count"] == 8000


@pytest.mark.threads
def test_calls_from_callbacks_constructors_and_destructors(user):
    user.run(HAZARDS, "calls_from_everywhere")
    assert sizes(user.report()) == [(1, 1), (2, 1), (4, 1)]


@pytest.mark.unsanitized  # the sanitizer's own locks do not survive such a fork
def test_fork_while_other_threads_are_in_calls(user):
    user.run(HAZARDS, "forks_in_a_storm", 100, GPUSHIM_LOG="quiet")
    report = user.report(".")
    assert len(report["processes"]) == 101
    assert sizes(report) == [(7700, 100)]
    assert report["warnings"] == []


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_multiprocessing(user, method):
    script = f"""import ctypes, multiprocessing
def make(size):
    ctypes.CDLL({str(NULL_DRIVER)!r}).clCreateBuffer(
        None, ctypes.c_size_t(0), ctypes.c_size_t(size), None, None)
if __name__ == "__main__":
    make(1000)
    with multiprocessing.get_context({method!r}).Pool(3) as pool:
        pool.map(make, [1] * 30)
"""
    user.python(script, GPUSHIM_TRACE="same.trace")
    assert sizes(user.report("same.trace")) == [(1000, 1)]
    assert user.report(".")["totals"]["buffer"]["bytes"] == 1030


def test_a_daemon_that_reuses_every_descriptor(user):
    user.run(HAZARDS, "daemonises")
    assert (user.folder / "own-file").read_bytes() == b""
    assert len(user.report()["leaks"]) == 1000


def run_limited(user, prepare, **options):
    command = [HAZARDS, "grows_then_launches", "2000"]
    options = {
        "stderr": subprocess.PIPE,
        "cwd": user.folder,
        "env": user.environment(True, {}),
        **options,
    }
    result = subprocess.run(
        command, stdout=subprocess.PIPE, text=True, preexec_fn=prepare, **options
    )
    assert (result.returncode, result.stdout) == (0, "0\n")
    return result


@pytest.mark.parametrize(
    "limit, warning", [(10, "cannot write the trace"), (200_000, "cannot grow")]
)
def test_a_file_size_limit(user, limit, warning):
    result = run_limited(user, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert sum(warning in line for line in shim_lines(result)) == 1
    assert "2000 buffers" in result.stderr


def test_a_full_disk(user):
    """A library that fails the reservation stands in for the disk, which would need a mount."""
    source = """int posix_fallocate64(int file, long offset, long size)
        { return offset ? 28 : ftruncate(file, size); }"""
    user.run(
        "cc",
        "-w",
        "-shared",
        "-include",
        "unistd.h",
        user.write("full.c", source),
        "-o",
        "full.so",
        shim=False,
    )
    result = user.run(HAZARDS, "grows_then_launches", 2000, LD_PRELOAD=f"{PRELOAD}:./full.so")
    assert (result.stdout, result.stderr.count("No space left on device")) == ("0\n", 1)
    assert "could not grow" in user.report()["warnings"][0]


def test_a_read_only_folder_and_cache(user):
    env = user.environment(True, {"XDG_CACHE_HOME": "/proc"})
    assert "cannot" not in run_limited(user, None, cwd="/proc", env=env).stderr
    assert len(list((user.home / "tmp").glob("*.trace"))) == 1


def test_a_closed_or_broken_stderr(user):
    run_limited(user, lambda: os.close(2), stderr=None)
    reader, writer = os.pipe()
    os.close(reader)
    run_limited(user, None, stderr=writer)
    os.close(writer)


@pytest.mark.unsanitized  # the sanitizer has a malloc of its own
@pytest.mark.parametrize("count", [1, 10**9])
def test_each_allocation_failing_in_turn(user, count):
    outcomes = []
    for first in range(250):
        preload = f"{APPS}/failing_malloc.so:{SHIM}"
        variables = {
            "FAIL_FROM": first,
            "FAIL_COUNT": count,
            "GPUSHIM_TRACE": "a.trace",
            "XDG_CACHE_HOME": "/proc",
        }
        outcomes.append(
            user.run(HAZARDS, "grows_then_launches", 3, LD_PRELOAD=preload, **variables).stdout
        )
    assert set(outcomes) == {"0\n", "-54\n"}
    assert outcomes[-50:] == ["0\n"] * 50


def test_a_driver_that_is_unloaded_and_loaded_again(user):
    script = f"""import ctypes, _ctypes, mmap, shutil
pads = []
for size in range(1, 13):
    driver = ctypes.CDLL(shutil.copy({str(NULL_DRIVER)!r}, f"./driver{{size % 3}}.so"))
    make, release = driver.clCreateBuffer, driver.clReleaseMemObject
    make.restype = ctypes.c_void_p
    handles = [make(None, ctypes.c_size_t(0), ctypes.c_size_t(size), None, None) for _ in range(2)]
    assert release(ctypes.c_void_p(handles[0])) == 0
    _ctypes.dlclose(driver._handle)
    assert "driver" not in open("/proc/self/maps").read().replace("test_a_driver", "")
    pads.append(mmap.mmap(-1, 20000 * size))
"""
    user.python(script)
    assert user.report()["totals"]["buffer"] == dict(made=24, held=12, bytes=78, suppressed=0)


@pytest.mark.unsanitized  # the sanitizer must be first, and calls dlsym() before a hook can work
@pytest.mark.parametrize("order", [1, -1], ids=["before", "after"])
def test_another_preload_that_hooks_dlsym(user, order):
    user.env["LD_PRELOAD"] = ":".join([f"{APPS}/other_preload.so", str(SHIM)][::order])
    assert user.run(APPS / "leaky").stdout.startswith("buffers 24,")
    assert sizes(user.report()) == [(3686400, 12)]
    assert (
        user.run(PYTHON, SOURCES / "normalize.py").stdout
        == "the result equals the CPU's: True\nbuffers 0, lookups seen\n"
    )


@pytest.mark.unsanitized  # it brings its own
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_program_built_with_asan(user, compiler):
    flags = (
        "-g",
        "-fsanitize=address",
        f"-I{ROOT}/shim",
        f"-I{ROOT}/tests",
        f"-Wl,-rpath,{NULL_DRIVER.parent}",
    )
    user.run(compiler, *flags, SOURCES / "leaky.c", NULL_DRIVER, shim=False)
    command = ("env", "ASAN_OPTIONS=detect_leaks=0", f"LD_PRELOAD={SHIM}", "./a.out")
    user.run(*command, shim=False)
    assert places(user.report()["leaks"][0])[0] == at("leaky.c", "scratch")


def test_a_cpp_exception_thrown_through_the_shim(user):
    source = """#include "formats/opencl_types.h"
        int main() {
            cl_mem buffer = clCreateBuffer(0, 0, 1, 0, 0);
            clSetMemObjectDestructorCallback(buffer, [](cl_mem, void *) { throw 7; }, 0);
            try { clReleaseMemObject(buffer); }
            catch (int seven) { return !clCreateBuffer(0, 0, seven, 0, 0); }
            return 1;
        }"""
    flags = (f"-I{ROOT}/shim", f"-Wl,-rpath,{NULL_DRIVER.parent}")
    user.run("g++", *flags, user.write("a.cpp", source), NULL_DRIVER, shim=False)
    user.run("./a.out")
    assert sizes(user.report()) == [(7, 1)]


@pytest.mark.parametrize("route", ["handle", "default"])
def test_garbage_handles_reach_the_driver_untouched(user, route):
    command = (APPS / "every_call", NULL_DRIVER, route, 0xBAD1)
    assert (
        user.run(*command, NULLCL_FAIL=1).stdout
        == user.run(*command, NULLCL_FAIL=1, shim=False).stdout
    )


def test_a_planted_symlink_is_not_written_through(user):
    victim = user.write("victim", "")
    (user.folder / "a.trace").symlink_to(victim)
    assert "cannot write the trace" in user.run(APPS / "leaky", GPUSHIM_TRACE="a.trace").stderr

    play(user, "assert_repaired(kernel(IDS))")
    (entry,) = (user.home / "cache/gpushim").iterdir()
    assert entry.stat().st_mode & 0o077 == entry.parent.stat().st_mode & 0o077 == 0
    entry.unlink()
    entry.symlink_to(victim)
    play(user, "assert_repaired(kernel(IDS))")
    assert victim.read_bytes() == b""


def test_a_cache_entry_that_someone_else_could_have_written(user):
    play(user, "assert_repaired(kernel(IDS))")
    (entry,) = (user.home / "cache/gpushim").iterdir()
    if os.getuid() == 0:
        os.chown(entry, NOBODY, NOBODY)
    else:
        entry.chmod(0o666)
    play(user, "assert_repaired(kernel(IDS))")
    assert user.witnessed("built") == ["source", "source"]


@pytest.mark.unsanitized  # it is linked with the shim, and would need the runtime too
@pytest.mark.skipif(os.getuid() != 0, reason="only root can make a setuid program for another user")
def test_a_setuid_program_ignores_the_settings(user):
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        Path(folder).chmod(0o777)
        libraries = [shutil.copy(library, folder) for library in (SHIM, NULL_DRIVER)]
        flags = (f"-I{ROOT}/shim", f"-I{ROOT}/tests", f"-Wl,-rpath,{folder},--no-as-needed")
        user.run("cc", *flags, SOURCES / "leaky.c", *libraries, "-o", f"{folder}/app", shim=False)
        os.chown(f"{folder}/app", NOBODY, NOBODY)
        os.chmod(f"{folder}/app", 0o4755)
        result = user.run(f"{folder}/app", shim=False, GPUSHIM_TRACE=folder, GPUSHIM_LOG="quiet")
        assert "12 buffers" in result.stderr
        assert list(Path(folder).glob("*.trace")) == []


@pytest.mark.unsanitized  # for time
@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.extra) for seed in range(2, 10))]
)
def test_a_thousand_kills(user, seed):
    """A hundred for each seed. Each of the four threads has at most one call in flight."""
    rng = random.Random(seed)
    for _ in range(100):
        with user.start(HAZARDS, "runs_until_killed", GPUSHIM_TRACE="a.trace") as process:
            process.stdout.readline()
            time.sleep(rng.random() ** 3 * 0.004)
            process.kill()
        tallies = struct.unpack("32q", (user.folder / "tallies").read_bytes())
        made, released = sum(tallies[0::8]), sum(tallies[1::8])
        report = user.report("a.trace")
        total = report["totals"].get("buffer", {"made": 0, "held": 0, "bytes": 0})
        assert report["warnings"] == []
        assert 0 <= total["made"] - made <= 4
        assert abs(total["held"] - (made - released)) <= 4
        assert abs(total["bytes"] - 10 * (made - released)) <= 40


def piglit_outcome(user, test, **options):
    result = user.run(test, "-auto", status=None, OCL_ICD_VENDORS="libpocl.so.2", **options)
    return result.returncode, [
        line for line in result.stdout.splitlines() if line.startswith("PIGLIT:")
    ]


@pytest.mark.unsanitized  # it would find piglit's and PoCL's own faults
def test_piglits_api_tests(user):
    tests = sorted(Path("/usr/lib").glob("*/piglit/bin/cl-api-*"))
    assert len(tests) > 30
    without = {test.name: piglit_outcome(user, test, shim=False) for test in tests}
    assert {
        test.name: piglit_outcome(user, test, GPUSHIM_REPAIR="off") for test in tests
    } == without
    differing = [test.name for test in tests if piglit_outcome(user, test) != without[test.name]]
    verdicts = [
        lines[-1] if status >= 0 and lines else "crash" for status, lines in without.values()
    ]
    print({verdict: verdicts.count(verdict) for verdict in set(verdicts)}, "differing:", differing)
    assert differing == []
