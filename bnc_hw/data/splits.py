"""The one place that splits rows: test rows, validation rows, samples and folds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bnc_hw.errors import InputError

TEST_SHARE = 0.2
VALIDATION_SHARE = 0.2
MAX_VALIDATION_ROWS = 10_000  # more would hardly sharpen a choice, and training has use for them

Indices = NDArray[np.intp]
Split = tuple[Indices, Indices]  # rising indices of the rows kept, and of the rows held out


@dataclass(frozen=True, eq=False)
class Splitter:
    """All that a split must know of some rows. Every split is stratified, and the seed decides it.

    It travels with its rows: whoever takes some of them takes the same of the splitter.
    """

    targets: NDArray[np.integer]  # each row's class index
    seed: int | None

    def __len__(self) -> int:
        return len(self.targets)

    def take(self, rows: Indices) -> Self:
        return replace(self, targets=self.targets[rows])

    def test(self) -> Split:
        """The rows to learn from, and those that only report."""
        return self._required(self.hold_out(TEST_SHARE), "give test rows with --test")

    def validation(self, remedy: str) -> Split:
        """The rows to train on, and those to choose on. `remedy` ends the error if there are too few."""
        return self._required(self.hold_out(VALIDATION_SHARE, max_rows=MAX_VALIDATION_ROWS), remedy)

    def hold_out(self, share: float, *, max_rows: int | None = None) -> Split:
        """Hold out about `share` of each class. Every class keeps a row, so a tiny table may give none."""
        if not 0 <= share < 1:
            raise InputError(f"the share of rows to hold out must be at least 0 and below 1, not {share!r}")
        return self._stratified(share if max_rows is None else min(share, max_rows / len(self)))

    def sample(self, max_rows: int) -> Indices:
        """About `max_rows` rows, or all if there are fewer. Nothing is judged on the rest."""
        return self._stratified(max(0, 1 - max_rows / len(self)))[0]

    def folds(self, n_folds: int) -> Iterator[Split]:
        """Splits that together hold out every row once."""
        by_class = self._shuffled_by_class()
        for fold in range(n_folds):
            held_out = np.zeros(len(self), dtype=bool)
            held_out[by_class[fold::n_folds]] = True
            yield np.flatnonzero(~held_out), np.flatnonzero(held_out)

    def _stratified(self, share: float) -> Split:
        by_class = self._shuffled_by_class()
        _, starts, counts = np.unique(self.targets[by_class], return_index=True, return_counts=True)
        # Rounding the running total, not each class, lets many small classes still give their share.
        quotas = np.minimum(np.diff(np.rint(np.cumsum(counts) * share), prepend=0), counts - 1)
        held_out = np.arange(len(self)) < np.repeat(starts + quotas, counts)
        return np.sort(by_class[~held_out]), np.sort(by_class[held_out])

    def _shuffled_by_class(self) -> Indices:
        shuffled = np.random.default_rng(self.seed).permutation(len(self))
        return shuffled[np.argsort(self.targets[shuffled], kind="stable")]

    def _required(self, split: Split, remedy: str) -> Split:
        if not len(split[1]):
            raise InputError(f"{len(self)} rows are too few to set any aside: {remedy}")
        return split


def split_rows(targets: ArrayLike, share: float, seed: int | None) -> Split:
    """`Splitter.hold_out`, for a script that has only the labels."""
    return Splitter(np.asarray(targets), seed).hold_out(share)
