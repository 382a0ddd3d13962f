"""Measures the shim's costs, as ratios within one run. Usage: run.py [TABLE...]"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from call_costs import call_rows, other_call_rows, thread_rows
from harness import APPS, BUILD, SHIM, SHIMREPORT, User
from scale import TABLES as SCALE_TABLES


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def heading(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def best_of(rounds, measure, cases):
    """The least measure of each case. They take turns, and so share the noise."""
    taken = [[measure(case) for case in cases] for _ in range(rounds)]
    return [min(each) for each in zip(*taken)]


def seconds_a_step(user, rounds, script, setups):
    def once(options):
        return float(user.python(script, **options).stdout)

    return best_of(rounds, once, setups)


def show(rows):
    heading(*next(rows))
    for cells in rows:
        row(*cells)


def calls(user):
    show(call_rows(user))
    show(other_call_rows(user))


def threads(user):
    show(thread_rows(user))


LOOP = """
import time
step()
best = 1e9
for _ in range(15):
    start = time.perf_counter()
    for _ in range({repeats}):
        step()
    best = min(best, time.perf_counter() - start)
print(best / {repeats})
"""
PROGRAMS = {
    "OpenCV: resize, blur, Canny and count, 640x480": """import cv2, numpy as np
image = np.random.RandomState(0).randint(0, 256, (600, 800)).astype(np.uint8)
def step():
    small = cv2.resize(cv2.UMat(image), (640, 480))
    cv2.countNonZero(cv2.Canny(cv2.GaussianBlur(small, (7, 7), 2), 20, 60))
"""
    + LOOP.format(repeats=4),
    "pyopencl: upload, two array operations and download, 1M floats": """
import lab, numpy as np, pyopencl.array as array
data = np.ones(1 << 20, np.float32)
def step():
    (array.to_device(lab.queue, data) * 2 + 1).get()
"""
    + LOOP.format(repeats=20),
}
PROGRAMS["The same, 1,000 floats"] = (
    list(PROGRAMS.values())[1].replace("1 << 20", "1000").replace("20", "300")
)


def programs(user):
    heading("ms a step, on PoCL", "Without", "With", "Ratio")
    user.env.update(
        SIMBOARD="pocl,unrestricted=1",
        SIMBOARD_LOG="/nowhere/",
        MALLOC_TRIM_THRESHOLD_="1000000000",
        MALLOC_MMAP_THRESHOLD_="1000000000",
    )
    for name, script in PROGRAMS.items():
        without, under = seconds_a_step(user, 7, script, [{"shim": False}, {}])
        row(name, f"{1000 * without:.3f}", f"{1000 * under:.3f}", f"{under / without:.3f}")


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
    heading("shimreport, on 22-frame stacks", "Seconds", "MiB")
    for sites in (10000, 100000):
        user.run(APPS / "lifetimes-null", "many_sites", sites, GPUSHIM_MAX_SITES=200000)
        for view in ([], ["--json"]):
            start = time.perf_counter()
            child = subprocess.Popen(
                [SHIMREPORT, *view], cwd=user.folder, stdout=subprocess.DEVNULL
            )
            memory = os.wait4(child.pid, 0)[2].ru_maxrss
            row(
                f"{sites:,} sites {' '.join(view)}",
                f"{time.perf_counter() - start:.2f}",
                str(memory >> 10),
            )


FOLDED = {
    "transpose": "cv2.transpose(image)",
    "Gaussian blur": "cv2.GaussianBlur(image, (7, 7), 1.5)",
    "median": "cv2.medianBlur(image, 3)",
    "erode": "cv2.erode(image, None)",
    "pyrDown": "cv2.pyrDown(image)",
    "CLAHE": "cv2.createCLAHE().apply(image)",
    "Harris": "cv2.cornerHarris(image, 2, 3, 0.04)",
}
ON_AN_IMAGE = """import cv2, numpy as np
image = cv2.UMat(np.random.RandomState(0).randint(0, 256, (768, 1024)).astype(np.uint8))
def step():
    {}
    cv2.ocl.finish()
"""


def folds(user):
    heading("ms on PoCL, 1024x768", "At full size", "Folded to 128", "Folded to 12")
    user.env.update(SIMBOARD_LOG="/nowhere/", POCL_WORK_GROUP_SPECIALIZATION="1")
    for name, operation in FOLDED.items():
        script = ON_AN_IMAGE.format(operation) + LOOP.format(repeats=3)
        boards = [{"SIMBOARD": f"coral,limit={limit}"} for limit in (1024, 128, 12)]
        whole, *folded = seconds_a_step(user, 7, script, boards)
        row(
            name,
            f"{1000 * whole:.2f}",
            *(f"{1000 * each:.2f} ({each / whole:.2f})" for each in folded),
        )

    user.python(
        ON_AN_IMAGE.format("; ".join(FOLDED.values())) + "step()",
        SIMBOARD="coral,limit=128",
        GPUSHIM_FOLD="off",
    )
    start = time.perf_counter()
    count = user.shimreport("fold").stdout.count("folded ") - 1
    print(
        f"\nOne fold takes {(time.perf_counter() - start) / count:.2f} s, "
        f"the mean of {count} kernels."
    )


def scale(user):
    for table in SCALE_TABLES:
        show(table(user))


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


TABLES = {
    table.__name__: table
    for table in (calls, threads, programs, bystander, folds, builds, reports, scale)
}
for chosen in sys.argv[1:] or TABLES:
    with tempfile.TemporaryDirectory() as home:
        TABLES[chosen](User(Path(home)))
