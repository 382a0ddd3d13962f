"""What real programs pay on PoCL, with Python frames on."""

import statistics
import subprocess

from harness import ROOT

TURNS = 7
# The process's CPU time, which includes PoCL's threads.
LOOP = """
import time
for _ in range(5):
    step()
taken = []
for _ in range(25):
    start = time.perf_counter()
    for _ in range({repeats}):
        step()
    taken.append((time.perf_counter() - start) / {repeats})
print(min(taken))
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
# Each has its step, and how many steps are timed together.
PROGRAMS = {
    "pyopencl: upload, two array operations and download, 1,000 floats": (
        PYOPENCL.format(floats=1000),
        100,
    ),
    "The same, 1,000,000 floats": (PYOPENCL.format(floats=1_000_000), 4),
    "tinygrad: two layers and a softmax": (TINYGRAD.format(decorator=""), 2),
    "The same, with `TinyJit`": (TINYGRAD.format(decorator="@TinyJit"), 40),
    "OpenCV: resize, blur, Canny and count, 640x480": (OPENCV, 1),
}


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
    yield "µs a step, on PoCL", "Without", "With", "Ratio"
    for name, (step, repeats) in PROGRAMS.items():
        script = step + LOOP.format(repeats=repeats)
        turns = [
            [1e6 * float(user.python(script, shim=shim).stdout) for shim in (False, True)]
            for _ in range(TURNS)
        ]
        without, under = map(statistics.median, zip(*turns))
        yield name, f"{without:,.0f}", f"{under:,.0f}", f"{under / without:.3f}"
