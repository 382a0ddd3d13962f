"""Gives hard inputs to each OpenCV kernel that has a rebuild rule, and prints digests as JSON.

Usage: opencv_hard_inputs.py sharing|all. It runs on Python 3.7.
"""

import hashlib
import json
import sys

import cv2
import numpy as np

U = cv2.UMat
random = np.random.RandomState(11)
SHAPE = (37, 141)  # odd, and more pixels than four groups of 1024 have items
PALETTES = {
    "zeros of both signs": [0.0, -0.0],
    "zero as the least": [0.0, -0.0] + [1.0] * 60,
    "NaN": [np.nan, np.nan, -1.5, 0.25, 3.0],
    "infinities": [np.inf, -np.inf] + [1.0] * 60,
    "sums that round": np.concatenate([random.uniform(-1, 1, 50), [1e7, -1e7]]),
}


def of(palette, dtype, shape=SHAPE):
    return random.choice(palette, shape).astype(dtype)


def reductions(image, mask):
    whole = U(np.ones(image.shape[:2], np.uint8)) if mask is None else U(mask)
    if image.ndim == 2:
        yield "minMaxLoc", cv2.minMaxLoc(U(image), None if mask is None else whole)
    yield "meanStdDev", cv2.meanStdDev(U(image), mask=whole)
    yield "greatest size", cv2.norm(U(image), cv2.NORM_INF, whole)
    yield "norm", cv2.norm(U(image), cv2.NORM_L1, whole)
    if mask is None:
        yield "sum", cv2.sumElems(U(image))
        yield "rows", cv2.reduce(U(image), 1, cv2.REDUCE_SUM, dtype=cv2.CV_32F)


def float_operations(image):
    yield "row maxima", cv2.reduce(U(image), 1, cv2.REDUCE_MAX)
    template = U(image[:17, :17].copy())
    yield (
        "matchTemplate",
        cv2.matchTemplate(U(image[:18, :18].copy()), template, cv2.TM_CCORR_NORMED),
    )
    # A few such pixels, in an image that still has corners.
    sparse = np.where(random.uniform(size=SHAPE) < 0.002, image, of([0, 1, 2], np.float32))
    yield "corners", cv2.goodFeaturesToTrack(U(sparse), 0, 0.5, 0)


def byte_operations(image):
    yield "Canny", cv2.Canny(U(image), 300, 300)
    if image.ndim == 2:
        yield "calcHist", cv2.calcHist([U(image)], [0], None, [256], [0, 256])
        yield "equalizeHist", cv2.equalizeHist(U(image))


def cases_that_depend_on_the_sharing():
    """Who takes which pixels decides which zero wins, and how counts above 2 ** 24 are rounded."""
    for trial in range(8):
        image = of(PALETTES["zero as the least"], np.float32)
        yield f"which zero {trial}", [("minMaxLoc", cv2.minMaxLoc(U(image)))]
    image = np.zeros((4096, 6144), np.uint8)
    image.flat[[0, 7000]] = 1
    counts = cv2.calcHist([U(image)], [0], None, [256], [0, 256])
    yield "a count that rounds", [("calcHist", counts)]


def all_cases():
    yield from cases_that_depend_on_the_sharing()
    half, nothing = of([0, 1], np.uint8), np.zeros(SHAPE, np.uint8)
    for name, palette in PALETTES.items():
        image = of(palette, np.float32)
        yield name, reductions(image, None)
        yield name + ", masked", reductions(image, half)
        yield name, float_operations(image)
    yield "all masked", reductions(of([1, 2], np.float32), nothing)
    yield "one pixel", reductions(of([-0.0], np.float32, (1, 1)), None)
    yield "three floats", reductions(of(PALETTES["sums that round"], np.float32, (9, 131, 3)), None)
    yield "ties of shorts", reductions(of([-32768, 5, 32767], np.int16), half)
    for shape in (SHAPE, (3, 5), (33, 35, 3)):
        yield f"bytes {shape}", byte_operations(of([0, 7, 90, 255], np.uint8, shape))


def as_bytes(result):
    """The sign of a zero counts. Which NaN a sum gives is the compiler's choice, and does not."""
    if isinstance(result, (tuple, list)):
        return b"".join(map(as_bytes, result))
    result = result.get() if isinstance(result, U) else result
    numbers = np.array([] if result is None else result, np.float64)
    return np.where(np.isnan(numbers), np.nan, numbers).tobytes()


cases = {"sharing": cases_that_depend_on_the_sharing, "all": all_cases}[sys.argv[1]]
digests = {
    f"{operation}: {name}": hashlib.sha1(as_bytes(result)).hexdigest()
    for name, results in cases()
    for operation, result in results
}
print(json.dumps(digests))
