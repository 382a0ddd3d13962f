"""Kernels that cover the language, on each driver. make test-generated runs more of them."""

from collections import Counter

import differential
import pytest
from drivers import Driver
from harness import BUILD
from kernelgen import Program

pytestmark = pytest.mark.unsanitized  # for time

# How many each driver gets depends on how fast it compiles.
KERNELS = {"oclgrind": 30, "pocl": 3, "rusticl": 40, "intel": 40}


def test_each_is_repaired_and_keeps_its_result(user, driver):
    names = (
        ["oclgrind", "pocl"] if driver.name in ("oclgrind", "pocl") else differential.FASTEST_FIRST
    )
    others = [Driver(name, user) for name in names if name != driver.name]
    verdicts = differential.check(driver, range(1, 1 + KERNELS[driver.name]), others)
    if driver.name == "rusticl":  # see GPUSHIM_PACKED in kernels/compiler_faults.cl
        stopped = ("declined", "the repaired program does not build")
        for seed in [seed for seed in verdicts if verdicts[seed] == stopped]:
            assert "packed" in Program(seed).source
            del verdicts[seed]
    assert {seed: it for seed, it in verdicts.items() if it[0] not in ("equal", "driver")} == {}
    counts = Counter(verdicts.values())
    assert counts["equal", "fold"] >= len(verdicts) / 2
    assert counts["equal", "virtualise"] > 0


def check_with_tool(user, script, seeds):
    tool = user.write("tool", script)
    tool.chmod(0o755)
    user.env["GPUSHIM_FOLD"] = str(tool)
    return differential.check(Driver("oclgrind", user), seeds, [])


@pytest.mark.parametrize(
    "damage, verdict, seen",
    [
        ("cat", "equal", "fold"),
        ("sed 's/[*] 31/* 33/'", "wrong", "differ"),
        ("sed 's/barrier *( *CLK_[A-Z_]* *)//g'", "wrong", "data race"),
        ("false", "declined", "gpushim-fold failed"),
    ],
)
def test_a_faulty_fold_is_found(user, damage, verdict, seen):
    verdicts = check_with_tool(user, f'#!/bin/sh\n{BUILD}/gpushim-fold "$@" | {damage}\n', [5])
    assert verdicts[5][0] == verdict
    assert seen in verdicts[5][1]


def test_a_crash_costs_only_its_own_kernel(user):
    """The tool kills the program that waits for it, the first time that it is run."""
    script = f"""#!/bin/sh
        mkdir {user.folder}/once 2>/dev/null && kill -SEGV "$(cat {user.folder}/pid)"
        exec {BUILD}/gpushim-fold "$@"
    """
    user.write("sitecustomize.py", "import os\nopen('pid', 'w').write(str(os.getpid()))")
    user.env["PYTHONPATH"] += f":{user.folder}"
    verdicts = check_with_tool(user, script, [1, 3])
    assert verdicts == {1: ("wrong", "it crashed or hung, with status -11"), 3: ("equal", "fold")}
