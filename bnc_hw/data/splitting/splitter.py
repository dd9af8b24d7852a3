"""The one place that splits rows: test rows, validation rows, samples and folds."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bnc_hw.data.splitting.groups import Groups, group_name, group_numbers
from bnc_hw.errors import BncWarning, InputError

TEST_SHARE = 0.2
VALIDATION_SHARE = 0.2
MAX_VALIDATION_ROWS = 10_000  # more would hardly sharpen a choice, and training has use for them
GROUPED_ROWS_FACTOR = 4
STRETCHES = 10  # few enough that most of their rows have no neighbour in training
ENOUGH_GROUPS = 20  # no limit on the rows to hold out cuts the groups to fewer

Indices = NDArray[np.intp]
Split = tuple[Indices, Indices]  # rising indices of the rows kept, and of the rows held out


@dataclass(frozen=True, eq=False)
class Splitter:
    """All that a split must know of some rows. By default it is stratified, and the seed decides it.

    With `groups`, no group is on both sides. With `ordered`, the last rows or groups are held out.
    It travels with its rows: whoever takes some of them takes the same of the splitter.
    """

    targets: NDArray[np.integer]  # each row's class index
    seed: int | None
    groups: NDArray[np.integer] | None = None  # each row's group
    ordered: bool = False
    group_name: str | None = None  # of the groups' column, for reports
    # The record of all the rows that training was given, even if only to choose on: see seen.py.
    seen: Mapping[str, Any] | None = field(default=None, kw_only=True)

    @classmethod
    def of(
        cls, targets: NDArray[np.integer], seed: int | None, groups: Any = None, ordered: bool = False
    ) -> "Splitter":
        """From a caller's `groups`: None, a name or number for each row, or a splitter to use as it is."""
        if isinstance(groups, Splitter):
            if len(groups) != len(targets):
                raise InputError(f"the splitter is for {len(groups):,} rows, not for {len(targets):,}")
            return groups
        numbers = None if groups is None else group_numbers(groups, len(targets))
        return cls(targets, seed, numbers, bool(ordered), group_name(groups))

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def n_groups(self) -> int | None:
        return None if self.groups is None else len(np.unique(self.groups))

    def take(self, rows: Indices) -> Self:
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, targets=self.targets[rows], groups=groups)

    def test(self) -> Split:
        """The rows to learn from, and those that only report."""
        split = self._a_group_at_least(TEST_SHARE)
        if self.groups is not None and not len(split[1]):
            raise InputError(
                f"{self._why_no_group}. Give more groups, or --test, or --drop the column and use --ordered"
            )
        return self._required(split, "give test rows with --test")

    def validation(self, remedy: str) -> Split:
        """The rows to train on, and those to choose on. `remedy` ends the error if there are too few."""
        split = self._a_group_at_least(VALIDATION_SHARE, MAX_VALIDATION_ROWS)
        if self.groups is not None and not len(split[1]):  # these rows only choose, so the next best will do
            message = f"for validation, {self._why_no_group}. The last rows are taken instead"
            warnings.warn(message, BncWarning, stacklevel=2)
            split = self._last(min(VALIDATION_SHARE, MAX_VALIDATION_ROWS / len(self)))
        return self._required(split, remedy)

    def spread_validation(self, remedy: str) -> Split:
        """For a model that is delivered without these rows, and so must not lack all of the latest ones.

        Of `ordered` rows, each class gives those nearest to some evenly spread places.
        """
        if self.ordered and self.groups is None:
            share = min(VALIDATION_SHARE, MAX_VALIDATION_ROWS / len(self))
            phases = (np.arange(len(self)) + 0.5) * STRETCHES / len(self) % 1
            nearest_first = np.lexsort((abs(phases - 0.5), self.targets))
            return self._required(self._stratified(share, nearest_first), remedy)
        return self.validation(remedy)

    def validation_folds(self, remedy: str, enough_rows: int) -> list[Split]:
        """The validation split, then other folds like it, until they hold out `enough_rows` or every row.

        The rows of a group are alike, so it takes more of them. Of `ordered` rows, only the last will do.
        """
        splits = [self.validation(remedy)]
        kept, classes = splits[0][0], len(np.unique(self.targets))
        enough_rows *= 1 if self.groups is None else GROUPED_ROWS_FACTOR
        for _, part in () if self.ordered else self.take(kept).folds(round(1 / VALIDATION_SHARE) - 1):
            if sum(len(held_out) for _, held_out in splits) >= enough_rows:
                break
            others = np.setdiff1d(np.arange(len(self)), kept[part])
            if len(part) and len(np.unique(self.targets[others])) == classes:
                splits.append((others, kept[part]))
        return splits

    def hold_out(self, share: float, *, max_rows: int | None = None) -> Split:
        """Hold out about `share` of the rows or groups. Every class keeps a row, so few may give none."""
        if not 0 <= share < 1:
            raise InputError(f"the share of rows to hold out must be at least 0 and below 1, not {share!r}")
        max_share = 1.0 if max_rows is None else max_rows / len(self)
        if self.groups is not None:
            groups = Groups(self.groups, self.targets, self.seed, self.ordered)
            return _split(groups.held_out(min(share, max(max_share, ENOUGH_GROUPS / len(groups)))))
        share = min(share, max_share)
        return self._last(share) if self.ordered else self._stratified(share, self._shuffled_by_class())

    def sample(self, max_rows: int) -> Indices:
        """About `max_rows` rows, or all if there are fewer. Nothing is judged on the rest."""
        return self._stratified(max(0, 1 - max_rows / len(self)), self._shuffled_by_class())[0]

    def folds(self, n_folds: int) -> Iterator[Split]:
        """Splits that together hold out every row once. Fewer groups than `n_folds` give one each."""
        fold_of_row, places = np.empty(len(self), dtype=np.intp), np.arange(len(self))
        if (n_groups := self.n_groups or 0) > 1:
            n_folds = min(n_folds, n_groups)
            fold_of_row = Groups(self.groups, self.targets, self.seed, self.ordered).fold_of_rows(n_folds)
        elif self.ordered or n_groups == 1:  # stretches of a lone group are the nearest thing to other groups
            latest_first = self._latest_first_by_class()
            _, starts, counts = np.unique(self.targets[latest_first], return_index=True, return_counts=True)
            ranks = places - np.repeat(starts, counts)
            fold_of_row[latest_first] = ranks * n_folds // np.repeat(counts, counts)
        else:
            fold_of_row[self._shuffled_by_class()] = places % n_folds
        return (_split(fold_of_row == fold) for fold in range(n_folds) if fold in fold_of_row)

    def _last(self, share: float) -> Split:
        """The last rows. If the rows are sorted by class, or a class would lose all, the last of each."""
        first = len(self) - round(share * len(self))
        n_classes, n_runs = len(np.unique(self.targets)), 1 + np.count_nonzero(np.diff(self.targets))
        if n_runs > n_classes == len(np.unique(self.targets[:first])):
            return _split(np.arange(len(self)) >= first)
        return self._stratified(share, self._latest_first_by_class())

    def _stratified(self, share: float, by_class: Indices) -> Split:
        """Hold out the rows of each class that come first in `by_class`."""
        _, starts, counts = np.unique(self.targets[by_class], return_index=True, return_counts=True)
        # Rounding the running total, not each class, lets many small classes still give their share.
        quotas = np.minimum(np.diff(np.rint(np.cumsum(counts) * share), prepend=0), counts - 1)
        held_out = np.arange(len(self)) < np.repeat(starts + quotas, counts)
        return np.sort(by_class[~held_out]), np.sort(by_class[held_out])

    def _shuffled_by_class(self) -> Indices:
        shuffled = np.random.default_rng(self.seed).permutation(len(self))
        return shuffled[np.argsort(self.targets[shuffled], kind="stable")]

    def _latest_first_by_class(self) -> Indices:
        return np.lexsort((-np.arange(len(self)), self.targets))

    def _a_group_at_least(self, share: float, max_rows: int | None = None) -> Split:
        return self.hold_out(0.5 if self.n_groups == 2 else share, max_rows=max_rows)

    def _required(self, split: Split, remedy: str) -> Split:
        if not len(split[1]):
            raise InputError(f"{len(self)} rows are too few to set any aside: {remedy}")
        return split

    @property
    def _why_no_group(self) -> str:
        count = self.n_groups
        reason = "there is only one" if count == 1 else f"each of the {count:,} is the only one of some class"
        return f"no group can be set aside, as {reason}"


