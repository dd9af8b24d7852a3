"""The rows of `compile`: those to learn from, and those that only report."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits

from bnc_hw.data import Dataset, learn_layout
from bnc_hw.data.labelled import by_name, labelled_rows, reading_like, training_rows, warn_of_unread
from bnc_hw.data.leaks import for_training, safe_splitter
from bnc_hw.data.seen import apart_from
from bnc_hw.data.splits import Indices, Split, Splitter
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
    ordered: bool | None = None  # as the user gave it
    is_test_given: bool = False


def read(data: Any, test: Any, given: CompileOptions) -> CompileRows:
    warn_of_unread(given.reading, data, test)
    logger.info("Reading the data" if data is not None else "No DATA given: using scikit-learn's digits")
    source = _digits() if data is None else data
    rows = training_rows(source, given.columns, given.groups, **given.reading)
    # Formats come from every row, so that the rows set aside have codes for their labels and missing values.
    layout = learn_layout(rows.X, rows.y, label=rows.label, **given.columns)
    groups, targets = rows.groups, layout.class_indices(rows.y)
    splitter = safe_splitter(layout.codes(rows.X), targets, given.seed, groups, given.ordered)
    if splitter.groups is not None:
        rows = replace(rows, groups=pd.Series(splitter.groups, name=splitter.group_name))

    digest = hash_of(layout, rows)
    every_row = CompileRows(
        layout, rows, splitter, rows, origin_of(splitter), data_hash=digest, ordered=given.ordered
    )
    if test is not None:
        test_rows = labelled_rows(by_name(test, source), layout, **reading_like(given.reading, groups))
        tested = replace(
            every_row, test=test_rows, is_test_given=True, origin=origin_of_given(groups, test_rows)
        )
        return _learning_from(tested, apart_from(test_rows, rows, layout))
    split = splitter.test()  # which refuses groups that cannot be measured on, for folds too
    if splitter.n_groups is None or splitter.n_groups > MAX_GROUPS_FOR_FOLDS or splitter.ordered:
        return _divided(every_row, split)
    folded = replace(every_row, folds=lambda: (_divided(every_row, fold) for fold in splitter.folds(FOLDS)))
    return _learning_from(folded, np.arange(len(targets)))


def _divided(every_row: CompileRows, split: Split) -> CompileRows:
    kept, held_out = split
    return _learning_from(replace(every_row, test=every_row.training.take(held_out)), kept)


def _learning_from(rows: CompileRows, kept: Indices) -> CompileRows:
    training = rows.training if len(kept) == len(rows.splitter) else rows.training.take(kept)
    splitter = for_training(rows.splitter.take(kept), rows.layout.codes(training.X))
    return replace(rows, training=training, splitter=splitter)


def _digits() -> Dataset:
    digits = load_digits(as_frame=True)
    return Dataset(digits.data, digits.target.to_numpy(), "digit")
