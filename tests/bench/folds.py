"""Folded kernels against their originals. Usage: folds.py [DRIVER...]

Each operation runs on a simulated Coral with three limits. The three processes stay
alive and take turns, so that they share the machine's noise.
"""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from drivers import INTEL, VARIABLES
from harness import PYTHON, User

LIMITS = (1024, 128, 12)
ROUNDS = 15
OPERATIONS = {
    "transpose": "cv2.transpose(image)",
    "Gaussian blur": "cv2.GaussianBlur(image, (7, 7), 1.5)",
    "median": "cv2.medianBlur(image, 3)",
    "erode": "cv2.erode(image, None)",
    "pyrDown": "cv2.pyrDown(image)",
    "CLAHE": "cv2.createCLAHE().apply(image)",
    "Harris": "cv2.cornerHarris(image, 2, 3, 0.04)",
    "tree reduction": "launch('reduce', [2**19], [256])",
    "tiled matrix product": "launch('multiply', [192, 192], [16, 16])",
}
ENGINES = {
    "PoCL": {"POCL_WORK_GROUP_SPECIALIZATION": "1", "POCL_MAX_PTHREAD_COUNT": "1"},
    "Intel": {"SIMBOARD_ENGINE": VARIABLES["intel"]["OCL_ICD_VENDORS"], "LD_LIBRARY_PATH": INTEL},
}
# None of OpenCV's kernels above has a barrier in a loop.
KERNELS = """
__kernel void reduce(__global const uint *in, __global uint *out)
{
    __local uint sums[256];
    uint id = get_local_id(0);
    sums[id] = in[get_global_id(0)];
    for (uint stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < stride)
            sums[id] += sums[id + stride];
    }
    if (id == 0)
        out[get_group_id(0)] = sums[0];
}

__kernel void multiply(__global const uint *in, __global uint *out)
{
    __local uint left[16][16], right[16][16];
    int x = get_local_id(0), y = get_local_id(1), n = get_global_size(0);
    int column = get_global_id(0), row = get_global_id(1);
    uint sum = 0;
    for (int tile = 0; tile < n; tile += 16) {
        left[y][x] = in[row * n + tile + x];
        right[y][x] = in[(tile + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++)
            sum += left[y][k] * right[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[row * n + column] = sum;
}
"""
# It answers each line of input with the CPU seconds of that operation, and a hash of its result.
WORKER = """import os, sys, time, zlib
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
import cv2, lab, numpy as np, pyopencl.array as array
image = cv2.UMat(np.random.RandomState(0).randint(0, 256, (768, 1024)).astype(np.uint8))
own = {name: lab.kernel(open("own.cl").read(), name) for name in ("reduce", "multiply")}
numbers = array.to_device(lab.queue, np.arange(2**19, dtype=np.uint32))
out = array.to_device(lab.queue, np.zeros(192 * 192, np.uint32))
def launch(name, size, group):
    own[name](lab.queue, size, group, numbers.data, out.data).wait()
    return out
for operation in sys.stdin:
    start = time.process_time()
    result = eval(operation)
    cv2.ocl.finish()
    print(time.process_time() - start, zlib.crc32(result.get()), flush=True)
"""


def new_user(home: str) -> User:
    user = User(Path(home))
    user.env.update(
        SIMBOARD_LOG="/nowhere/",
        GPUSHIM_FOLD=os.environ.get("GPUSHIM_FOLD", ""),
        MALLOC_TRIM_THRESHOLD_="1000000000",
        MALLOC_MMAP_THRESHOLD_="1000000000",
    )
    user.write("own.cl", KERNELS)
    return user


def table(user: User, engine: str) -> Iterator[list[str]]:
    yield [f"CPU ms on {engine}", "At full size", *(f"Folded to {it}" for it in LIMITS[1:])]
    yield ["---"] * (1 + len(LIMITS))
    script = user.write("worker.py", WORKER)
    with ExitStack() as stack:
        workers = [
            stack.enter_context(
                user.start(PYTHON, script, SIMBOARD=f"coral,limit={limit}", **ENGINES[engine])
            )
            for limit in LIMITS
        ]
        for name, operation in OPERATIONS.items():
            seconds: list[list[float]] = [[] for _ in workers]
            hashes = set()
            for _ in range(ROUNDS):
                for worker, taken in zip(workers, seconds):
                    print(operation, file=worker.stdin, flush=True)
                    duration, result = worker.stdout.readline().split()
                    taken.append(float(duration))
                    hashes.add(result)
            assert len(hashes) == 1, f"the results of {name} differ"
            whole, *folded = map(min, seconds)
            cells = (f"{1000 * each:.2f} ({each / whole:.2f})" for each in folded)
            yield [name, f"{1000 * whole:.2f}", *cells]
    report = user.report(*user.traces())
    assert not report["refusals"], "a launch ran on the CPU instead"
    folds = {it["kernel"] for it in report["repairs"] if it["strategy"] == "fold"}
    print(f"\nFolded: {', '.join(sorted(folds))}.\n")


def time_of_a_fold(user: User) -> str:
    """A board without the tool refuses the kernels, and OpenCV then works on the CPU."""
    calls = [it for it in OPERATIONS.values() if it.startswith("cv2")]
    source = WORKER.partition("for operation")[0] + "\n".join(calls)
    user.python(source, SIMBOARD="coral,limit=128", GPUSHIM_FOLD="off")
    start = time.perf_counter()
    user.shimreport("fold")
    count = len(list(user.folder.glob("folded/*.cl")))
    return f"One fold takes {(time.perf_counter() - start) / count:.2f} s, the mean of {count}."


def main(engines: list[str]) -> None:
    for engine in engines or ENGINES:
        if engine == "Intel" and not INTEL.exists():
            print("Intel's runtime is left out. scripts/fetch-intel-runtime installs it.\n")
            continue
        with tempfile.TemporaryDirectory() as home:
            for cells in table(new_user(home), engine):
                print(f"| {' | '.join(cells)} |", flush=True)
    if not engines:
        with tempfile.TemporaryDirectory() as home:
            print(time_of_a_fold(new_user(home)))


if __name__ == "__main__":
    main(sys.argv[1:])
