"""The rows of a sweep: those to learn from and choose on, and those that only report."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bnc_hw.data import Dataset, learn_layout
from bnc_hw.data.groups import group_name, group_numbers
from bnc_hw.data.labelled import by_name, labelled_rows
from bnc_hw.data.leaks import for_training, safe_splitter
from bnc_hw.data.named_groups import without_named_group
from bnc_hw.data.seen import apart_from
from bnc_hw.data.segments import Segments
from bnc_hw.data.splits import TEST_SHARE, Split, Splitter
from bnc_hw.errors import InputError
from bnc_hw.learn import inputs
from bnc_hw.learn.rows import NO_VALIDATION_ROWS, TrainingRows
from bnc_hw.metrics.account import origin_of, origin_of_given
from bnc_hw.metrics.evaluation import data_hash
from bnc_hw.model import Layout
from bnc_hw.model.layout import digest
from bnc_hw.model.recordings import Recordings
from bnc_hw.model.windows import FeatureLayout
from bnc_hw.operating_point import Guarantee, OperatingPoint
from bnc_hw.stages.front_end.learn.allowance import Allowance
from bnc_hw.stages.front_end.learn.rows import feature_rows


@dataclass(frozen=True, eq=False)
class Rows:
    """Raw rows and their labels, and the same as wire codes and class indices.

    A stream's test rows are `Recordings`, for the core, and their codes are the windows' features.
    """

    X: Any
    y: NDArray[Any]
    layout: Layout
    groups: NDArray[np.integer] | None = None

    @cached_property
    def codes(self) -> NDArray[np.integer]:
        if isinstance(self.layout, FeatureLayout) and isinstance(self.X, Recordings):
            return self.layout.windows.rows(self.X)
        return self.layout.codes(self.X)

    @cached_property
    def targets(self) -> NDArray[np.int64]:
        return self.layout.class_indices(self.y)

    @cached_property
    def digest(self) -> str:
        """Equal for rows that no model can tell apart, whatever file they came from."""
        parts = (values for values in (self.codes, self.targets, self.groups) if values is not None)
        arrays = [hashlib.sha256(values.tobytes()).hexdigest() for values in parts]
        if isinstance(self.layout, FeatureLayout):
            windows = self.layout.windows
            arrays.append(digest([windows.to_json(), repr(windows.framing), repr(windows.channels)]))
        return digest([self.layout.to_json(), *arrays])

    def take(self, rows: NDArray[np.intp]) -> "Rows":
        groups = None if self.groups is None else self.groups[rows]
        return Rows(getattr(self.X, "iloc", self.X)[rows], self.y[rows], self.layout, groups)


@dataclass(frozen=True, eq=False)
class Problem:
    """All that a worker is sent of the data. `splitter` sets validation rows aside from `rows`."""

    rows: Rows
    test: Rows
    splitter: Splitter
    seed: int
    class_weight: Any = None
    guarantee: Guarantee | None = None  # with rows of its own
    origin: str = ""  # of the test rows, in words

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any,
        test: tuple[Any, ...] | None,
        columns: Mapping[str, Any],
        seed: int,
        *,
        groups: Any = None,
        ordered: bool | None = None,
        keep: Any = (),
        class_weight: Any = None,
    ) -> Self:
        label = y.name if isinstance(getattr(y, "name", None), str) else None
        X, y = _checked(X, y)
        test = by_name(test, (X, y))
        if columns.get("layout") is None:
            screened = Dataset(X, y, label).screened(keep=keep, categorical=columns.get("categorical", ()))
            X, y = screened.X, screened.y
        X, groups = without_named_group(X, y, groups, {**columns, "keep": keep})
        # Formats come from every row, so that the rows set aside have codes for labels and missing values.
        layout = learn_layout(X, y, label=label, **columns)
        splitter = safe_splitter(layout.codes(X), layout.class_indices(y), seed, groups, ordered)
        rows = Rows(X, y, layout, splitter.groups)
        if test is None:
            kept, held_out = splitter.test()
            tested, origin = rows.take(held_out), origin_of(splitter)
        else:
            given = _given_test(test, group_name(groups))
            numbers = None if given.groups is None else group_numbers(given.groups, len(given.X))
            tested, origin = (
                Rows(given.X, np.asarray(given.y), layout, numbers),
                origin_of_given(groups, given),
            )
            kept = apart_from(given, Dataset(X, y, label), layout)
        rows = rows if len(kept) == len(y) else rows.take(kept)
        return cls(
            rows, tested, for_training(splitter.take(kept), rows.codes), seed, class_weight, origin=origin
        )

    @classmethod
    def of_stream(
        cls,
        segments: Segments,
        test: Any,
        seed: int,
        *,
        max_brams: int | None,
        class_weight: Any,
        reserve: bool,
    ) -> Self:
        """All points share one front end, which never sees the validation windows."""
        if test is None:
            segments, held_out = segments.required_split(TEST_SHARE, seed, "give test rows with --test")
            tested, origin = held_out.windows(), "set aside before training"
        else:
            tested = labelled_rows(test[:2], segments.layout)
            tested = replace(tested, groups=test[2]) if len(test) == 3 else tested
            segments.refuse_as_test(tested)
            origin = origin_of_given(segments.group_values, tested)
        layout, table, splitter = feature_rows(
            segments,
            seed=seed,
            validation=True,
            reserve=reserve,
            allowance=Allowance.within(segments.layout, max_brams),
        )
        assert table.y is not None and tested.y is not None
        rows = Rows(table.X, table.y, layout, splitter.groups)
        groups = None if tested.groups is None else group_numbers(tested.groups, len(tested.y))
        return cls(
            rows, Rows(tested.X, tested.y, layout, groups), splitter, seed, class_weight, origin=origin
        )

    def reserve(self, point: OperatingPoint) -> Self:
        """With rows set aside for an operating point, and the others weighted for it."""
        guarantee, kept = Guarantee.reserve(point, self.layout, self.rows.codes, self.splitter)
        rows, splitter = self.rows.take(kept), self.splitter.take(kept)
        class_weight = self.class_weight or guarantee.class_weight(self.layout, rows.targets)
        return replace(self, rows=rows, splitter=splitter, class_weight=class_weight, guarantee=guarantee)

    @property
    def layout(self) -> Layout:
        return self.rows.layout

    @property
    def training(self) -> TrainingRows:
        rows = self.rows
        return TrainingRows(
            self.layout, rows.codes, rows.targets, np.ones(len(rows.y)), self.splitter, self.seed
        ).weighted(self.class_weight)

    @cached_property
    def settings(self) -> dict[str, Any]:
        """What a model depends on beside the rows and its own options."""
        given: dict[str, Any] = {"ordered": self.splitter.ordered, "class_weight": self.training.class_weight}
        if self.guarantee:
            hashes = [data_hash(rows.codes, rows.targets) for rows in self.guarantee.unseen.values()]
            given["operating_point"] = self.guarantee.point.keywords | {"data_hash": digest(hashes)}
        return {"seed": self.seed} | {name: value for name, value in given.items() if value}

    @property
    def split(self) -> Split:
        """Which of `rows` every model learns from, and which validate it."""
        return self.splitter.validation(NO_VALIDATION_ROWS)


def _given_test(test: Any, group: str | None) -> Dataset:
    """Without groups of their own, the rows may have the column that gave training its groups."""
    if not isinstance(test, tuple | list) or len(test) not in (2, 3):
        raise InputError("test must be a pair: the rows, and their labels. Their groups may follow")
    X, y = _checked(*test[:2])
    if len(test) == 3:
        return Dataset(X, y, None, groups=test[2])
    return Dataset(X, y, None, groups=X[group] if group in getattr(X, "columns", ()) else None)


def _checked(X: Any, y: Any) -> tuple[Any, NDArray[Any]]:
    table = inputs.as_table(X)
    return table, inputs.as_labels(y, table)
