"""From recordings to the rows of a stream: read them, choose the path, and learn its stages."""

import logging
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from bnc_hw.data import Dataset
from bnc_hw.data.normal_rows import are_all_normal
from bnc_hw.data.reading.recordings import read_segments
from bnc_hw.data.splitting.groups import group_name, group_numbers
from bnc_hw.data.splitting.splitter import TEST_SHARE, VALIDATION_SHARE, FixedSplitter
from bnc_hw.data.streams import event_streams
from bnc_hw.data.streams.event_streams import EventRows
from bnc_hw.data.streams.segments import Segments
from bnc_hw.errors import InputError
from bnc_hw.learn.events.loading import hold_out_streams, with_kinds
from bnc_hw.learn.guard import Guard, without_anomaly
from bnc_hw.learn.row_options import Request
from bnc_hw.learn.rows import TestSplit, TrainingRows
from bnc_hw.learn.streams import StreamPath
from bnc_hw.learn.streams.choice import choose_path
from bnc_hw.learn.streams.sizes import serial_sizes
from bnc_hw.learn.streams.sliding_rows import band_layout, sliding_rows
from bnc_hw.metrics.evaluation import data_hash, hash_of
from bnc_hw.operating_point import OperatingPoint
from bnc_hw.operating_point.evidence import Sample
from bnc_hw.stages.front_end.learn.front_end import LearnedFrontEnd, learn_front_end, monitor_front_end
from bnc_hw.stages.front_end.learn.size_limits import FrontEndLimits

logger = logging.getLogger(__name__)

RESERVED_SHARE = 0.25  # of a stream, for an operating point
MONITOR_RESERVED_SHARE = 0.5  # its ceiling needs windows more than its tables do


def load_stream(data: Any, request: Request) -> TrainingRows:
    """The training rows are windows: their features, their steps or their frames, as the path has it."""
    segments, test = _segments(data, request)
    options, seed, wire = request.options, request.seed, segments.layout
    paths = (StreamPath.FRONT_END,) if are_all_normal(wire, segments.targets) else options.paths
    if options.alarms:  # the filters of bands ring on, and would hide a stuck channel
        paths = tuple(path for path in paths if path is not StreamPath.BANDS)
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


def load_events(data: Any, request: Request) -> TrainingRows:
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
    rows = load_stream(segments, replace(inner, options=replace(options, guarded=watches, alarms=watches)))
    if watches and not are_all_normal(segments.layout, segments.targets):
        rows, normal = without_anomaly(rows), segments.layout.classes[kinds.background[0]]
        limit = OperatingPoint(normal=normal, max_false_alarms=0.5)  # the guard reads only the class
        events = replace(events, guard=Guard(limit, Sample(rows.codes, rows.targets), rows.seed))
    return replace(rows, test=test, events=events)


def _segments(data: Any, request: Request) -> tuple[Segments, TestSplit | None]:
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
    logger.info("Read %s", segments.extent())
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
