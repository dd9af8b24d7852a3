"""The rows of `compile`: those to learn from, and those that only report."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
from sklearn.datasets import load_digits

from bnc_hw.data import Dataset, learn_layout
from bnc_hw.data.labelled import labelled_rows, training_rows, warn_of_unread
from bnc_hw.data.leaks import warn_of_leaks
from bnc_hw.data.splits import Split, Splitter
from bnc_hw.flow.options import CompileOptions
from bnc_hw.metrics.account import origin_of, origin_of_given
from bnc_hw.metrics.evaluation import hash_of
from bnc_hw.model import Layout

logger = logging.getLogger(__name__)

MAX_GROUPS_FOR_FOLDS = 100  # of more, a fifth is enough to measure on
FOLDS = 5


@dataclass(frozen=True)
class CompileRows:
    """`splitter` is that of `training`, and `origin` says in words where the `test` rows come from.

    With `folds`, the core learns from all rows and is simulated on them, and the folds give its accuracy.
    """

    layout: Layout
    training: Dataset
    splitter: Splitter
    test: Dataset
    origin: str
    folds: Callable[[], Iterator["CompileRows"]] | None = None
    data_hash: str | None = None  # of all the rows of DATA


def read(data: Any, test: Any, given: CompileOptions) -> CompileRows:
    warn_of_unread(given.reading, data, test)
    logger.info("Reading the data" if data is not None else "No DATA given: using scikit-learn's digits")
    source = _digits() if data is None else data
    rows = training_rows(source, layout=given.columns.get("layout"), **given.reading)
    # Formats come from every row, so that the rows set aside have codes for their labels and missing values.
    layout = learn_layout(rows.X, rows.y, label=rows.label, **given.columns)
    groups = rows.groups if given.groups is None else given.groups
    splitter = Splitter.of(layout.class_indices(rows.y), given.seed, groups, given.ordered)
    if splitter.groups is not None:
        rows = replace(rows, groups=pd.Series(splitter.groups, name=splitter.group_name))
    if data is not None:
        warn_of_leaks(rows, ordered=splitter.ordered, has_test=test is not None, reading=given.reading)

    digest = hash_of(layout, rows)
    every_row = CompileRows(layout, rows, splitter, rows, origin_of(splitter), data_hash=digest)
    if test is not None:
        test_rows = labelled_rows(test, layout, **given.reading)
        return replace(every_row, test=test_rows, origin=origin_of_given(groups, test_rows))
    split = splitter.test()  # which refuses groups that cannot be measured on, for folds too
    if splitter.n_groups is None or splitter.n_groups > MAX_GROUPS_FOR_FOLDS or splitter.ordered:
        return _divided(every_row, split)
    return replace(every_row, folds=lambda: (_divided(every_row, fold) for fold in splitter.folds(FOLDS)))


def _divided(every_row: CompileRows, split: Split) -> CompileRows:
    (kept, held_out), rows = split, every_row.training
    splitter = every_row.splitter.take(kept)
    return replace(every_row, training=rows.take(kept), splitter=splitter, test=rows.take(held_out))


def _digits() -> Dataset:
    digits = load_digits(as_frame=True)
    return Dataset(digits.data, digits.target.to_numpy(), "digit")
