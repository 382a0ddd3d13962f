"""Runs tests/apps/chaos.c, and checks the trace against the program's own tallies."""

import argparse
import statistics
import tempfile
from pathlib import Path

from harness import APPS, PRELOAD, SANITIZE, User

STRATEGIES = ["resize", "rebuild", "fold"]
RULES = """[chaos]
kernel = rebuild
source = 02bcaac61100ec55
group-size = BLOCK
keep = groups
forbid = virtualise, fold
"""
# These hosts make GPU calls in signal handlers on purpose, and such calls allocate.
HANDLERS_MAY_ALLOCATE = {"TSAN_OPTIONS": "report_signal_unsafe=0"}
MIB = 2**20
COUNTS = ["seconds", "rounds", "forks", "cancellations", "signals"]
HEADING = [*COUNTS, "resident MiB", "heap MiB"]


def print_row(cells):
    print("".join(f"{cell:>14}" for cell in cells))


def run(user, driver, seed, seconds, load=100):
    """Returns the counts so far and the heap in use, at each of twenty moments."""
    del user.env["SIMBOARD_LOG"]
    # A sanitizer's own locks do not survive a fork among threads.
    extra = {"CHAOS_NO_FORK": 1} if SANITIZE else {}
    process = user.start(
        APPS / ("chaos-null" if driver == "null" else "chaos"),
        *(seed, seconds, load, driver),
        LD_PRELOAD=f"{PRELOAD}:{APPS}/meddler.so",
        GPUSHIM_RULES=user.write("chaos.rules", RULES),
        GPUSHIM_TRACE="%p.trace",
        GPUSHIM_LOG="quiet",
        GPUSHIM_MEMORY_BUDGET="64K",  # used up, if cancelled threads keep their reservations
        **HANDLERS_MAY_ALLOCATE,
        **extra,
    )
    totals, samples = {}, []
    print_row(HEADING)
    with process:
        for kind, *words in map(str.split, process.stdout):
            if kind == "total":
                totals[words[0]] = int(words[1])
                continue
            *counts, resident, heap = map(int, words)
            samples.append(dict(zip(COUNTS, counts), heap=heap))
            print_row([*counts, f"{resident / MIB:.1f}", f"{heap / MIB:.2f}"])
    assert process.returncode == 0, f"status {process.returncode} with seed {seed} on {driver}"
    check_report(user.report(f"{process.pid}.trace"), totals)
    print("The report agrees:", ", ".join(f"{count} {name}" for name, count in totals.items()))
    return samples


def check_report(report, totals):
    faults = report["leaks"] + report["misuse"] + report["errors"]
    assert faults == [], faults
    assert report["totals"]["buffer"]["made"] == totals["buffers"]
    for name in STRATEGIES:
        repairs = [repair for repair in report["repairs"] if repair["kernel"] == name]
        assert {repair["strategy"] for repair in repairs} == {name}
        assert sum(repair["count"] for repair in repairs) == totals[name]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20, help="in all, shared by the drivers")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--load", type=int, default=50, help="in percent of one core")
    parser.add_argument("drivers", nargs="+", choices=["null", "board"])
    options = parser.parse_args()
    for driver in options.drivers:
        print(f"{driver}, seed {options.seed}")
        seconds = options.minutes * 60 / len(options.drivers)
        with tempfile.TemporaryDirectory() as home:
            samples = run(User(Path(home)), driver, options.seed, seconds, options.load)
        heap = [sample["heap"] for sample in samples]
        growth = statistics.median(heap[-5:]) - statistics.median(heap[5:10])
        print(f"From the second quarter to the last, the heap grew by {growth / MIB:.2f} MiB.")
        # On a board most of the heap is PoCL's, which keeps something of every program.
        assert driver == "board" or growth < MIB


if __name__ == "__main__":
    main()
