"""Stretches an image's contrast on the GPU, as the Coral's user did."""

import cv2
import numpy as np

image = np.random.default_rng(1).integers(40, 200, (480, 640), dtype=np.uint8)
on_gpu = cv2.normalize(cv2.UMat(image), None, 0, 255, cv2.NORM_MINMAX).get()
on_cpu = cv2.normalize(image, None, 0, 255, cv2.NORM_MINMAX)
print("the result equals the CPU's:", np.array_equal(on_gpu, on_cpu))
