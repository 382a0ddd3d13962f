"""What one call costs on a driver that does nothing, beside heaptrack and the Intercept Layer."""

import os
import re
import statistics
import subprocess
from pathlib import Path
from typing import NamedTuple

from harness import BUILD, DRIVERS, FAKE_CUDA, SHIM

HEAPTRACK = Path("/usr/lib/heaptrack/libheaptrack_preload.so")
PEER = os.environ.get("PEER")
NULL = {"OCL_ICD_VENDORS": DRIVERS / "libnullicd.so", "LD_LIBRARY_PATH": FAKE_CUDA}
TURNS = 9
ROUNDS = 6
REPEATS = 20_000


class Case(NamedTuple):
    tool: str
    mix: str
    number: int = 1
    processes: int = 1
    threads: int = 1


def variables_of(tool):
    loader = subprocess.check_output(["cc", "-print-file-name=libOpenCL.so.1"], text=True).strip()
    return {
        "bare": {"LD_PRELOAD": ""},
        "gpushim": {"LD_PRELOAD": SHIM},
        "layer": {"LD_PRELOAD": "", "OPENCL_LAYERS": SHIM},
        "logging": {"LD_PRELOAD": SHIM, "GPUSHIM_CALLS": 100_000},
        # Its launcher sends this to a second process, whose work is not counted here.
        "heaptrack": {"LD_PRELOAD": HEAPTRACK, "DUMP_HEAPTRACK_OUTPUT": "/dev/null"},
        "Intercept Layer": {
            "LD_PRELOAD": PEER,
            "CLI_OpenCLFileName": loader,
            "CLI_SuppressLogging": 1,
            "CLI_LeakChecking": 1,
        },
    }[tool]


def command_of(case, repeats, rounds):
    workers = case.processes, case.threads
    return BUILD / "bench/calls", case.mix, case.number, *workers, repeats, rounds


def nanoseconds(user, case):
    command = command_of(case, REPEATS, ROUNDS)
    lines = user.run(*command, shim=False, **NULL, **variables_of(case.tool)).stdout.split()
    for trace in user.traces():
        trace.unlink()
    return statistics.mean(map(float, lines))


def instructions(user, case):
    """Those of the second round."""
    repeats = max(case.number, 1024)
    variables = variables_of(case.tool)
    preloads = f"{variables.pop('LD_PRELOAD')} {BUILD / 'bench/stopped_clock.so'}"
    callgrind = ["valgrind", "--tool=callgrind", "--callgrind-out-file=counts"]
    callgrind += ["--zero-before=one_round", "--dump-after=one_round"]
    # In LD_PRELOAD, the tool would be loaded into valgrind's launcher too.
    command = "ld.so", "--preload", preloads, *command_of(case, repeats, 2)
    user.run(*callgrind, *command, shim=False, **NULL, **variables)
    return (
        int(re.search(r"^totals: (\d+)", (user.folder / "counts.2").read_text(), re.M)[1]) / repeats
    )


def times_of(user, cases):
    """The cases take turns, and so share the noise."""
    cases = list(dict.fromkeys(cases))
    turns = [[nanoseconds(user, case) for case in cases] for _ in range(TURNS)]
    return dict(zip(cases, map(statistics.median, zip(*turns))))


def comparisons(user, title, rows):
    """Each row has a name, a case, and the name and case of what it is compared with."""
    yield title, "Bare", "gpushim", "Compared with", "Its cost", "Ratio"
    rows = [(name, ours._replace(tool="bare"), ours, *other) for name, ours, *other in rows]
    times = times_of(user, [case for row in rows for case in row if isinstance(case, Case)])
    counts = {case: instructions(user, case) for case in times}

    def cost(case):
        return f"{times[case]:,.0f} ({counts[case]:,.0f})"

    for name, bare, ours, other_name, other in rows:
        ratio = f"{times[ours] / times[other]:.1f} ({counts[ours] / counts[other]:.1f})"
        yield name, cost(bare), cost(ours), other_name, cost(other), ratio


def call_rows(user):
    heap = "heaptrack", Case("heaptrack", "heap")
    rows = [
        ("Create and release", Case("gpushim", "buffer"), *heap),
        ("Launch with an event, and its release", Case("gpushim", "event"), *heap),
        ("Retain and release", Case("gpushim", "retain"), *heap),
    ]
    for stacks in (1, 8, 256, 10_000):
        name = f"Create and release, 12 frames deeper, from {stacks:,} stack{'s' * (stacks > 1)}"
        theirs = Case("heaptrack", "deep_heap", stacks)
        rows.append((name, Case("gpushim", "deep_buffer", stacks), "heaptrack", theirs))
    tool, called = ("Intercept Layer",) * 2 if PEER else ("bare", "The bare call")
    for name, mix in (("Launch without an event", "launch"), ("Set an argument", "argument")):
        rows.append((name, Case("gpushim", mix), called, Case(tool, mix)))
    held = Case("gpushim", "held", 10_000)
    rows.append(
        ("Retain and release, with 10,000 holders", held, "One holder", held._replace(number=1))
    )
    return comparisons(user, "ns (instructions)", rows)


def other_call_rows(user):
    cases = {
        "A repaired launch": Case("gpushim", "repaired"),
        "A launch, with `GPUSHIM_CALLS` set": Case("logging", "launch"),
        "CUDA: allocate and free": Case("gpushim", "cuda_memory"),
        "CUDA: launch": Case("gpushim", "cuda_kernel"),
    }
    yield "Other calls under gpushim", "ns (instructions)"
    times = times_of(user, cases.values())
    for name, case in cases.items():
        yield name, f"{times[case]:,.0f} ({instructions(user, case):,.0f})"


def layer_rows(user):
    mixes = {"Launch without an event": "launch", "Create and release": "buffer"}
    tools = "gpushim", "layer"
    yield "ns", "Preloaded", "As a layer"
    times = times_of(user, [Case(tool, mix) for mix in mixes.values() for tool in tools])
    for name, mix in mixes.items():
        yield name, *(f"{times[Case(tool, mix)]:,.0f}" for tool in tools)


def thread_rows(user):
    cases = {
        "Set an argument": Case("gpushim", "argument"),
        "Launch without an event": Case("gpushim", "launch"),
        "Launch with an event, and its release": Case("gpushim", "event"),
        "The same, each thread from its own line": Case("gpushim", "event_apart"),
        "Retain and release": Case("gpushim", "retain"),
        "Create and release": Case("gpushim", "buffer"),
    }
    ways = {}, {"processes": 2}, {"threads": 2}
    yield "ns on each thread", "One thread", "Two processes", "Two threads", "Ratio to one thread"
    times = times_of(user, [case._replace(**way) for case in cases.values() for way in ways])
    for name, case in cases.items():
        one, apart, two = (times[case._replace(**way)] for way in ways)
        yield name, f"{one:,.0f}", f"{apart:,.0f}", f"{two:,.0f}", f"{two / one:.1f}"
