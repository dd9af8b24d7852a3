"""The one way from files or arrays to `TrainingRows`, for every command and for the estimator.

    read and screen -> layout -> test rows -> (a stream: choose its path, learn its stages) -> class weights

Tables and images are loaded here, and streams in `stream_loading`.
"""

import logging
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits

from bnc_hw.data import Dataset, learn_layout
from bnc_hw.data.files.folders import own_split
from bnc_hw.data.normal_rows import are_all_normal, with_normal_labels
from bnc_hw.data.reading.labelled import (
    by_name,
    in_columns_of,
    rows_in_memory,
    training_rows,
    warn_of_unread,
)
from bnc_hw.data.reading.training_images import training_images
from bnc_hw.data.splitting.leaks import safe_splitter
from bnc_hw.data.splitting.seen import SeenRows, apart_from
from bnc_hw.learn import inputs
from bnc_hw.learn.density import STREAM_TABLES
from bnc_hw.learn.image_structure import with_best_structure
from bnc_hw.learn.row_options import Request, RowOptions, SetAside
from bnc_hw.learn.rows import TestSplit, TrainingRows
from bnc_hw.learn.stream_loading import load_events, load_stream
from bnc_hw.learn.streams.choice import Bounds
from bnc_hw.metrics.account import origin_of
from bnc_hw.metrics.evaluation import data_hash
from bnc_hw.model import Layout, QuantizedNetwork
from bnc_hw.model.images import ImageFraming
from bnc_hw.model.recordings import Framing
from bnc_hw.stages.front_end.learn.size_limits import FrontEndLimits

logger = logging.getLogger(__name__)

MAX_GROUPS_FOR_FOLDS = 100  # of more, a fifth is enough to measure on


def load_rows(
    data: Any,
    options: RowOptions | None = None,
    *,
    test: Any = None,
    set_aside: SetAside = None,
    sample_weight: Any = None,
    validates: bool = False,
    reserves: bool = False,
    front_end_limits: Callable[[Layout], FrontEndLimits] | None = None,
    fits: Callable[[QuantizedNetwork], bool] | None = None,
    check_layout: Callable[[Layout], object] | None = None,
) -> TrainingRows:
    """The rows to learn from, with those that only report.

    Args:
        data: Files, a `Dataset` or a pair `(X, y)`. None is scikit-learn's digits.
        test: Rows to report on, given like `data`, or as `(X, y, groups)`. By default `data`'s test folder.
        set_aside: Whether rows are kept from training, to report on: those that `test` has too, or without
            `test` some of `data`. "test or folds" keeps all of a table with few groups, to cross-validate.
        validates: Whether the caller will choose on validation rows. A front end must not learn from them.
        reserves: The same for the rows that set an operating point or show an accuracy.
        front_end_limits: How large a front end may be. By default, only the sensor's rate limits it.
        fits: Whether a model's core is within the budget. A stream takes no path whose least core is not.
        check_layout: It may refuse the layout of a stream, before anything is learned.
    """
    options = options or RowOptions()
    if test is None:
        data, test = own_split(data)
    warn_of_unread(options.reading, data, test)
    if "normal" in options.reading:
        data = with_normal_labels(data, options.reading["normal"], options.reading.get("keep", ()))
    bounds = Bounds(front_end_limits or FrontEndLimits.within, fits)
    seed = inputs.as_seed(options.seed)
    request = Request(
        options, seed, test, set_aside, sample_weight, validates, reserves, bounds, check_layout
    )
    loaders = {Framing: load_stream, ImageFraming: _load_images}
    load = load_events if options.events else loaders.get(type(options.framing), _load_table)
    rows = load(data, request).weighted(options.class_weight)
    if are_all_normal(rows.layout, rows.targets):
        sizes = {"tables": STREAM_TABLES} if rows.layout.made_by else {}
        return replace(rows, training={"structure": "density"}, sizes=sizes)
    return rows


