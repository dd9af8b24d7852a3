"""The one way from files or arrays to `TrainingRows`, for every command and for the estimator.

    read and screen -> layout -> test rows -> (a stream: choose its path, learn its stages) -> class weights

A `Source` is a way to get rows, and `RowOptions.source` is the one place that chooses it.
"""

import logging
import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits

from bnc_hw.data import Dataset, learn_layout
from bnc_hw.data.files.folders import own_split
from bnc_hw.data.normal_rows import ANOMALY, are_all_normal, with_normal_labels
from bnc_hw.data.reading.framings import framing_of
from bnc_hw.data.reading.labelled import (
    by_name,
    in_columns_of,
    labelled_rows,
    reading_like,
    rows_in_memory,
    training_rows,
    warn_of_unread,
)
from bnc_hw.data.reading.recordings import read_segments
from bnc_hw.data.reading.training_images import training_images
from bnc_hw.data.splitting.groups import group_name, group_numbers
from bnc_hw.data.splitting.leaks import safe_splitter
from bnc_hw.data.splitting.seen import SeenRows, apart_from
from bnc_hw.data.splitting.splitter import TEST_SHARE, VALIDATION_SHARE, FixedSplitter
from bnc_hw.data.streams import event_streams
from bnc_hw.data.streams.event_streams import EventRows
from bnc_hw.data.streams.segments import Segments
from bnc_hw.errors import InputError
from bnc_hw.learn import inputs
from bnc_hw.learn.density import STREAM_TABLES
from bnc_hw.learn.events.loading import hold_out_streams, with_kinds
from bnc_hw.learn.guard import Guard, without_anomaly
from bnc_hw.learn.image_structure import leaves_structure_open, with_best_structure
from bnc_hw.learn.options import TrainingOptions
from bnc_hw.learn.rows import TestSplit, TrainingRows
from bnc_hw.learn.sliding import with_sliding_tables
from bnc_hw.learn.streams import StreamPath, open_paths
from bnc_hw.learn.streams.choice import Bounds, choose_path
from bnc_hw.learn.streams.sizes import serial_sizes
from bnc_hw.learn.streams.sliding_rows import band_layout, sliding_rows
from bnc_hw.metrics.account import origin_of, origin_of_given
from bnc_hw.metrics.evaluation import data_hash, hash_of
from bnc_hw.model import Layout, QuantizedNetwork
from bnc_hw.model.images import ImageFraming
from bnc_hw.model.recordings import ROWS, Framing
from bnc_hw.operating_point import OperatingPoint
from bnc_hw.operating_point.evidence import Sample
from bnc_hw.options.data import (
    ColumnOptions,
    ReadingOptions,
    SamplingOptions,
    SplitOptions,
    StreamOptions,
)
from bnc_hw.stages.front_end.learn import with_default_tables
from bnc_hw.stages.front_end.learn.front_end import LearnedFrontEnd, learn_front_end, monitor_front_end
from bnc_hw.stages.front_end.learn.size_limits import FULL_BRAMS, FrontEndLimits

logger = logging.getLogger(__name__)

MAX_GROUPS_FOR_FOLDS = 100  # of more, a fifth is enough to measure on
RESERVED_SHARE = 0.25  # of a stream, for an operating point
MONITOR_RESERVED_SHARE = 0.5  # its ceiling needs windows more than its tables do

SetAside = Literal["test", "test or folds"] | None


@dataclass(frozen=True, kw_only=True)
class RowOptions:
    """What the user says of the data. `reading` is for `read_dataset`, and `columns` for `learn_layout`."""

    reading: Mapping[str, Any] = field(default_factory=dict)
    columns: Mapping[str, Any] = field(default_factory=dict)
    framing: Framing = ROWS
    groups: Any = None
    ordered: bool | None = None  # by default, if the rows resemble their neighbours
    class_weight: Any = None
    seed: Any = SamplingOptions.seed
    training: Mapping[str, Any] = field(default_factory=dict)  # the options that the user gave
    paths: tuple[StreamPath, ...] = (StreamPath.FRONT_END,)  # that a stream may take
    open_structure: bool = False  # whether images may get ferns in place of sliding tables
    guarded: bool = False  # whether a density judges the rows, which must then describe a stream as a whole
    events: OperatingPoint | None = None  # what is asked of them, if the model is to give events

    @classmethod
    def of(cls, keywords: Mapping[str, Any], X: Any = None) -> Self:
        """From all that a command was given. The rows or files `X` may show a stream, or images."""
        split, columns, sampling = (
            SplitOptions.of(keywords),
            ColumnOptions.of(keywords),
            SamplingOptions.of(keywords),
        )
        training = TrainingOptions.of(keywords).given
        reading, formats = ReadingOptions.of(keywords).given, columns.given
        normal = () if keywords.get("normal") is None else tuple(np.ravel(keywords["normal"]).tolist())
        if limits_alarms := keywords.get("max_false_alarms") is not None:  # then one class is enough
            reading = {**reading, "normal": normal}
            formats = {**formats, "monitor": True}
        return cls(
            reading=reading if split.group is None else {**reading, "group": split.group},
            columns=formats,
            guarded=limits_alarms or keywords.get("reject_unknown") is not None,
            framing=framing_of(
                columns.layout,
                X,
                image=keywords.get("image"),
                normal=normal,
                **StreamOptions.of(keywords).given,
            ),
            events=OperatingPoint.of(keywords) if keywords.get("events") else None,
            groups=split.groups,
            ordered=split.ordered,
            class_weight=sampling.class_weight,
            seed=sampling.seed,
            training=training,
            paths=open_paths(training, keywords),
            open_structure=leaves_structure_open(keywords),
        )

    @property
    def source(self) -> "Source":
        stream = STREAM if StreamPath.FRONT_END in self.paths else WINDOWS
        return {Framing: stream, ImageFraming: IMAGES}.get(type(self.framing), TABLE)


