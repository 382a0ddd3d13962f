"""Four operations of tinygrad's, with a digest of the exact bytes of each result."""

import hashlib
import math
import random

from tinygrad import Tensor

random.seed(0)


def noise(*shape):
    return Tensor([random.random() for _ in range(math.prod(shape))]).reshape(shape).realize()


RESULTS = {
    "matmul": noise(64, 64) @ noise(64, 64),
    "sum": noise(4096).sum(),
    "softmax": noise(32, 256).softmax(),
    "convolution": noise(2, 4, 34, 34).conv2d(noise(8, 4, 3, 3)),
}
for name, result in RESULTS.items():
    print(name, hashlib.sha256(result.data()).hexdigest())