def _load_table(data: Any, request: Request) -> TrainingRows:
    options = request.options
    logger.info("Reading the data" if data is not None else "No DATA given: using scikit-learn's digits")
    data = _digits() if data is None else in_columns_of(options.columns.get("layout"), data)
    return _with_test(*_table_rows(data, request), replace(request, test=by_name(request.test, data)))


def _load_images(data: Any, request: Request) -> TrainingRows:
    options, weights = request.options, None
    assert isinstance(options.framing, ImageFraming)
    logger.info("Reading the images" if data is not None else "No DATA given: using scikit-learn's digits")
    data = _digits() if data is None else data
    table, layout = training_images(data, options.framing, options.columns, options.groups, options.reading)
    if request.sample_weight is not None:
        weights = inputs.as_weights(request.sample_weight, len(table.X))
        table, weights = table.take(np.flatnonzero(weights)), weights[weights > 0]
    rows = _with_test(_split_rows(table, layout, weights, request), table.groups, request)
    is_open = options.open_structure and not (request.validates or options.guarded)  # a search chooses
    return with_best_structure(rows) if is_open else rows


def _with_test(rows: TrainingRows, groups: Any, request: Request) -> TrainingRows:
    """With the test rows, and without those if they are set aside. `groups` are as the data names them."""
    options = request.options
    if request.test is None and request.set_aside is None:
        return _remembered(rows)

    layout, splitter, digest = rows.layout, rows.splitter, data_hash(rows.codes, rows.targets)
    if request.test is not None:
        test = request.given_test(request.test, layout, groups, digest)
        kept = apart_from(test.rows, rows.dataset, layout) if request.set_aside else np.arange(len(rows))
    else:
        kept, held_out = splitter.test()  # which refuses groups that cannot be measured on, for folds too
        has_few_groups = splitter.n_groups is not None and splitter.n_groups <= MAX_GROUPS_FOR_FOLDS
        in_folds = request.set_aside == "test or folds" and has_few_groups and not splitter.ordered
        if in_folds:
            kept = held_out = np.arange(len(rows))
        tested = rows.dataset if in_folds else rows.dataset.take(held_out)
        test = TestSplit(tested, origin_of(splitter), digest, options.ordered, in_folds=in_folds)
    return replace(_remembered(rows if len(kept) == len(rows) else rows.take(kept)), test=test)


def _table_rows(data: Any, request: Request) -> tuple[TrainingRows, Any]:
    """Every row that has a weight, and the groups as the data names them."""
    options, groups, weights = request.options, request.options.groups, None
    if request.sample_weight is not None:
        data = rows_in_memory(data, groups)
        weights = inputs.as_weights(request.sample_weight, len(data.X))
        data, groups, weights = data.take(np.flatnonzero(weights)), None, weights[weights > 0]
    table = training_rows(data, options.columns, groups, **options.reading)
    # Formats come from every row, so that the rows set aside have codes for their labels and missing values.
    layout = learn_layout(table.X, table.y, label=table.label, **options.columns)
    return _split_rows(table, layout, weights, request), table.groups


def _split_rows(table: Dataset, layout: Layout, weights: Any, request: Request) -> TrainingRows:
    codes, targets = layout.codes(table.X), layout.class_indices(table.y)
    splitter = safe_splitter(codes, targets, request.seed, table.groups, request.options.ordered)
    if splitter.groups is not None:
        table = replace(table, groups=pd.Series(splitter.groups, name=splitter.group_name))
    return TrainingRows(layout, codes, splitter, request.seed, sample_weight=weights, source=table)


def _remembered(rows: TrainingRows) -> TrainingRows:
    """With a record of these rows, for every model that is made from some of them."""
    return replace(rows, splitter=replace(rows.splitter, seen=asdict(SeenRows.of(rows.codes, rows.targets))))


def _digits() -> Dataset:
    digits = load_digits(as_frame=True)
    return Dataset(digits.data, digits.target.to_numpy(), "digit")
