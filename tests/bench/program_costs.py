"""What real programs pay on PoCL."""

import statistics
import subprocess
from typing import NamedTuple

from harness import PYTHON, ROOT

PAIRS = 3
TURNS = 30
# Each line of input asks for a turn. The CPU time includes PoCL's threads.
LOOP = """
import sys, time
for _ in range(5):
    step()
for _ in sys.stdin:
    start, cpu_start = time.perf_counter(), time.process_time()
    for _ in range({repeats}):
        step()
    print(time.perf_counter() - start, time.process_time() - cpu_start, flush=True)
"""
PYOPENCL = """import lab, numpy as np, pyopencl.array as array
data = np.ones({floats}, np.float32)
def step():
    (array.to_device(lab.queue, data) * 2 + 1).get()
"""
TINYGRAD = """from tinygrad import Tensor, TinyJit
first, second = Tensor.ones(64, 64).contiguous(), Tensor.ones(64, 10).contiguous()
rows = Tensor.ones(8, 64).contiguous().realize()
{decorator}
def model(rows):
    return ((rows @ first).relu() @ second).softmax().realize()
def step():
    model(rows).data()
"""
OPENCV = """import cv2, numpy as np
image = np.random.RandomState(0).randint(0, 256, (600, 800)).astype(np.uint8)
def step():
    small = cv2.resize(cv2.UMat(image), (640, 480))
    cv2.countNonZero(cv2.Canny(cv2.GaussianBlur(small, (7, 7), 2), 20, 60))
"""


class Program(NamedTuple):
    step: str
    repeats: int  # for a turn of some tens of milliseconds
    python_frames: str = "on"


SMALL_ARRAYS = Program(PYOPENCL.format(floats=1000), 100)
PROGRAMS = {
    "pyopencl: upload, two array operations and download, 1,000 floats": SMALL_ARRAYS,
    "The same, with `GPUSHIM_PYTHON=off`": SMALL_ARRAYS._replace(python_frames="off"),
    "pyopencl: 1,000,000 floats": Program(PYOPENCL.format(floats=1_000_000), 4),
    "tinygrad: two layers and a softmax": Program(TINYGRAD.format(decorator=""), 2),
    "The same, with `TinyJit`": Program(TINYGRAD.format(decorator="@TinyJit"), 40),
    "OpenCV: resize, blur, Canny and count, 640x480": Program(OPENCV, 1),
}


def take_turn(process):
    print(file=process.stdin, flush=True)
    elapsed, cpu = map(float, process.stdout.readline().split())
    return {"elapsed": elapsed, "cpu": cpu}


def turns_of_a_pair(user, script):
    """They take short turns, since the machine's speed drifts by more than the shim costs."""
    pair = [user.start(PYTHON, script, shim=shim) for shim in (False, True)]
    turns = [[take_turn(process) for process in pair] for _ in range(1 + TURNS)]
    for process in pair:
        process.communicate()
    assert user.report()["kernels"], "the program did not use OpenCL"
    for trace in user.traces():
        trace.unlink()
    return turns[1:]


def program_rows(user):
    tinygrad = subprocess.check_output([ROOT / "scripts/fetch-tinygrad"], text=True).strip()
    user.env.update(
        PYTHONPATH=f"{user.env['PYTHONPATH']}:{tinygrad}",
        DEV="CL",
        OCL_ICD_VENDORS="libpocl.so.2",
        OPENCV_OPENCL_DEVICE=":CPU:",
        # Otherwise the times depend on whether large arrays happen to be mapped anew.
        MALLOC_TRIM_THRESHOLD_="1000000000",
        MALLOC_MMAP_THRESHOLD_="1000000000",
    )
    yield "On PoCL", "µs a step", "Under gpushim", "In CPU time"
    for name, (step, repeats, python_frames) in PROGRAMS.items():
        user.env["GPUSHIM_PYTHON"] = python_frames
        script = user.write("app.py", step + LOOP.format(repeats=repeats))
        turns = [turn for _ in range(PAIRS) for turn in turns_of_a_pair(user, script)]
        seconds = statistics.median(without["elapsed"] for without, _ in turns) / repeats
        ratios = (
            statistics.median(under[clock] / without[clock] for without, under in turns)
            for clock in ("elapsed", "cpu")
        )
        yield name, f"{1e6 * seconds:,.0f}", *(f"{ratio - 1:+.1%}" for ratio in ratios)
