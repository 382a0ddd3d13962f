"""Compares minMaxLoc and normalize on UMats with the CPU's, on seeded random images."""

import cv2
import numpy as np

SHAPES = [(1, 1), (3, 5), (37, 41), (129, 255), (481, 643)]


def images():
    random = np.random.RandomState(7)
    for dtype in (np.uint8, np.int16, np.float32):
        for shape in SHAPES:
            # The narrow range makes ties, where the first position must win.
            for low, high in ((0, 250), (3, 6)):
                image = random.uniform(low, high, shape).astype(dtype)
                mask = (random.uniform(size=shape) < 0.4).astype(np.uint8)
                mask.flat[0] = 1
                yield image, None
                yield image, mask


cases = wrong = 0
for image, mask in images():
    on_gpu = cv2.minMaxLoc(cv2.UMat(image), None if mask is None else cv2.UMat(mask))
    cases += 1
    wrong += on_gpu != cv2.minMaxLoc(image, mask)
    if mask is None and image.dtype == np.uint8:
        stretched = cv2.normalize(cv2.UMat(image), None, 0, 255, cv2.NORM_MINMAX).get()
        expected = cv2.normalize(image, None, 0, 255, cv2.NORM_MINMAX)
        cases += 1
        # The two round halves differently, on any device.
        wrong += np.abs(stretched.astype(int) - expected).max() > 1
print(cases, "cases,", wrong, "wrong")
