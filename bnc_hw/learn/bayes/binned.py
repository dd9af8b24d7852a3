"""Labelled rows as counting and descent take them: binned and weighted."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from bnc_hw.data.splitting.splitter import Indices, Splitter
from bnc_hw.model import Encoding


@dataclass(frozen=True, eq=False)
class Rows:
    """`bins` is `(rows, variables)`, `targets` holds class indices, and a weight of 1 is one observation."""

    encoding: Encoding
    bins: NDArray[np.unsignedinteger]
    targets: NDArray[np.integer]
    weights: NDArray[np.float64]
    splitter: Splitter

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def n_classes(self) -> int:
        return len(self.encoding.layout.classes)

    @property
    def features(self) -> list[int]:
        """The variables that can tell classes apart. A constant column needs no table."""
        return [
            index
            for index, variable in enumerate(self.encoding.variables)
            if variable.size - (variable.neutral_bin is not None) > 1
        ]

    def take(self, indices: Indices) -> Self:
        bins = np.asfortranarray(self.bins[indices])
        targets, weights, splitter = self.targets[indices], self.weights[indices], self.splitter.take(indices)
        return replace(self, bins=bins, targets=targets, weights=weights, splitter=splitter)

    def folds(self, n_folds: int) -> Iterator[tuple[Self, Self]]:
        """For each fold, the rows kept and the rows held out."""
        return ((self.take(kept), self.take(held_out)) for kept, held_out in self.splitter.folds(n_folds))
