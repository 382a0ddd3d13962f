"""Runs every check on the first NVIDIA card, and prints a block for docs/cuda.md.

It needs only the shim, nvcc and Python's own library. A check that needs more says so in the block.
"""

import argparse
import datetime
import platform
import re
import subprocess
import sys
import tempfile
import time
import traceback
import zipfile
from pathlib import Path

from checks import CHECKS
from machine import ROOT, Machine, NotRun, describe_card

# From the start of the build, so that the whole stays under 8 minutes.
SECONDS = 465


def keep_evidence(check, machine, evidence):
    """The card may be gone by the time that anyone looks into a failure."""
    evidence.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(evidence, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"{check.__name__}.txt", traceback.format_exc())
        if machine.latest_trace and machine.latest_trace.exists():
            archive.write(machine.latest_trace, f"{check.__name__}.trace")


def outcome_of(check, machine, evidence):
    machine.left_out.clear()
    machine.latest_trace = None
    try:
        check(machine)
    except NotRun as reason:
        return f"Not run: {reason}"
    except Exception as error:
        keep_evidence(check, machine, evidence)
        reason = " ".join(f"{type(error).__name__}: {error}".replace("|", "/").split())
        return f"FAILED: {reason[:200]}"
    return "; without ".join(["Passed", *sorted(machine.left_out)])


def said_by(pattern, *command):
    try:
        found = re.search(pattern, subprocess.run(command, capture_output=True, text=True).stdout)
    except (OSError, TypeError):
        found = None
    return found[1] if found else "unknown"


def print_block(machine, card, outcomes, seconds):
    name, capability, cuda = card
    driver = said_by(r"([\d.]+)", "nvidia-smi", "--query-gpu=driver_version", "--format=csv")
    toolkit = said_by(r"release ([\d.]+)", machine.nvcc, "--version")
    commit = said_by(r"(\S+)", "git", "-C", ROOT, "describe", "--always", "--dirty")
    where = "A rehearsal with no card, on a" if machine.is_rehearsal else "`make test-gpu` on"
    print(f"\n{where} {name} (capability {capability / 10}), {platform.machine()}:")
    print(f"driver {driver} for CUDA {cuda}, toolkit {toolkit}, commit {commit},", end=" ")
    print(f"{datetime.date.today()}, {seconds:.0f} s.\n\n| Feature | Result |\n|---|---|")
    for feature, outcome in outcomes.items():
        print(f"| {feature} | {outcome} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("product", type=Path, help="a build folder, or an unpacked release")
    parser.add_argument("--only", default="", help="only the features with this in their names")
    parser.add_argument("--rehearse", action="store_true", help="the libraries are the fakes")
    parser.add_argument("--since", type=float, default=time.time(), help="when the build began")
    parser.add_argument("--evidence", type=Path, required=True, help="a zip file for failures")
    options = parser.parse_args()
    card = describe_card()
    if not card:
        print("There is no NVIDIA card, or no driver for it, so nothing was run.")
        return 0
    left = options.since + SECONDS - time.time()
    outcomes, evidence = {}, options.evidence
    evidence.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        machine = Machine(options.product.resolve(), Path(folder), card[1], options.rehearse, left)
        if not machine.shim:
            parser.error(f"{options.product} has no libgpushim.so")
        for feature, check in CHECKS.items():
            if options.only.lower() in feature.lower():
                outcomes[feature] = outcome_of(check, machine, evidence)
                print(f"{feature}: {outcomes[feature]}", file=sys.stderr)
    if evidence.exists():
        print(f"Each failure's details and last trace are in {evidence}.", file=sys.stderr)
    print_block(machine, card, outcomes, time.time() - options.since)
    has_passed = any(outcome.startswith("Passed") for outcome in outcomes.values())
    return 0 if has_passed and not evidence.exists() else 1


if __name__ == "__main__":
    sys.exit(main())