@dataclass(frozen=True)
class _Request:
    """The arguments of `load_rows`."""

    options: RowOptions
    seed: int
    test: Any
    set_aside: SetAside
    sample_weight: Any
    validates: bool
    reserves: bool
    bounds: Bounds
    check_layout: Callable[[Layout], object] | None

    def given_test(self, test: Any, layout: Layout, groups: Any, digest: str) -> TestSplit:
        will_alarm = "normal" in self.options.reading and not self.options.events
        if will_alarm and layout.framing.is_stream and ANOMALY not in layout.classes:
            # The guard will add this class, and with it a railed test recording is answered, not refused.
            layout = replace(layout, classes=(*layout.classes, ANOMALY))
        rows = labelled_rows(test, layout, **reading_like(self.options.reading, groups))
        return TestSplit(rows, origin_of_given(groups, rows), digest, self.options.ordered, is_given=True)


class Source(NamedTuple):
    """`with_defaults` completes the user's training options with those that suit such rows."""

    load: Callable[[Any, _Request], TrainingRows]
    with_defaults: Callable[..., dict[str, Any]]
    core_options: Mapping[str, Any]  # unless the user gives others
    most_brams: float  # that the default core takes. A board with so many needs no search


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
    request = _Request(
        options, seed, test, set_aside, sample_weight, validates, reserves, bounds, check_layout
    )
    load = _load_events if options.events else options.source.load
    rows = load(data, request).weighted(options.class_weight)
    if are_all_normal(rows.layout, rows.targets):
        sizes = {"tables": STREAM_TABLES} if rows.layout.made_by else {}
        return replace(rows, training={"structure": "density"}, sizes=sizes)
    return rows


def _load_table(data: Any, request: _Request) -> TrainingRows:
    options = request.options
    logger.info("Reading the data" if data is not None else "No DATA given: using scikit-learn's digits")
    data = _digits() if data is None else in_columns_of(options.columns.get("layout"), data)
    return _with_test(*_table_rows(data, request), replace(request, test=by_name(request.test, data)))


def _load_images(data: Any, request: _Request) -> TrainingRows:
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


def _with_test(rows: TrainingRows, groups: Any, request: _Request) -> TrainingRows:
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


def _table_rows(data: Any, request: _Request) -> tuple[TrainingRows, Any]:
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


def _split_rows(table: Dataset, layout: Layout, weights: Any, request: _Request) -> TrainingRows:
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


def _load_stream(data: Any, request: _Request) -> TrainingRows:
    """The training rows are windows: their features, their steps or their frames, as the path has it."""
    segments, test = _segments(data, request)
    options, seed, wire = request.options, request.seed, segments.layout
    paths = (StreamPath.FRONT_END,) if are_all_normal(wire, segments.targets) else options.paths
    # The front end describes a signal as a whole, so its guard tells more that is unknown.
    path, reason = choose_path(segments, paths, request.bounds, seed, by_drafts=not options.guarded)
    if reason:
        logger.info("Taking %s", reason)
    if path is StreamPath.FRONT_END:
        limits = request.bounds.front_end(wire)
        rows = _feature_rows(
            segments, limits, seed, request.validates, request.reserves, guarded=options.guarded
        )
    else:
        rows = sliding_rows(segments, band_layout(wire) if path is StreamPath.BANDS else wire, seed)
        sizes = serial_sizes(rows.layout, options.training)
        rows = replace(rows, training={"structure": "sliding"}, sizes=sizes)
    return replace(rows, test=test, path_reason=reason)


