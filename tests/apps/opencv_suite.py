"""Runs OpenCV operations on UMats, and saves each result and the kernels that it was refused.

Usage: opencv_suite.py RESULTS.npz [small]. It needs SIMBOARD_LOG, and runs on Python 3.7.
"""

import os
import sys

import cv2
import numpy as np

random = np.random.RandomState(3)
IS_SMALL = "small" in sys.argv[2:]
ROWS, COLUMNS = (24, 36) if IS_SMALL else (120, 168)  # multiples of small tiles, but not of 32


def smooth(channels=1):
    noise = random.randint(0, 256, (ROWS // 6, COLUMNS // 6, channels)).astype(np.uint8)
    return cv2.resize(noise, (COLUMNS, ROWS), interpolation=cv2.INTER_CUBIC)


def whole(image):
    """Without a mask, the bindings pass an empty one, and OpenCV leaves the GPU."""
    return cv2.UMat(np.ones(image.shape, np.uint8))


U = cv2.UMat
cv2.ocl.setUseOpenCL(False)
grey, other, colour = smooth(), smooth(), smooth(3)
real = random.uniform(-1, 1, (ROWS, COLUMNS)).astype(np.float32)
tall = random.uniform(-1, 1, (27, 131) if IS_SMALL else (301, 333)).astype(np.float32)
mask = (random.uniform(size=grey.shape) < 0.5).astype(np.uint8)
square = np.ones((3, 3), np.uint8)
turn = cv2.getRotationMatrix2D((60, 50), 20, 1)
cv2.ocl.setUseOpenCL(True)

OPERATIONS = {
    "minMaxLoc": lambda: cv2.minMaxLoc(U(real)),
    "minMaxLoc masked": lambda: cv2.minMaxLoc(U(grey), U(mask)),
    "normalize": lambda: cv2.normalize(U(grey), None, 0, 255, cv2.NORM_MINMAX),
    "sum": lambda: cv2.sumElems(U(tall)),
    "sum colour": lambda: cv2.sumElems(U(colour)),
    "countNonZero": lambda: cv2.countNonZero(U(mask)),
    "meanStdDev": lambda: cv2.meanStdDev(U(tall), mask=whole(tall)),
    "meanStdDev masked": lambda: cv2.meanStdDev(U(real), mask=U(mask)),
    "norm L2": lambda: cv2.norm(U(tall), cv2.NORM_L2, whole(tall)),
    "norm infinity": lambda: cv2.norm(U(real), cv2.NORM_INF),
    "norm of difference": lambda: cv2.norm(U(grey), U(other), cv2.NORM_L1, U(mask)),
    "reduce rows": lambda: cv2.reduce(U(tall), 1, cv2.REDUCE_SUM),
    "reduce columns": lambda: cv2.reduce(U(tall), 0, cv2.REDUCE_MAX),
    "calcHist": lambda: cv2.calcHist([U(grey)], [0], None, [256], [0, 256]),
    "equalizeHist": lambda: cv2.equalizeHist(U(grey)),
    "CLAHE": lambda: cv2.createCLAHE(2.0, (4, 4)).apply(U(grey)),
    "flip": lambda: cv2.flip(U(grey), 1),
    "transpose": lambda: cv2.transpose(U(grey)),
    "Canny": lambda: cv2.Canny(U(grey), 40, 120),
    "matchTemplate": lambda: cv2.matchTemplate(U(grey), U(grey[9:20, 9:20].copy()), cv2.TM_SQDIFF),
    "matchTemplate normed": lambda: cv2.matchTemplate(
        U(tall[:, :40].copy() if IS_SMALL else tall),
        U(tall[9:26, 9:26].copy()),
        cv2.TM_CCORR_NORMED,
    ),
    "GaussianBlur": lambda: cv2.GaussianBlur(U(grey), (7, 7), 1.5),
    "blur": lambda: cv2.blur(U(grey), (5, 5)),
    "medianBlur": lambda: cv2.medianBlur(U(grey), 3),
    "Sobel": lambda: cv2.Sobel(U(grey), cv2.CV_32F, 1, 0),
    "erode": lambda: cv2.erode(U(grey), square),
    "pyrDown": lambda: cv2.pyrDown(U(grey)),
    "pyrUp": lambda: cv2.pyrUp(U(grey)),
    "cornerHarris": lambda: cv2.cornerHarris(U(grey), 2, 3, 0.04),
    "goodFeaturesToTrack": lambda: cv2.goodFeaturesToTrack(U(grey), 20, 0.05, 5),
    "integral": lambda: cv2.integral(U(grey)),
    "threshold": lambda: cv2.threshold(U(grey), 100, 255, cv2.THRESH_BINARY),
    "cvtColor": lambda: cv2.cvtColor(U(colour), cv2.COLOR_BGR2GRAY),
    "resize": lambda: cv2.resize(U(grey), (99, 77)),
    "warpAffine": lambda: cv2.warpAffine(U(grey), turn, (COLUMNS, ROWS)),
}


def numbers(result):
    if isinstance(result, (tuple, list)):
        return np.concatenate([numbers(part) for part in result])
    return np.ravel(result.get() if isinstance(result, U) else result).astype(np.float64)


def main():
    results = {}
    with open(os.environ["SIMBOARD_LOG"], "w+") as log:
        for name, operation in OPERATIONS.items():
            try:
                results[name] = numbers(operation())
            except cv2.error:
                results[name] = np.array([])
            results[name + " log"] = np.array(log.read())
    np.savez(sys.argv[1], **results)


main()