@dataclass(frozen=True, eq=False)
class FixedSplitter(Splitter):
    """The features never saw the `unseen` and the `reserved` rows, so only those can judge a model."""

    unseen: NDArray[np.bool_] = field(kw_only=True)
    reserved: NDArray[np.bool_] = field(kw_only=True)

    def take(self, rows: Indices) -> Self:
        return replace(super().take(rows), unseen=self.unseen[rows], reserved=self.reserved[rows])

    def hold_out(self, share: float, *, max_rows: int | None = None) -> Split:
        """The first split of all takes the reserved rows away, if there are any."""
        held_out = (self.reserved if self.reserved.any() else self.unseen) & (share > 0)
        return np.flatnonzero(~held_out), np.flatnonzero(held_out)

    def validation(self, remedy: str) -> Split:
        if not self.unseen.any():
            raise InputError(f"the features were learned from every window, so none can validate: {remedy}")
        return self.hold_out(VALIDATION_SHARE)

    def validation_folds(self, remedy: str, enough_rows: int) -> list[Split]:
        return [self.validation(remedy)]

    def folds(self, n_folds: int) -> Iterator[Split]:
        """Without unseen rows, the folds still keep a window and its copies together."""
        return iter([self.hold_out(VALIDATION_SHARE)]) if self.unseen.any() else super().folds(n_folds)


def _split(held_out: NDArray[np.bool_]) -> Split:
    return np.flatnonzero(~held_out), np.flatnonzero(held_out)


def split_rows(targets: ArrayLike, share: float, seed: int | None) -> Split:
    """`Splitter.hold_out`, for a script that has only the labels."""
    return Splitter(np.asarray(targets), seed).hold_out(share)
