"""Runs generated kernels on a driver, repaired and not, and gives each a verdict.

equal     It was repaired, and the results are the same.
declined  It was not repaired as it should have been.
wrong     The results differ, the repaired run crashed or hung, or Oclgrind faulted it.
driver    The same, but no other driver agrees with this one's unrepaired run either.
invalid   The generator is at fault: no driver runs the kernel, or Oclgrind faults it unrepaired.
"""

import argparse
import json
import os
import re
import select
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from drivers import Driver
from harness import PYTHON, SOURCES, User
from kernelgen import LIMITS, Program

VERDICTS = ["equal", "declined", "wrong", "driver", "invalid"]
FASTEST_FIRST = ["oclgrind", "intel", "rusticl", "pocl"]
PATIENCE_SECONDS = 300
BATCH = 25


def answers_of(process):
    """Until the process ends, or is silent for too long."""
    with open(process.stdout.fileno(), "rb", buffering=0, closefd=False) as pipe:
        while select.select([pipe], [], [], PATIENCE_SECONDS)[0] and (line := pipe.readline()):
            yield json.loads(line)


def launch(driver, seeds, variables):
    """The result for each seed. A kernel that kills the process costs only its own."""
    results = {}
    while left := [seed for seed in seeds if seed not in results]:
        driver.log.write_text("")
        with driver.user.start(PYTHON, SOURCES / "launch_generated.py", *left, **variables) as run:
            answers = list(answers_of(run))
            if len(answers) < len(left):
                run.kill()
                answers.append({"error": f"it crashed or hung, with status {run.wait()}"})
        results.update(zip(left, answers))
        for complaint in re.split(r"\n(?=\S)", driver.complaints()):
            for seed in left:
                if f"_seed{seed}\n" in complaint:
                    kind = "error" if "FATAL ERROR" in complaint else "complaint"
                    results[seed].setdefault(kind, complaint.strip())
    return results


def launch_repaired(driver, seeds):
    """Also the repairs and refusals, by kernel. A kernel's name says which limit it gets."""
    if not seeds:
        return {}, {}
    traces = driver.user.home / f"traces-{driver.name}"
    traces.mkdir()
    variables = driver.limited_by_kernel({f"limit{limit}_*": limit for limit in LIMITS})
    results = launch(driver, seeds, {**variables, "GPUSHIM_TRACE": traces})
    report = driver.user.report(*traces.iterdir())
    return results, {entry["kernel"]: entry for entry in report["repairs"] + report["refusals"]}


def has_run(result):
    return "error" not in result and "complaint" not in result


def second_opinions(unrepaired, others):
    """For each seed, the others' unrepaired results, until one of them settles the matter."""
    opinions = {seed: [] for seed in unrepaired}
    open_seeds = list(unrepaired)
    for other in others:
        for seed, result in launch(other, open_seeds, other.unrestricted()).items():
            opinions[seed].append(result)
            if result == unrepaired[seed] or (has_run(result) and not has_run(unrepaired[seed])):
                open_seeds.remove(seed)
    return opinions


def blame(unrepaired, repaired, opinions):
    for result in (unrepaired, *opinions):
        if "complaint" in result:
            return "invalid", result["complaint"]
    opinions = list(filter(has_run, opinions))
    if not has_run(unrepaired):
        return "driver" if opinions else "invalid", f"unrepaired, {unrepaired['error']}"
    parts = [part for part in unrepaired if unrepaired[part] != repaired.get(part)]
    odd = [part for part in unrepaired if all(unrepaired[part] != it[part] for it in opinions)]
    # Drivers may round floats differently, which excuses nothing else.
    is_excused = opinions and ("integers" in odd or (has_run(repaired) and parts == odd))
    seen = repaired.get("error") or repaired.get("complaint") or f"its {' and '.join(parts)} differ"
    return "driver" if is_excused else "wrong", seen


def check(driver, seeds, others):
    """For each seed, its verdict and what was seen. The other drivers are asked only in doubt."""
    unrepaired = launch(driver, seeds, driver.unrestricted())
    repaired, decisions = launch_repaired(driver, [it for it in seeds if has_run(unrepaired[it])])
    doubted = {seed: result for seed, result in unrepaired.items() if result != repaired.get(seed)}
    opinions = second_opinions(doubted, others)
    verdicts = {}
    for seed in seeds:
        program = Program(seed)
        decision = decisions.get(program.name, {"strategy": None, "reason": "it was left alone"})
        if seed in doubted:
            verdicts[seed] = blame(unrepaired[seed], repaired.get(seed), opinions[seed])
        elif decision["strategy"] == program.strategy and decision["count"] == 1:
            verdicts[seed] = "equal", program.strategy
        else:
            verdicts[seed] = "declined", decision["reason"] or f"it got {decision['strategy']}"
    return verdicts


def check_batch(name, seeds):
    with tempfile.TemporaryDirectory() as home:
        user = User(Path(home))
        user.env["GPUSHIM_FOLD"] = os.environ.get("GPUSHIM_FOLD", "")
        others = [Driver(other, user) for other in FASTEST_FIRST if other != name]
        verdicts = check(Driver(name, user), seeds, others)
    for seed, (verdict, seen) in verdicts.items():
        if verdict != "equal":
            print(f"{name}, seed {seed}: {verdict}: {seen}", flush=True)
    return Counter(verdict for verdict, _ in verdicts.values())


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    parser.add_argument("--kernels", type=int, default=100)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("drivers", nargs="+", metavar="DRIVER[=N]", help="N: only the first N")
    arguments = parser.parse_args()
    failures = 0
    for name, _, most in (word.partition("=") for word in arguments.drivers):
        seeds = range(arguments.first, arguments.first + arguments.kernels)[: int(most or 10**9)]
        batches = [seeds[start : start + BATCH] for start in range(0, len(seeds), BATCH)]
        with ThreadPoolExecutor(arguments.jobs) as pool:
            counts = sum(pool.map(check_batch, [name] * len(batches), batches), Counter())
        print(f"{name}:", ", ".join(f"{counts[it]} {it}" for it in VERDICTS), flush=True)
        failures += len(seeds) - counts["equal"] - counts["driver"]
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
