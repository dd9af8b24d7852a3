"""More training rows from few: copies with noise, drawn anew as training goes.

Jitter moves each value by about as much as near rows of its class differ. A shift moves a whole row along its
columns, which suits images and spectra.
"""

import warnings
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby

import numpy as np
from numpy.typing import NDArray
from scipy import fft
from scipy.spatial.distance import cdist

from bnc_hw.errors import BncWarning
from bnc_hw.learn.rows import TrainingRows
from bnc_hw.model import CategoryColumn, Layout, Variable

NEIGHBOURS = 8
SWAP_SHARE = 0.3  # times the jitter: how often a category or a missing value takes the neighbour's
MIN_SHIFT_CORRELATION = 0.5
_MAX_COMPARED = 1000  # rows of one class; more are compared in groups
_MAX_DIFFERENCES = 10**9  # the groups of a large table are smaller still
_CORRELATED_ROWS = 1000

Integers = NDArray[np.integer]


class Augmentation:
    """`copies` noisy copies of each row, with their `targets`, and `weights` that add up to the row's."""

    def __init__(
        self, rows: TrainingRows, *, copies: int, jitter: float, shift: float, rng: np.random.Generator
    ) -> None:
        order = rng.permutation(len(rows))  # samples take rows at even steps, which an order could bias
        self._layout, self._codes = rows.layout, rows.codes.T.take(order, axis=1).T
        self._jitter, self._shift, self._rng = jitter, shift, rng
        self._bit_of = cache(lambda test: test.bit_of(rows.layout.columns[test.column]))
        self._lags = find_lags(self._codes) if shift else []
        if shift and not self._lags:
            message = "--shift is ignored: neighbouring columns are not alike, as those of an image would be"
            warnings.warn(message, BncWarning, stacklevel=2)
        self._copies = copies if jitter or self._lags else 1
        self.targets = np.tile(rows.targets[order], self._copies).astype(np.int32)
        weights = rows.weights[order] / rows.weights.mean() / self._copies
        self.weights = np.tile(weights, self._copies).astype(np.float32)
        if jitter:
            self._neighbours = _neighbours(_positions(rows.layout, self._codes), rows.targets[order], rng)
            # Each column reads these from a place of its own, which is far quicker than drawing its own.
            self._noise = np.float32(jitter) * rng.standard_normal(2 * len(self.targets), dtype=np.float32)
            self._swaps = rng.random(2 * len(self.targets)) < SWAP_SHARE * jitter

    def __len__(self) -> int:
        """The rows, without their copies."""
        return len(self._codes)

    def outcomes(self, tests: Sequence[Variable]) -> NDArray[np.uint64]:
        """`[test, word]`, with a bit for each row of new copies. The tests come in their columns' order."""
        outcomes = np.empty((len(tests), -(-len(self.targets) // 64)), dtype=np.uint64)
        padded = np.zeros(64 * outcomes.shape[1], dtype=bool)
        passed = padded[: len(self.targets)]
        for (test, codes), words in zip(self.new_copies(tests), outcomes, strict=True):
            # Either way is far quicker than `test.bin`.
            if len(test.thresholds) > 2 and (bit := self._bit_of(test)) is not None:
                np.not_equal(codes & (1 << bit), 0, out=passed)
            else:
                passed[:] = test.bins[0]  # the bins alternate, so each threshold flips the test
                for threshold in test.thresholds:
                    passed ^= codes >= threshold
            words[:] = np.packbits(padded, bitorder="little").view("<u8")
        return outcomes

    def new_copies(self, variables: Sequence[Variable]) -> Iterator[tuple[Variable, Integers]]:
        """Each variable, with its column's codes. The variables must come in the order of their columns."""
        rng, count = self._rng, len(self.targets)
        rows = np.arange(count) % len(self._codes)
        if self._jitter:
            partners = self._neighbours[rows, rng.integers(NEIGHBOURS, size=count)]
        if self._lags:
            lags = rng.choice(self._lags, count) * rng.choice([-1, 1], count)
            places = rows + len(self._codes) * lags * (rng.random(count) < self._shift)
        for index, of_column in groupby(variables, lambda variable: variable.column):
            if self._lags:
                codes = self._codes.T.take(places + index * len(self._codes), mode="wrap")
            else:
                codes = np.tile(self._codes[:, index], self._copies)
            if self._jitter:
                codes = self._jittered(index, codes, self._codes[:, index].take(partners))
            yield from ((variable, codes) for variable in of_column)

    def _jittered(self, index: int, codes: Integers, near: Integers) -> Integers:
        """Every value stays in the range that its column's values have."""
        column, start = self._layout.columns[index], self._rng.integers(len(codes))
        drawn = slice(start, start + len(codes))
        values = self._codes[:, index][_is_number(self._layout, index, self._codes[:, index])]
        if not len(values):
            return np.where(self._swaps[drawn], near, codes)
        moved = codes + np.rint(self._noise[drawn] * (near - codes))
        moved = moved.clip(values.min(), values.max()).astype(codes.dtype)
        if len(values) == len(self._codes):
            return moved
        are_numbers = np.maximum(codes, near) <= column.max_value_code
        return np.where(are_numbers, moved, np.where(self._swaps[drawn], near, codes))


def find_lags(codes: Integers) -> list[int]:
    """The distances at which columns are much alike: 1 in a spectrum, and also the width in an image."""
    centred = codes[:_CORRELATED_ROWS] - codes[:_CORRELATED_ROWS].mean(axis=0)
    columns = codes.shape[1]
    products = fft.irfft((np.abs(fft.rfft(centred, 2 * columns)) ** 2).sum(axis=0))[: columns // 2 + 2]
    is_alike = products > MIN_SHIFT_CORRELATION * products[0]
    peaks = [
        lag for lag in range(2, len(products) - 1) if products[lag - 1] < products[lag] >= products[lag + 1]
    ]
    return [lag for lag in (1, *sorted(peaks, key=lambda lag: -products[lag])[:1]) if is_alike[lag]]


def _is_number(layout: Layout, index: int, codes: Integers) -> NDArray[np.bool_]:
    column = layout.columns[index]
    return (codes <= column.max_value_code) & (not isinstance(column, CategoryColumn))


def _positions(layout: Layout, codes: Integers) -> NDArray[np.float32]:
    """Coordinates in which no column outweighs the others. Categories stand in order of frequency."""
    positions = np.empty(codes.shape, dtype=np.float32, order="F")
    for index, values in enumerate(codes.T):
        if (is_number := _is_number(layout, index, values)).any():
            values = np.where(is_number, values - values[is_number].mean(), 0)
        else:
            _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
            values = np.argsort(np.argsort(counts, kind="stable"))[places]
        # Between the deviation and the range: by the first alone, a nearly constant column would dominate.
        positions[:, index] = values / (np.sqrt(values.std() * np.ptp(values)) or 1)
    return positions


def _neighbours(positions: NDArray[np.float32], targets: Integers, rng: np.random.Generator) -> Integers:
    """For each row, near rows of its class. A class with too few rows repeats them."""
    neighbours = np.empty((len(targets), NEIGHBOURS), dtype=np.intp)
    max_compared = np.clip(_MAX_DIFFERENCES // positions.size, 4 * NEIGHBOURS, _MAX_COMPARED)
    for target in np.unique(targets):
        members = rng.permutation(np.flatnonzero(targets == target))
        for group in np.array_split(members, -(-len(members) // max_compared)):
            distances = cdist(positions[group], positions[group], "sqeuclidean")  # no BLAS, so no threads
            np.fill_diagonal(distances, np.inf)
            count = max(1, min(NEIGHBOURS, len(group) - 1))
            nearest = np.sort(np.argpartition(distances, count - 1, axis=1)[:, :count], axis=1)
            neighbours[group] = group[nearest[:, np.arange(NEIGHBOURS) % count]]
    return neighbours
