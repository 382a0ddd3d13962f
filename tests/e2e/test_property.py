"""Generated kernels: each launch equals the unrestricted one, or fails as it did unaided."""

import json
import os
from collections import Counter
from pathlib import Path

import pytest
from harness import PYTHON, SOURCES

# The marks are for time.
BOARDS = {
    "vivante": (),
    "midgard": pytest.mark.unsanitized,
    "adreno": pytest.mark.unsanitized,
    "videocore": pytest.mark.extra,
    "coral,real_limit=100": pytest.mark.unsanitized,
    "coral,limit=224": pytest.mark.extra,
}
STRATEGIES = {"nothing": "resize", "ids": "virtualise", "peers": "fold"}
FIRST_SEED = int(os.environ.get("PROPERTY_SEED", "1"))
PROGRAMS = int(os.environ.get("PROPERTY_PROGRAMS", "4"))


def launches(user, seed, *arguments, **options):
    result = user.run(PYTHON, SOURCES / "generated.py", seed, PROGRAMS, *arguments, **options)
    return json.loads(result.stdout)


def assert_same_result(repaired, expected):
    """No driver runs uneven groups of OpenCL C 1.2, so test_uneven.py checks their values."""
    assert repaired["code"] == 0, repaired
    if repaired["sight"] == "nothing" or repaired["is_even"]:
        assert repaired["digest"] == expected["digest"], repaired


def compare(reference, unaided, repaired):
    cured = 0
    for expected, before, after in zip(reference, unaided, repaired):
        assert after["is_in_bounds"], after
        if before["code"] != 0:
            assert_same_result(after, expected)
            cured += 1
        else:
            assert after == before
    assert cured > 0
    print(
        f"{len(repaired)} launches, {sum(r['code'] != 0 for r in unaided)} refused, {cured} cured"
    )


@pytest.mark.parametrize(
    "seed, board",
    [
        pytest.param(seed, board, marks=marks)
        for seed, (board, marks) in enumerate(BOARDS.items(), FIRST_SEED)
    ],
)
def test_right_or_refused(user, seed, board):
    compare(
        launches(user, seed, "reference", SIMBOARD=f"{board},unrestricted=1", shim=False),
        launches(user, seed, SIMBOARD=board, shim=False),
        launches(user, seed, SIMBOARD=board),
    )
    for repair in user.report()["repairs"]:
        assert repair["strategy"] == STRATEGIES[repair["kernel"].rstrip("0123456789")]


@pytest.mark.unsanitized  # for time
@pytest.mark.extra
def test_right_or_refused_on_each_driver(user, driver):
    reference = launches(user, FIRST_SEED, "reference", "small", **driver.unrestricted())
    repaired = launches(user, FIRST_SEED, "small", **driver.limited(12))
    assert driver.complaints() == ""
    for after, expected in zip(repaired, reference, strict=True):
        assert_same_result(after, expected)
    repairs = Counter()
    for repair in user.report()["repairs"]:
        repairs[repair["strategy"]] += repair["count"]
    assert repairs == Counter(STRATEGIES[it["sight"]] for it in repaired)
    assert len(repairs) == 3


@pytest.fixture
def oclgrind(user):
    (driver,) = Path("/usr/lib").glob("oclgrind/liboclgrind-rt-icd.so")
    log = user.home / "oclgrind.log"
    user.env.update(OCL_ICD_VENDORS=str(driver), OCLGRIND_DATA_RACES="1", OCLGRIND_LOG=str(log))
    return log


def test_generated_kernels_under_oclgrind(user, oclgrind):
    compare(
        launches(user, 99, "reference", OCLGRIND_MAX_WGSIZE=2048, shim=False),
        launches(user, 99, OCLGRIND_MAX_WGSIZE=48, shim=False),
        launches(user, 99, OCLGRIND_MAX_WGSIZE=48),
    )
    assert oclgrind.read_text() == ""


def test_rebuilt_opencv_kernels_under_oclgrind(user, oclgrind):
    script = """
import cv2, numpy as np
image = np.random.RandomState(1).randint(0, 256, (40, 72)).astype(np.uint8)
for where in (cv2.UMat, np.array):
    histogram = cv2.UMat(cv2.calcHist([where(image)], [0], None, [256], [0, 256])).get()
    print(cv2.minMaxLoc(where(image)), cv2.sumElems(where(image)), histogram.ravel().tolist())
print(np.flatnonzero(cv2.Canny(cv2.UMat(image), 500, 700).get()).tolist())
"""
    rules = user.write("boast.rules", "[boast]\ndevice-info = CL_DEVICE_MAX_WORK_GROUP_SIZE=1024\n")
    # OpenCV's Canny on the CPU is another algorithm, so its reference is the device with no limit.
    unrestricted = user.python(script, OCLGRIND_MAX_WGSIZE=1024, shim=False).stdout.splitlines()
    result = user.python(script, OCLGRIND_MAX_WGSIZE=256, GPUSHIM_RULES=rules)
    on_device, on_cpu, edges = result.stdout.splitlines()
    assert on_device == on_cpu
    assert edges == unrestricted[-1] != "[]"
    rebuilt = {repair["kernel"] for repair in user.report()["repairs"]}
    assert rebuilt == {"minmaxloc", "reduce", "calculate_histogram", "stage1_with_sobel"}
    assert not any(f"Kernel: {kernel}" in oclgrind.read_text() for kernel in rebuilt)


def test_canny_where_opencvs_own_kernel_reads_unset_memory(user):
    """It does along an edge at which a tile ends. A row and a column more give it the same pixels
    there, from a border that is set. Equal thresholds keep those two from reaching the others."""
    script = """
import cv2, numpy as np, sys
image = np.random.RandomState(1).randint(0, 256, (64, 96)).astype(np.uint8)
padded = np.pad(image, (0, int(sys.argv[1])), "edge")
print(np.flatnonzero(cv2.Canny(cv2.UMat(padded), 300, 300).get()[:64, :96]).tolist())
"""
    reference = user.python(script, 1, SIMBOARD="coral,unrestricted=1", shim=False).stdout
    assert "stage1_with_sobel" in user.witnessed("ran")
    assert user.python(script, 0).stdout == reference != "[]\n"
    assert [repair["strategy"] for repair in user.report()["repairs"]] == ["rebuild"]
