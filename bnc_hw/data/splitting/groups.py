"""Groups: rows that belong together, as those of one person or recording do."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnc_hw.errors import InputError

Indices = NDArray[np.intp]


def group_numbers(groups: Any, n_rows: int) -> Indices:
    """Each row's group, numbered from 0 in the order in which the groups first come."""
    if np.shape(groups) != (n_rows,):
        raise InputError(f"{n_rows:,} rows need one group each, not the shape {np.shape(groups)}")
    numbers = pd.factorize(pd.Series(groups))[0]
    if (numbers < 0).any():
        raise InputError(f"row {numbers.argmin() + 1} has no group. Give it one, or leave it out")
    return numbers


def group_name(groups: Any) -> str | None:
    """The name of the groups' column, which a pandas Series knows."""
    name = getattr(groups, "name", None)
    return name if isinstance(name, str) else None


class Groups:
    """Chooses whole groups to hold out: at random by `seed`, or with `ordered` the last ones.

    A group counts as one of its rarest class. So recordings of one class each are stratified, and people
    who each show every class are simply shuffled.
    """

    def __init__(self, groups: Any, targets: NDArray[np.integer], seed: int | None, ordered: bool) -> None:
        self._of_row = group_numbers(groups, len(targets))
        self._count = int(self._of_row.max()) + 1
        class_of_row = np.unique(targets, return_inverse=True)[1]
        pairs = np.unique(self._of_row * len(targets) + class_of_row)
        group, target = np.divmod(pairs, len(targets))
        self._classes_of = np.split(target, np.flatnonzero(np.diff(group)) + 1)
        self._groups_with = np.bincount(target)
        rarest = np.array([each[self._groups_with[each].argmin()] for each in self._classes_of])
        if ordered and len(pairs) > self._count:  # groups of mixed classes: simply the last ones
            rarest[:] = 0

        rng = np.random.default_rng(seed)
        order = np.arange(self._count)[::-1] if ordered else rng.permutation(self._count)
        self._by_class = order[np.argsort(rarest[order], kind="stable")]
        # Each class's groups are spread evenly over one queue, so that any stretch of it is stratified.
        sizes = np.unique(rarest, return_counts=True)[1]
        offsets = np.full(len(sizes), 0.5) if ordered else rng.random(len(sizes))
        places = [(np.arange(size) + offset) / size for size, offset in zip(sizes, offsets, strict=True)]
        self._queue = self._by_class[np.argsort(np.concatenate(places), kind="stable")]
        self._ordered = ordered

    def __len__(self) -> int:
        return self._count

    def held_out(self, share: float) -> NDArray[np.bool_]:
        """The rows of about `share` of the groups. A class's last group is never among them."""
        wanted, left = round(share * len(self)), self._groups_with.copy()
        chosen: list[int] = []
        for group in self._queue:
            if len(chosen) == wanted:
                break
            if (left[self._classes_of[group]] > 1).all():
                left[self._classes_of[group]] -= 1
                chosen.append(group)
        return np.isin(self._of_row, chosen)

    def fold_of_rows(self, n_folds: int) -> Indices:
        folds, places = np.empty(len(self), dtype=np.intp), np.arange(len(self))
        if self._ordered:
            folds[self._queue] = places * n_folds // len(self)
        else:
            folds[self._by_class] = places % n_folds
        return folds[self._of_row]
