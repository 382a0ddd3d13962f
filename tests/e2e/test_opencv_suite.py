"""Many OpenCV operations, bit for bit against the same device with no limit."""

import json
import os
import shutil
from collections import Counter

import numpy as np
import pytest
from harness import PYTHON, SOURCES
from replaying import OCLGRIND, verdicts, verify

# make test-wheels names other interpreters, each with another OpenCV.
PYTHONS = os.environ.get("OPENCV_PYTHONS", PYTHON).split(":")
RULED_KERNELS = (
    "minmaxloc maxEigenVal calculate_histogram calcLUT reduce meanStdDev calcSum reduce_horz_opt "
    "stage1_with_sobel"
).split()


def run_suite(user, python, board, shim, **variables):
    """For each operation, its result and the kernels that ran."""
    output = user.folder / "results.npz"
    result = user.run(
        python, SOURCES / "opencv_suite.py", output, SIMBOARD=board, shim=shim, **variables
    )
    with np.load(output) as saved:
        names = [name for name in saved.files if not name.endswith(" log")]
        logs = {name: str(saved[name + " log"]).splitlines() for name in names}
        return result, {
            name: (saved[name], [line for line in logs[name] if line.startswith("ran ")])
            for name in names
        }


def off_the_device(results, reference):
    return sorted(name for name in reference if results[name][1] != reference[name][1])


def assert_equal_on_device(results, reference):
    for name in reference.keys() - off_the_device(results, reference):
        assert np.array_equal(results[name][0], reference[name][0]), name


def assert_captured_for_verify(user):
    """Only two kernels are verified here, for time. test_verify_opencv.py does them all."""
    assert {r["verification"]["repair"] for r in user.report()["repairs"]} == {"pending"}
    for kernel in ("calcLUT", "transpose"):
        # A pattern ignores case, and OpenCV also has a calcLut.
        assert verdicts(verify(user, "--kernel", kernel, **OCLGRIND))[kernel] == ("same", "same")


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.unsanitized  # for time
def test_every_operation_at_256(user, python):
    _, reference = run_suite(user, python, "coral,unrestricted=1", shim=False)
    assert sum(bool(kernels) for _, kernels in reference.values()) >= 30
    _, unaided = run_suite(user, python, "coral", shim=False)
    print("refused without the shim:", off_the_device(unaided, reference))
    assert len(off_the_device(unaided, reference)) >= 14

    for cache in ("warm", "cold", "warmed under the shim"):
        if cache == "cold":
            shutil.rmtree(user.home / "cache")
            (user.home / "cache").mkdir()
        result, repaired = run_suite(user, python, "coral", shim=True)
        assert "OpenCL error" not in result.stdout + result.stderr, cache
        assert off_the_device(repaired, reference) == [], cache
        assert_equal_on_device(repaired, reference)
        assert user.report()["refusals"] == []


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.extra
def test_none_is_wrong_without_the_fold_tool(user, python):
    _, reference = run_suite(user, python, "coral,units=4,unrestricted=1", shim=False)
    for limit in (224, 64, 12):
        board = f"coral,units=4,limit={limit}"
        _, unaided = run_suite(user, python, board, shim=False)
        _, repaired = run_suite(user, python, board, shim=True, GPUSHIM_FOLD="off")
        refused = off_the_device(repaired, reference)
        print(limit, "refused:", len(off_the_device(unaided, reference)), "then", refused)
        assert len(refused) <= 12
        assert_equal_on_device(repaired, reference)
        # OpenCV finishes these on the CPU, from what it has computed on the device so far.
        for name in refused:
            scale = np.abs(reference[name][0]).max()
            assert any(
                np.allclose(repaired[name][0], other[name][0], rtol=0, atol=1e-4 * scale)
                for other in (unaided, reference)
                if repaired[name][0].shape == other[name][0].shape
            ), (limit, name)


@pytest.mark.unsanitized  # for time
@pytest.mark.parametrize(
    "limit", [12, *(pytest.param(limit, marks=pytest.mark.extra) for limit in (224, 128))]
)
@pytest.mark.parametrize("python", PYTHONS)
def test_every_operation_at_lower_limits(user, python, limit):
    _, reference = run_suite(user, python, "coral,units=4,unrestricted=1", shim=False)
    board = f"coral,units=4,limit={limit}"
    for cache, capturing in (("warm", "repairs"), ("cold", "")):
        result, repaired = run_suite(user, python, board, shim=True, GPUSHIM_CAPTURE=capturing)
        if capturing:
            assert_captured_for_verify(user)
        assert "Not repaired" not in result.stderr, cache
        assert off_the_device(repaired, reference) == [], cache
        assert_equal_on_device(repaired, reference)
        shutil.rmtree(user.home / "cache")
        (user.home / "cache").mkdir()


@pytest.mark.unsanitized  # for time
@pytest.mark.parametrize(
    "cases, ruled",
    [
        pytest.param("sharing", ["minmaxloc", "calculate_histogram"], id="sharing"),
        pytest.param("all", RULED_KERNELS, id="all", marks=pytest.mark.extra),
    ],
)
@pytest.mark.parametrize("python", PYTHONS)
def test_the_rebuild_rules_on_hard_inputs(user, python, cases, ruled):
    def digests(board, **options):
        command = (python, SOURCES / "opencv_hard_inputs.py", cases)
        result = user.run(*command, SIMBOARD=f"coral,units=4,{board}", **options)
        return json.loads(result.stdout), user.witnessed("ran")

    reference, kernels = digests("unrestricted=1", shim=False)
    results, repaired_kernels = digests("limit=224")
    assert repaired_kernels == kernels
    assert results == reference
    rebuilt = {r["kernel"] for r in user.report()["repairs"] if r["strategy"] == "rebuild"}
    assert rebuilt == set(ruled)


@pytest.mark.extra
def test_every_operation_on_each_driver(user, driver):
    def results(variables):
        output = user.folder / "results.npz"
        size = ["small"] if driver.name == "oclgrind" else []
        user.run(PYTHON, SOURCES / "opencv_suite.py", output, *size, **variables)
        with np.load(output) as saved:
            return {name: saved[name].tobytes() for name in saved.files}

    # OpenCV sizes its groups by the device's maximum, which is 8192 on Intel's runtime.
    user.env["GPUSHIM_MAX_WORK_GROUP"] = "256" if driver.name == "oclgrind" else "1024"
    reference, repaired = results(driver.told(32)), results(driver.limited(32))
    assert [name for name in reference if repaired[name] != reference[name]] == []
    report = user.report()
    assert report["refusals"] == []
    kernels = Counter(
        strategy for _, strategy in {(r["kernel"], r["strategy"]) for r in report["repairs"]}
    )
    print(driver.name, sum(r["count"] for r in report["repairs"]), "launches repaired:", kernels)
    assert kernels["rebuild"] >= 7 and kernels["fold"] >= 7 and sum(kernels.values()) >= 18
