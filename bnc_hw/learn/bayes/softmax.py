"""Keeping stacked tables normalized over the child's bins, and the gradient of doing so.

`spans[i]` holds a table's first row, the row after its last, and the number of its child's bins: so many
consecutive rows make one distribution for each class. Arrays are padded as in `kernels`.
"""

import numba
import numpy as np
from numpy.typing import NDArray

from bnc_hw.jit import kernel
from bnc_hw.learn.bayes.kernels import VECTOR_SIZE, Floats, add_product_vectors, add_vectors, multiply_vectors


@kernel(error_model="numpy")
def normalize(logs: Floats, probabilities: Floats, spans: NDArray[np.int64], n_classes: int) -> None:
    """Replace nearly normalized `logs` by their log-softmax, and set `probabilities` to match."""
    width = logs.shape[1]
    is_class = np.zeros(width, np.float32)
    most = 0
    for column in range(n_classes):
        is_class[column] = 1
    for span in range(len(spans)):
        most = max(most, (spans[span, 1] - spans[span, 0]) // spans[span, 2])
    factors, offsets = np.empty(most * width, np.float32), np.empty(most * width, np.float32)
    for span in range(len(spans)):
        start, stop, bins = spans[span, 0], spans[span, 1], spans[span, 2]
        distributions = (stop - start) // bins
        _exponentiate(logs, probabilities, start * width, stop * width)
        for i in range(distributions):
            _sum_rows(probabilities, start + i * bins, bins, factors, i * width)
        for cell in range(np.uint64(distributions * width)):
            factors[cell] = np.float32(1) / factors[cell]
            offsets[cell] = _log_near_one(factors[cell])
        for i in range(distributions):
            for column in range(0, width, VECTOR_SIZE):
                multiply_vectors(offsets, i * width + column, is_class, column)
                for row in range(start + i * bins, start + (i + 1) * bins):
                    add_vectors(logs, row * width + column, offsets, i * width + column)
                    multiply_vectors(probabilities, row * width + column, factors, i * width + column)


@kernel()
def backpropagate(gradient: Floats, probabilities: Floats, spans: NDArray[np.int64]) -> None:
    """Take a gradient by the normalized logs back through the log-softmax, in place."""
    width = gradient.shape[1]
    totals = np.empty(width, np.float32)
    for span in range(len(spans)):
        start, stop, bins = spans[span, 0], spans[span, 1], spans[span, 2]
        for first in range(start, stop, bins):
            _sum_rows(gradient, first, bins, totals, 0)
            for column in range(width):
                totals[column] = -totals[column]
            for column in range(0, width, VECTOR_SIZE):
                for row in range(first, first + bins):
                    at = row * width + column
                    add_product_vectors(gradient, at, probabilities, at, totals, column)


@numba.njit(inline="always")
def _sum_rows(values: Floats, first: int, n_rows: int, totals: Floats, at: int) -> None:
    width = values.shape[1]
    for column in range(np.uint64(at), np.uint64(at + width)):
        totals[column] = 0
    for row in range(first, first + n_rows):
        for column in range(0, width, VECTOR_SIZE):
            add_vectors(totals, at + column, values, row * width + column)


@numba.njit(inline="always")
def _log_near_one(x: np.float32) -> np.float32:
    """log(x) as 4 atanh(z) by its series, good to five digits from 1/4 to 4: `np.log` would not vectorize."""
    root, one = np.sqrt(x), np.float32(1)
    z = (root - one) / (root + one)
    series = np.float32(0)
    for order in range(9, 0, -2):
        series = series * z * z + np.float32(4 / order)
    return series * z


@numba.njit(inline="always")
def _exponentiate(logs: Floats, results: Floats, start: int, stop: int) -> None:
    """exp(x) as exp(x / 32) ** 32 by a Taylor series, good to five digits: `np.exp` would not vectorize."""
    source, target, one = logs.ravel(), results.ravel(), np.float32(1)
    for i in range(np.uint64(start), np.uint64(stop)):
        x = max(source[i], np.float32(-30)) * np.float32(1 / 32)
        power = one
        for order in range(7, 0, -1):
            power = one + power * (x * np.float32(1 / order))
        for _ in range(5):
            power *= power
        target[i] = power
