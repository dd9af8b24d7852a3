"""Made-up images whose class is the direction of a short stroke, which may lie anywhere."""

import numpy as np

CLASSES = np.array(["across", "down", "slant"])
SMALL = {"tables": 2, "table_inputs": 5, "bits": 3, "patch": 3}


def strokes(count, seed=0, *, size=(8, 10), noise=60):
    rng = np.random.default_rng(seed)
    targets = rng.permutation(count) % 3
    images = rng.integers(noise, size=(count, *size))
    y, x = (rng.integers(2, side - 4, count) for side in size)
    for step in range(3):
        images[np.arange(count), y + step * (targets > 0), x + step * (targets != 1)] = 200
    return images.astype(np.uint8), CLASSES[targets]