def _load_events(data: Any, request: _Request) -> TrainingRows:
    """The rows of a stream, from some of its windows, with the streams that will set the rule of events."""
    options, point, test = request.options, request.options.events, None
    assert point is not None
    inner = replace(request, test=None, set_aside=None, reserves=False)
    segments, kinds = with_kinds(_segments(data, inner)[0])
    digest = data_hash(segments.recordings.codes, segments.targets)
    if request.test is None and request.set_aside:
        segments, held_out = event_streams.split(segments, kinds.brief, TEST_SHARE, request.seed)
        test = TestSplit(EventRows.of(held_out), "set aside before training", digest, options.ordered)
        segments, kinds = with_kinds(segments)  # again, so that the model owes the test rows nothing
    segments = replace(segments, source_seen=segments.seen())
    if request.test is not None:
        test = request.given_test(request.test, segments.layout, segments.group_values, digest)
    if test is not None:
        assert isinstance(test.rows, EventRows)
        streams = event_streams.spliced(test.rows.segments, kinds.brief, kinds.background)
        test = replace(test, rows=EventRows.of(streams))
        if test.is_given and request.set_aside:
            segments.refuse_as_test(test.rows)

    segments, events = hold_out_streams(segments, kinds, point, request.seed)
    # With one normal state, all else is a fault, also what was never seen. Beside words, it is only noise.
    watches = options.guarded and not kinds.brief and len(kinds.background) == 1
    rows = options.source.load(segments, replace(inner, options=replace(options, guarded=watches)))
    if watches and not are_all_normal(segments.layout, segments.targets):
        rows, normal = without_anomaly(rows), segments.layout.classes[kinds.background[0]]
        limit = OperatingPoint(normal=normal, max_false_alarms=0.5)  # the guard reads only the class
        events = replace(events, guard=Guard(limit, Sample(rows.codes, rows.targets), rows.seed))
    return replace(rows, test=test, events=events)


def _segments(data: Any, request: _Request) -> tuple[Segments, TestSplit | None]:
    """The steps to learn from. The test rows stay recordings, as the core takes them."""
    options, test = request.options, None
    if isinstance(data, Segments):
        return data, None
    if data is None:
        raise InputError("--window needs DATA: the digits are no stream")
    if request.sample_weight is not None:
        raise InputError("a stream takes no sample_weight: use class_weight")
    logger.info("Reading the recordings")
    split: dict[str, Any] = {"groups": options.groups, "ordered": bool(options.ordered)}
    segments = read_segments(data, options.framing, reading=options.reading, columns=options.columns, **split)
    if request.check_layout:
        request.check_layout(segments.layout)
    if request.test is not None or request.set_aside:
        digest = hash_of(segments.layout, segments.windows())
        if request.test is not None:
            test = request.given_test(request.test, segments.layout, segments.group_values, digest)
            if request.set_aside:
                segments.refuse_as_test(test.rows)
        else:
            remedy = "give test rows with --test"
            segments, held_out = segments.required_split(TEST_SHARE, request.seed, remedy)
            test = TestSplit(held_out.windows(), "set aside before training", digest, options.ordered)
    return segments, test


def _feature_rows(
    segments: Segments,
    limits: FrontEndLimits,
    seed: int,
    validates: bool,
    reserves: bool = False,
    *,
    guarded: bool,
) -> TrainingRows:
    """Learn a front end. The windows that are kept from it follow its own, and the splitter names them."""
    aside, seen = {}, asdict(segments.seen())
    is_monitor = are_all_normal(segments.layout, segments.targets)
    if reserves:
        share = MONITOR_RESERVED_SHARE if is_monitor else RESERVED_SHARE
        segments, aside["reserved"] = segments.required_split(share, seed, "give more recordings")
    if validates:
        segments, aside["unseen"] = segments.required_split(VALIDATION_SHARE, seed, "give more recordings")
    learn = monitor_front_end if is_monitor else partial(learn_front_end, guarded=guarded)
    learned = learn(segments, limits, seed)
    rows = _rows_of(learned, segments, aside, seed, seen)
    if validates or not (second := learned.second):
        return rows
    return replace(rows, with_validation=lambda: _rows_of(second(), segments, {}, seed, seen))


def _rows_of(
    learned: LearnedFrontEnd, segments: Segments, aside: dict[str, Segments], seed: int, seen: dict[str, Any]
) -> TrainingRows:
    front_end, wire = learned.front_end, segments.layout
    features, targets, groups = [learned.rows], [learned.targets], [learned.groups]
    for windows in map(Segments.windows, aside.values()):
        features.append(front_end.rows(wire.recordings(windows.X)))
        targets.append(wire.class_indices(windows.y))
        count = len(targets[-1])
        numbers = np.arange(count) if windows.groups is None else group_numbers(windows.groups, count)
        groups.append(groups[-1].max() + 1 + numbers)
    part = np.repeat(["training", *aside], list(map(len, targets)))
    part[np.flatnonzero(learned.unseen)] = "unseen"
    splitter = FixedSplitter(
        np.concatenate(targets),
        seed,
        np.concatenate(groups),
        segments.ordered,
        group_name(segments.group_values),
        seen=seen,
        unseen=part == "unseen",
        reserved=part == "reserved",
    )
    layout = front_end.output_layout(wire)
    table = pd.DataFrame(np.concatenate(features), columns=layout.names)
    return TrainingRows(
        layout,
        layout.codes(table),
        splitter,
        seed,
        source=Dataset(table, layout.labels(splitter.targets), wire.label),
    )


TABLE = Source(_load_table, lambda training, quantized=True: dict(training), {}, math.inf)
IMAGES = Source(_load_images, with_sliding_tables, {}, math.inf)
WINDOWS = Source(_load_stream, with_sliding_tables, {}, math.inf)
STREAM = Source(_load_stream, with_default_tables, {"arch": "serial"}, FULL_BRAMS)
