"""Measures the shim's costs, as ratios within one run. Usage: run.py [TABLE...]"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from call_costs import call_rows, layer_rows, other_call_rows, thread_rows
from harness import APPS, BUILD, SHIM, SHIMREPORT, User
from program_costs import program_rows
from scale import launch_rows, long_run_rows, size_rows


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def heading(*cells):
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def show(rows):
    heading(*next(rows))
    for cells in rows:
        row(*cells)


def calls(user):
    show(call_rows(user))
    show(other_call_rows(user))


def threads(user):
    show(thread_rows(user))


def layer(user):
    show(layer_rows(user))


def programs(user):
    show(program_rows(user))


def bystander(user):
    def seconds(env):
        start = time.perf_counter()
        os.waitpid(os.posix_spawn("/bin/true", ["true"], env), 0)
        return time.perf_counter() - start

    def kibibytes(env):
        lines = subprocess.check_output(
            ["/bin/cat", "/proc/self/smaps_rollup"], env=env, text=True
        ).splitlines()
        return {line.split(":")[0]: int(line.split()[1]) for line in lines[1:]}

    heading("A process with no GPU calls", "Without", "With")
    environments = ({}, {"LD_PRELOAD": str(SHIM)})
    times = zip(*([seconds(env) for env in environments] for _ in range(500)))
    row("ms to run /bin/true", *(f"{1000 * statistics.median(each):.2f}" for each in times))
    for field in ("Rss", "Anonymous"):
        row(
            f"KiB of {field} in cat",
            *(
                str(statistics.median_low(kibibytes(env)[field] for _ in range(21)))
                for env in environments
            ),
        )


def reports(user):
    def cost(*view):
        child = subprocess.Popen([SHIMREPORT, *view], cwd=user.folder, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        assert status == 0
        return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024

    heading(
        "shimreport, on 22-frame stacks", "CPU s: summary / `--json`", "MiB: summary / `--json`"
    )
    for sites in (10_000, 100_000):
        user.run(APPS / "lifetimes-null", "many_sites", sites, GPUSHIM_MAX_SITES=200_000)
        cells = (
            f"{summary:.{digits}f} / {json:.{digits}f} ({json / summary:.1f})"
            for summary, json, digits in zip(cost(), cost("--json"), (2, 0))
        )
        row(f"{sites:,} sites", *cells)


def scale(user):
    show(size_rows(user))
    show(launch_rows(user))


def long_runs(user):
    show(long_run_rows(user))


def builds(user):
    def seconds(**options):
        start = time.perf_counter()
        user.run(BUILD / "bench/builds", **options)
        return time.perf_counter() - start

    heading("Twenty builds and launches, on PoCL", "Seconds", "Times as fast")
    user.env.update(
        OCL_ICD_VENDORS="libpocl.so.2",
        POCL_KERNEL_CACHE="0",
        POCL_CACHE_DIR=str(user.home / "pocl"),
    )
    # By default PoCL compiles a kernel once more at its first launch, for that group size.
    for when, specialises in (("in the build", "0"), ("at the launch too", "1")):
        user.env["POCL_WORK_GROUP_SPECIALIZATION"] = specialises
        shutil.rmtree(user.home / "cache/gpushim", ignore_errors=True)
        times = {
            "without the shim": seconds(shim=False),
            "cold cache": seconds(GPUSHIM_BUILD_CACHE="on"),
            "warm cache": seconds(GPUSHIM_BUILD_CACHE="on"),
        }
        for name, taken in times.items():
            ratio = times["without the shim"] / taken
            row(f"Compiling {when}: {name}", f"{taken:.2f}", f"{ratio:.1f}")


USUAL = calls, threads, layer, programs, bystander, reports
# These take from one to many minutes each, and run only when they are named.
SLOW = builds, scale, long_runs
TABLES = {table.__name__: table for table in USUAL + SLOW}
for chosen in sys.argv[1:] or [table.__name__ for table in USUAL]:
    with tempfile.TemporaryDirectory() as home:
        TABLES[chosen](User(Path(home)))
