"""Rows that a model owes nothing to, and the limits that they put on its share of errors."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bnc_hw.metrics.limits import upper_limit
from bnc_hw.model import QuantizedNetwork

MAX_CURVE_POINTS = 40


def rows_needed(allowed: float, risk: float) -> int:
    """The fewest independent rows that show a share of errors to be at most `allowed`, if none is one."""
    return math.ceil(math.log(risk) / math.log1p(-allowed))


@dataclass(frozen=True, eq=False)
class Sample:
    """The codes that a model's variables read, and class indices. With `groups`, limits are over those."""

    codes: NDArray[np.integer]
    targets: NDArray[np.integer]
    groups: NDArray[np.integer] | None = None

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def n_groups(self) -> int | None:
        return None if self.groups is None else len(np.unique(self.groups))

    def take(self, rows: NDArray[Any]) -> Self:
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, codes=self.codes[rows], targets=self.targets[rows], groups=groups)

    def sums(self, model: QuantizedNetwork) -> NDArray[np.int64]:
        return model.sums_of_bins(model.encoding.bins_of_codes(self.codes))

    def limit(self, errors: NDArray[np.bool_], risk: float, *, among: Any = slice(None)) -> float:
        """The most that the share of errors is on new rows. It is too low with a chance of `risk`."""
        return upper_limit(errors[among], None if self.groups is None else self.groups[among], risk=risk)

    def least_limit(self, risk: float) -> float:
        """The limit if there were no error at all."""
        return self.limit(np.zeros(len(self), dtype=bool), risk)


@dataclass(frozen=True)
class Outcome:
    """What a threshold gives: `errors` and their `limit`, and the share that is to be highest, its `gain`."""

    threshold: float
    errors: float
    limit: float
    gain: float | None
