"""The Adam optimizer (Kingma and Ba 2015), able to leave stretches of its parameters untouched."""

import math

import numpy as np
from numpy.typing import NDArray

from bnc_hw.jit import kernel

Floats = NDArray[np.float32]

_MEAN_SHARE = 0.1
_SQUARE_SHARE = 0.01
_TINY = 1e-14  # keeps the moments, and their changes, clear of subnormal numbers, which are slow
_NOISE = 1e-8  # a gradient below this is rounding error, and is not blown up to a full step


def cosine_decay(done: float) -> float:
    """The share of the learning rate that is left when this share of the steps is done."""
    return (1 + math.cos(math.pi * done)) / 2


class Adam:
    """Moves the contiguous array `values` in place."""

    def __init__(self, values: Floats) -> None:
        self._values = values.reshape(len(values), -1)
        self._mean = np.zeros_like(self._values)
        self._square = np.zeros_like(self._values)
        self._steps = np.zeros(len(values), dtype=np.int64)
        self._everything = np.array([[0, len(values)]])

    def step(
        self, gradient: NDArray[np.floating], rate: float, spans: NDArray[np.int64] | None = None
    ) -> None:
        """Step all rows, or those from each `spans[i, 0]` to `spans[i, 1]`, which have their own clock."""
        gradient = np.ascontiguousarray(gradient, dtype=np.float32).reshape(self._values.shape)
        spans = self._everything if spans is None else spans
        _step(self._values, gradient, self._mean, self._square, self._steps, spans, rate)


@kernel(error_model="numpy")
def _step(
    values: Floats,
    gradient: Floats,
    mean: Floats,
    square: Floats,
    steps: NDArray[np.int64],
    spans: NDArray[np.int64],
    rate: float,
) -> None:
    width = values.shape[1]
    value, slope, first, second = values.ravel(), gradient.ravel(), mean.ravel(), square.ravel()
    for span in range(len(spans)):
        start, stop = spans[span, 0], spans[span, 1]
        steps[start] += 1
        unbiased = math.sqrt(1 - (1 - _SQUARE_SHARE) ** steps[start]) / (
            1 - (1 - _MEAN_SHARE) ** steps[start]
        )
        stride = np.float32(rate * unbiased)
        for i in range(np.uint64(start * width), np.uint64(stop * width)):
            gradient_i = slope[i] + np.float32(_TINY)
            first[i] += np.float32(_MEAN_SHARE) * (gradient_i - first[i])
            second[i] += np.float32(_SQUARE_SHARE) * (gradient_i * gradient_i - second[i])
            value[i] -= stride * first[i] / (np.sqrt(second[i]) + np.float32(_NOISE))
