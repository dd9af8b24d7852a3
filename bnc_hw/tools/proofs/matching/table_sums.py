"""A sum of tables as a function of the sample, with an exact test of whether it is constant."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnc_hw.tools.proofs.matching.columns import MAX_CELLS, Axes
from bnc_hw.tools.proofs.results import ProofFailed
from bnc_hw.tools.time_limit import check_time

Point = tuple[tuple[int, int], ...]  # columns, each with one of its intervals. All others are in their first


class TableSum:
    def __init__(self, constant: int = 0, tables: Iterable[tuple[Axes, NDArray[Any]]] = ()) -> None:
        check_time()
        self.constant = constant
        self.tables: dict[Axes, NDArray[Any]] = {}
        for axes, values in tables:
            shape = [max(indices) + 1 for _, indices in axes]
            self.tables[axes] = np.broadcast_to(values, shape) + self.tables.get(axes, 0)

    def __sub__(self, other: "TableSum") -> "TableSum":
        negated = ((axes, -values) for axes, values in other.tables.items())
        return TableSum(self.constant - other.constant, [*self.tables.items(), *negated])

    @property
    def smallest(self) -> int:
        return self.constant + sum(int(values.min()) for values in self.tables.values())

    @property
    def largest(self) -> int:
        return self.constant + sum(int(values.max()) for values in self.tables.values())

    def at(self, point: Point) -> int:
        check_time()
        intervals = dict(point)
        return self.constant + sum(
            int(values[tuple(indices[intervals.get(column, 0)] for column, indices in axes)])
            for axes, values in self.tables.items()
        )

    def steps(self) -> dict[Point, int]:
        """The sum's mixed differences that are not zero. There are none exactly if it is constant.

        The sum is its value at the lowest sample, plus the steps of all points that a sample has reached in
        every column. That form is unique, however the sum is split into tables.
        """
        steps: Counter[Point] = Counter()
        for axes, values in self.tables.items():
            if values.min() == values.max():
                continue
            starts = [np.flatnonzero(np.diff(indices, prepend=-1)) for _, indices in axes]
            if math.prod(map(len, starts)) > MAX_CELLS:
                raise ProofFailed(
                    "a table differs from the model's, in form or in its entries", "matches_model"
                )
            differences = values[
                np.ix_(*(np.take(indices, own) for (_, indices), own in zip(axes, starts, strict=True)))
            ]
            for axis in range(len(axes)):
                differences = np.diff(differences, axis=axis, prepend=0)
            for index in np.argwhere(differences).tolist():
                places = zip(axes, starts, index, strict=True)
                point = tuple((column, int(own[at])) for (column, _), own, at in places if at)
                steps[point] += int(differences[tuple(index)])
        return {point: step for point, step in steps.items() if point and step}
