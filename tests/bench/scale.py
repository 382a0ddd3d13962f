"""How time and memory grow with the size of a program, and with the length of a run."""

import json
import resource
import shutil

from harness import APPS, FAKE_CUDA, NULL_DRIVER, PYTHON, SOURCES

LONG_RUN = APPS / "long_run-null"
MILLION = 1_000_000
# What there are many of, the scenario, and the usual number.
SIZES = [
    ("Kernels in one program, resized", "resized_kernels", 800),
    ("Kernels in one program, virtualised", "virtualised_kernels", 800),
    ("Kernels in one program, folded", "folded_kernels", 5),
    ("Programs, each repaired", "sources", 1000),
    ("Call sites", "sites", 2000),
    ("Bytes of source", "bytes", 800_000),
]
LONG_RUNS = [
    ("Sources, each repaired", [LONG_RUN, "sources"], MILLION),
    ("Build options", [LONG_RUN, "options"], MILLION),
    ("OpenCL kernel names", [LONG_RUN, "names"], MILLION),
    ("CUDA kernel names", [LONG_RUN, "cuda_names"], MILLION),
    ("Group sizes, resized", [LONG_RUN, "resized_sizes"], MILLION),
    ("Group sizes, refused", [LONG_RUN, "refused_sizes"], MILLION),
    ("Group sizes, each with a variant", [LONG_RUN, "virtualised_sizes"], MILLION // 20),
    ("Kernels that fail", [LONG_RUN, "failures"], MILLION),
    ("Python files", [PYTHON, SOURCES / "generated_files.py", NULL_DRIVER], MILLION),
    ("Short-lived threads", [LONG_RUN, "threads"], MILLION),
]


def cpu_seconds_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(user, *command):
    """What the program says of itself, with its CPU time and its trace. The cache starts empty."""
    shutil.rmtree(user.home / "cache/gpushim", ignore_errors=True)
    start = cpu_seconds_of_children()
    cost = json.loads(user.run(*command, LD_LIBRARY_PATH=FAKE_CUDA).stdout)
    cost["seconds"] = cpu_seconds_of_children() - start
    (trace,) = user.traces()
    cost["trace_kib"] = trace.stat().st_size / 1024
    trace.unlink()
    return cost


def size_rows(user):
    yield "On the null driver", "Usual", "CPU s: usual / ten times", "Peak MiB: usual / ten times"
    for name, scenario, usual in SIZES:
        rounds = [
            [measure(user, LONG_RUN, scenario, count) for count in (usual, 10 * usual)]
            for _ in range(3)
        ]
        cells = []
        for field, unit in (("seconds", 1), ("peak_kib", 1024)):
            small, large = (min(cost[field] for cost in each) / unit for each in zip(*rounds))
            cells.append(f"{small:.2f} / {large:.2f} ({large / small:.1f})")
        yield name, f"{usual:,}", *cells


def launch_rows(user):
    yield "Sizes that were refused before", "ns for a legal launch"
    for count in (1, 30_000):
        cost = measure(user, LONG_RUN, "refused_sizes", count, "legal")
        yield f"{count:,}", str(cost["legal_launch_ns"])


def long_run_rows(user):
    yield (
        "Each different, and released",
        "Count",
        "CPU µs each",
        "MiB gained",
        "In the second half",
        "MiB of trace",
    )
    for name, command, count in LONG_RUNS:
        cost = measure(user, *command, count)
        mebibytes = (
            f"{cost[field] / 1024:.1f}" for field in ("kib", "second_half_kib", "trace_kib")
        )
        yield name, f"{count:,}", f"{1e6 * cost['seconds'] / count:.0f}", *mebibytes
