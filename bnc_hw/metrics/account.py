"""What was measured on what, in words, and the warning of classes that a model misses."""

from importlib.metadata import version
from typing import Any

import numpy as np

from bnc_hw.data import Dataset
from bnc_hw.data.names import listed
from bnc_hw.data.splitting.leaks import seen_groups
from bnc_hw.data.splitting.splitter import Splitter
from bnc_hw.data.streams.event_streams import EventRows
from bnc_hw.data.streams.windows import STRETCH
from bnc_hw.data.suspects import warn
from bnc_hw.metrics.evaluation import CONFIDENCE, Evaluation, data_hash
from bnc_hw.metrics.event_trials import evaluate_events
from bnc_hw.model import Model
from bnc_hw.wording import counted

GIVEN = "given for testing"


def figures_of(evaluation: Evaluation, origin: str) -> dict[str, Any]:
    """The keys that reports and data sheets take. `origin` says which rows these are."""
    return {**evaluation.to_json(), "split": f"{_rows(evaluation)}, {origin}", "version": version("bnc-hw")}


def event_figures(model: Model, streams: Dataset, origin: str, decisions: Any = None) -> dict[str, Any]:
    """As `figures_of`, for a model of events."""
    assert isinstance(streams, EventRows)
    figures = evaluate_events(model, streams, decisions, confidence=CONFIDENCE).to_json()
    hours, digest = figures["hours"], data_hash(streams.segments.recordings.codes, streams.segments.targets)
    duration = f"{hours:.3g} hours" if hours >= 1 else f"{60 * hours:.3g} minutes"
    return figures | {"split": f"{duration} of recordings, {origin}", "data_hash": digest}


def origin_of_given(training_groups: Any, test: Dataset) -> str:
    """Of the user's test rows. A file's name stays out, as the data sheet has the rows' hash."""
    seen = seen_groups(training_groups, test.groups)
    if not seen:
        return GIVEN
    return f"{GIVEN}; training saw {seen:,} of the groups, so the figure is not one for new groups"


def origin_of(splitter: Splitter) -> str:
    """Of the test rows that `splitter` sets aside."""
    if splitter.ordered:
        return "the last of the data, set aside before training"
    return "set aside at random before training"


def warn_of_missed_classes(evaluation: Evaluation) -> None:
    if not (missed := evaluation.hardly_predicted):
        return
    (index, predicted), *others = missed.items()
    how_often = f"predicted for only {predicted:,}" if predicted else "never predicted"
    names = [evaluation.classes[other] for other, _ in others]
    also = f" The same goes for {listed(names)}." if names else ""
    warn(
        f"class {evaluation.classes[index]!r} has {evaluation.class_rows[index]:,} of the "
        f"{len(evaluation):,} {evaluation.unit}s measured, and is {how_often}.{also} "
        f"If it matters, train with --class-weight balanced, or on more {evaluation.unit}s of it"
    )


def _rows(evaluation: Evaluation) -> str:
    text = counted(len(evaluation), evaluation.unit)
    if evaluation.units is None:
        return text
    count = len(np.unique(evaluation.units))
    if evaluation.groups is None:
        return f"{text} in {counted(count, 'consecutive block')}"
    if evaluation.group_name == STRETCH:  # no column has that name
        return f"{text} in {count:,} {'stretch' if count == 1 else 'stretches'} of time"
    if evaluation.group_name == "recording":
        return f"{text} in {counted(count, 'recording')}"
    by = "" if evaluation.group_name is None else f" by {evaluation.group_name!r}"
    return f"{text} in {counted(count, 'group')}{by}"
