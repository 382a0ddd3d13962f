"""make test-gpu's checks, on the fake CUDA and on Oclgrind, so that they work when a card comes."""

import re
import zipfile
from pathlib import Path

import pytest
from drivers import VARIABLES
from harness import BUILD, FAKE_CUDA, PYTHON, ROOT
from toolkit import NVCC, needs_toolkit

RUN = (PYTHON, ROOT / "tests/gpu/run.py", "--evidence", "failures.zip")


def rows(text):
    return dict(re.findall(r"^\| (.*?) \| (.*) \|$", text, re.M))


def rehearsal():
    return {
        "PATH": f"{Path(NVCC).parent}:/usr/bin:/bin",
        "LD_LIBRARY_PATH": FAKE_CUDA / "rehearsal",
    }


@needs_toolkit
@pytest.mark.unsanitized
def test_the_checks_for_a_card_are_rehearsed(user):
    variables = rehearsal()
    block = user.run(
        *RUN, BUILD, "--rehearse", shim=False, **variables, **VARIABLES["oclgrind"]
    ).stdout
    assert "A rehearsal with no card" in block
    outcomes = rows(block)
    assert list(outcomes.values()).count("Passed") >= 18
    manual = rows((ROOT / "docs/cuda.md").read_text())
    assert outcomes.keys() - manual.keys() == set()


@needs_toolkit
def test_a_refusal_that_only_the_shim_gives_is_a_failure(user):
    source = user.write("faulty.c", "int cuArray3DCreate_v2(void) { return 2; }")
    user.run("cc", "-shared", "-fPIC", source, "-o", "libgpushim.so", shim=False)
    result = user.run(*RUN, ".", "--rehearse", "--only=sparse", shim=False, status=1, **rehearsal())
    assert "FAILED: AssertionError: only under the shim, cuArray3DCreate gives 2" in result.stdout
    evidence = zipfile.ZipFile(source.with_name("failures.zip"))
    assert b"outside_the_budget" in evidence.read("outside_the_budget.txt")


def test_without_a_card_nothing_is_said_to_pass(user):
    result = user.run(*RUN, BUILD, shim=False, LD_LIBRARY_PATH=FAKE_CUDA, FAKECUDA="devices=0")
    assert result.stdout == "There is no NVIDIA card, or no driver for it, so nothing was run.\n"
