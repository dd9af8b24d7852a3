"""A stream as a table of features, which the table learners, searches and bounds take like any other."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnc_hw.data import Dataset
from bnc_hw.data.groups import group_name, group_numbers
from bnc_hw.data.segments import Segments
from bnc_hw.data.splits import VALIDATION_SHARE, Indices, Split, Splitter
from bnc_hw.errors import InputError
from bnc_hw.model.windows import FeatureLayout
from bnc_hw.stages.front_end.learn.allowance import Allowance
from bnc_hw.stages.front_end.learn.front_end import learn_front_end

RESERVED_SHARE = 0.25  # for an operating point


@dataclass(frozen=True, eq=False)
class FixedSplitter(Splitter):
    """The features never saw the `unseen` and the `reserved` rows, so only those can judge a model.

    If none is unseen, `with_validation` learns a second front end, which leaves some out.
    """

    unseen: NDArray[np.bool_] = field(kw_only=True)
    reserved: NDArray[np.bool_] = field(kw_only=True)
    with_validation: Callable[[], tuple[FeatureLayout, Dataset, Splitter]] | None = field(
        kw_only=True, default=None
    )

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


def feature_rows(
    segments: Segments,
    *,
    seed: int,
    validation: bool,
    reserve: bool = False,
    allowance: Allowance | None = None,
) -> tuple[FeatureLayout, Dataset, Splitter]:
    """Learn a front end. With `validation`, some windows are kept from it, and the splitter names them.

    With `reserve`, others are kept from it likewise, to set an operating point on.
    """
    aside, seen = {}, asdict(segments.seen())
    if reserve:
        segments, aside["reserved"] = segments.required_split(RESERVED_SHARE, seed, "give more recordings")
    if validation:
        segments, aside["unseen"] = segments.required_split(VALIDATION_SHARE, seed, "give more recordings")
    learned = learn_front_end(segments, allowance or Allowance.within(segments.layout, None), seed)
    windows, wire = learned.windows, segments.layout

    codes, targets, groups = [learned.rows], [learned.targets], [learned.groups]
    for rows in map(Segments.windows, aside.values()):
        codes.append(windows.rows(rows.X))
        targets.append(wire.class_indices(rows.y))
        count = len(targets[-1])
        numbers = np.arange(count) if rows.groups is None else group_numbers(rows.groups, count)
        groups.append(groups[-1].max() + 1 + numbers)
    again = partial(feature_rows, segments, seed=seed, validation=True, allowance=allowance)
    part = np.repeat(["training", *aside], list(map(len, targets)))
    splitter = FixedSplitter(
        np.concatenate(targets),
        seed,
        np.concatenate(groups),
        segments.ordered,
        group_name(segments.group_values),
        seen=seen,
        unseen=part == "unseen",
        reserved=part == "reserved",
        with_validation=None if validation else again,
    )
    layout = FeatureLayout(windows.columns, wire.classes, wire.label, windows=windows)
    table = pd.DataFrame(np.concatenate(codes), columns=layout.names)
    return layout, Dataset(table, layout.labels(splitter.targets), wire.label), splitter
