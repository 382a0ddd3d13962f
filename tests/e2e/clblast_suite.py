"""CLBlast's own tests of BLAS levels 1 and 3, in single precision, on a board with groups of 12.

Each runs twice: first with no rules, and then with exactly what rules suggest printed.
Usage: clblast_suite.py FOLDER_OF_TESTS [ROUTINE...]
"""

import os
import pty
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from curing import suggest
from harness import User

LEVEL_1 = ["swap", "scal", "copy", "axpy", "dot", "nrm2", "asum", "amax"]
LEVEL_3 = ["gemm", "symm", "syrk", "syr2k", "trmm", "trsm"]
COUNT = re.compile(r"(\d+) test\(s\) (?:\S*)(passed|skipped|failed)")


def single_precision(user, program, **variables):
    """Single precision comes first, so the program is stopped after its first counts."""
    reader, writer = pty.openpty()  # on a pipe it would keep its output back
    environment = user.environment(True, {"SIMBOARD": "videocore", **variables})
    counts = {}
    with subprocess.Popen(
        [program], env=environment, cwd=user.folder, stdout=writer, stderr=subprocess.DEVNULL
    ) as process:
        os.close(writer)
        with open(reader, errors="replace") as lines:
            try:
                for line in lines:
                    counts.update((word, int(number)) for number, word in COUNT.findall(line))
                    if "failed" in counts:
                        break
            except OSError:
                pass  # it has died
            process.terminate()
    return counts


def main(folder, *routines):
    failures = 0
    for routine in routines or LEVEL_1 + LEVEL_3:
        with tempfile.TemporaryDirectory() as home:
            user = User(Path(home))
            program = Path(folder).resolve() / f"clblast_test_x{routine}"
            before = single_precision(user, program)
            after = single_precision(user, program, GPUSHIM_RULES=suggest(user))
            report = user.report()
        repairs = sorted({repair["strategy"] for repair in report["repairs"]})
        print(f"s{routine}: without rules {before}; with them {after}; {repairs}", flush=True)
        for refusal in report["refusals"]:
            print(f"    {refusal['kernel']}: {refusal['reason']}", flush=True)
        failures += after.get("failed", 1)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
