"""make test-gpu's checks, on the fake CUDA and on Oclgrind, so that they work when a card comes."""

import re
from pathlib import Path

import pytest
from drivers import VARIABLES
from harness import BUILD, FAKE_CUDA, PYTHON, ROOT
from toolkit import NVCC, needs_toolkit

RUN = (PYTHON, ROOT / "tests/gpu/run.py", BUILD)


def rows(text):
    return dict(re.findall(r"^\| (.*?) \| (.*) \|$", text, re.M))


@needs_toolkit
@pytest.mark.unsanitized
def test_the_checks_for_a_card_are_rehearsed(user):
    variables = {
        "PATH": f"{Path(NVCC).parent}:/usr/bin:/bin",
        "LD_LIBRARY_PATH": FAKE_CUDA / "rehearsal",
    }
    block = user.run(*RUN, "--rehearse", shim=False, **variables, **VARIABLES["oclgrind"]).stdout
    assert "A rehearsal with no card" in block
    outcomes = rows(block)
    assert list(outcomes.values()).count("Passed") >= 18
    manual = rows((ROOT / "docs/cuda.md").read_text())
    assert outcomes.keys() - manual.keys() == set()


def test_without_a_card_nothing_is_said_to_pass(user):
    result = user.run(*RUN, shim=False, LD_LIBRARY_PATH=FAKE_CUDA, FAKECUDA="devices=0")
    assert result.stdout == "There is no NVIDIA card, or no driver for it, so nothing was run.\n"
