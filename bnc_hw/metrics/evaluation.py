"""Decisions held against labels: accuracy and its interval, recall, precision and the confusion matrix."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from types import EllipsisType
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnc_hw.data import Dataset
from bnc_hw.data.reading.framings import result_rows
from bnc_hw.data.splitting.groups import group_name, group_numbers
from bnc_hw.data.splitting.leaks import resemble_neighbours
from bnc_hw.data.streams.event_streams import event_rows_in_memory
from bnc_hw.errors import InputError
from bnc_hw.metrics import limits
from bnc_hw.metrics.event_trials import as_streams, evaluate_events
from bnc_hw.metrics.events import EventEvaluation
from bnc_hw.metrics.monitors import fault_figures
from bnc_hw.model import Layout, Model
from bnc_hw.stages.events.model import Events

CONFIDENCE = 0.95
NO_LABEL = "(no label)"
HARDLY_EVER = 0.2  # a class is predicted hardly ever if that is less than this share of how often it occurs


@dataclass(frozen=True, eq=False)
class Evaluation:
    """`truth` and `decisions` are class indices. An index that is no class counts as wrong.

    A `truth` of -1 is the first of the `unknown_labels`, which the model lacks, -2 the second, and so on.
    The interval is over `groups`, or with `ordered` over blocks of consecutive rows, or else over rows.
    """

    classes: tuple[Any, ...]
    truth: NDArray[np.integer]
    decisions: NDArray[np.integer]
    groups: NDArray[np.integer] | None = None
    group_name: str | None = None
    ordered: bool = False
    reject_index: int | None = None  # the decision for a row that the model declines to answer
    normal_index: int | None = None  # the class whose rows give false alarms
    unknown_labels: tuple[str, ...] = ()
    places: NDArray[np.intp] | EllipsisType = ...  # of these rows among those that were given
    anomaly_index: int | None = None  # the guard's class, which no row is expected to have
    monitored: NDArray[Any] | None = None  # a monitor's: each row's label. Every fault is its second class
    unit: str = "row"  # what reports call one of them: a stream's are windows

    @classmethod
    def of(
        cls,
        model: Model,
        decisions: Any,
        y: Any,
        *,
        groups: Any = None,
        ordered: bool = False,
        places: Any = ...,
    ) -> Self:
        """`decisions` are the model's, or those of its hardware. `y` holds labels. Only `places` count."""
        truth = model.layout.class_indices(y)
        if len(decisions) != len(truth) or not len(truth):
            raise InputError(f"accuracy needs a label for each row, not {len(truth)} for {len(decisions)}")
        numbers = None if groups is None else group_numbers(groups, len(truth))[places]
        truth, monitored = truth[places], None
        if model.is_monitor:
            monitored = pd.Series(np.asarray(y, dtype=object)[places]).fillna(NO_LABEL).map(str).to_numpy()
            truth = (truth != 0).astype(truth.dtype)
        lacked = pd.Series(np.asarray(y, dtype=object)[places][truth < 0], dtype=object)
        lacked_indices, unknown_labels = pd.factorize(lacked.fillna(NO_LABEL).map(str))
        truth[truth < 0] = -1 - lacked_indices
        return cls(
            tuple(model.classes),
            truth,
            np.asarray(decisions)[places],
            numbers,
            group_name(groups),
            ordered,
            model.reject_index,
            model.decision.normal,
            tuple(unknown_labels),
            places,
            len(model.classes) - 1 if model.decision.has_cost_sum else None,
            monitored,
            model.layout.framing.result_name,
        )

    def __len__(self) -> int:
        return len(self.truth)

    @cached_property
    def right(self) -> NDArray[np.bool_]:
        return np.logical_and(self.decisions == self.truth, self.truth >= 0)

    @property
    def accuracy(self) -> float:
        return float(self.right.mean())

    @cached_property
    def units(self) -> NDArray[np.integer] | None:
        """Each row's group or block, which the interval takes as independent. None stands for the rows."""
        if self.groups is None and self.ordered:
            return limits.blocks(len(self))
        return self.groups

    @property
    def accuracy_interval(self) -> tuple[float, float]:
        return limits.interval(self.right, self.units, confidence=CONFIDENCE)

    @property
    def class_rows(self) -> list[int]:
        return self._by_class(self.truth)

    @property
    def recall(self) -> list[float | None]:
        """For each class, the share of its rows that are found. None if it has no rows."""
        return list(map(_share, self._by_class(self.truth[self.right]), self.class_rows))

    @property
    def precision(self) -> list[float | None]:
        """For each class, the share of its predictions that are right. None if it is never predicted."""
        return list(map(_share, self._by_class(self.truth[self.right]), self._by_class(self.decisions)))

    @property
    def unknown_rows(self) -> list[int]:
        """How many rows each of the `unknown_labels` has."""
        counts = np.bincount(-1 - self.truth[self.truth < 0], minlength=len(self.unknown_labels))
        return list(map(int, counts))

    def share_of_unknown(self, index: int) -> list[float]:
        """For each of the `unknown_labels`, the share of its rows that get this decision."""
        labels = -1 - self.truth[(self.truth < 0) & (self.decisions == index)]
        return list(map(float, np.bincount(labels, minlength=len(self.unknown_labels)) / self.unknown_rows))

    @property
    def balanced_accuracy(self) -> float:
        """The mean recall of the labels that have rows. One that the model lacks has a recall of 0."""
        recalls = [recall for recall in self.recall if recall is not None]
        return sum(recalls) / (len(recalls) + len(self.unknown_rows))

    @property
    def confusion(self) -> NDArray[np.int64]:
        """`confusion[true class, predicted class]` counts rows. The `unknown_labels` have the last lines."""
        n_classes, counted = len(self.classes), self._is_class(self.decisions)
        lines = np.where(self.truth < 0, n_classes - 1 - self.truth, self.truth)
        counts = np.zeros((n_classes + len(self.unknown_rows), n_classes), dtype=np.int64)
        np.add.at(counts, (lines[counted], self.decisions[counted]), 1)
        return counts

    @property
    def hardly_predicted(self) -> dict[int, int]:
        """The classes that are never or hardly ever predicted, and how often they are."""
        counts = enumerate(zip(self._by_class(self.decisions), self.class_rows, strict=True))
        return {index: predicted for index, (predicted, rows) in counts if predicted < HARDLY_EVER * rows}

    def to_json(self) -> dict[str, Any]:
        figures: dict[str, Any] = {
            "samples": len(self),
            "groups": None if self.groups is None else len(np.unique(self.groups)),
            "classes": list(self.classes),
            "accuracy": self.accuracy,
            "accuracy_interval": list(self.accuracy_interval),
            "balanced_accuracy": self.balanced_accuracy,
            "class_rows": self.class_rows,
            "recall": self.recall,
            "precision": self.precision,
            "confusion": self.confusion.tolist(),
        }
        if self.unknown_labels:
            figures |= {"unknown_labels": list(self.unknown_labels), "unknown_rows": self.unknown_rows}
            fates = {
                "rejected": self.reject_index,
                "anomalies": self.anomaly_index,
                "normal": self.normal_index,
            }
            figures |= {
                f"unknown_{fate}": self.share_of_unknown(at) for fate, at in fates.items() if at is not None
            }
        if self.reject_index is not None:
            answered = int(
                ((self.decisions != self.reject_index) & (self.decisions != self.anomaly_index)).sum()
            )
            figures["answered"] = answered / len(self)
            figures["answered_accuracy"] = _share(int(self.right.sum()), answered)
            of_known = self.decisions[self.truth >= 0]
            figures["known_rejected"] = _share(int((of_known == self.reject_index).sum()), len(of_known))
        if self.normal_index is not None:
            of_normal = self.decisions[self.truth == self.normal_index]
            alarms = self._is_class(of_normal) & (of_normal != self.normal_index)
            figures["false_alarms"] = _share(int(alarms.sum()), len(of_normal))
        if self.anomaly_index is not None:
            figures["anomaly_class"] = self.classes[self.anomaly_index]
        if self.monitored is not None:
            figures |= fault_figures(self.monitored, self.truth != 0, self.decisions != 0)
        return figures

    def _is_class(self, indices: NDArray[np.integer]) -> NDArray[np.bool_]:
        return (indices >= 0) & (indices < len(self.classes))

    def _by_class(self, indices: NDArray[np.integer]) -> list[int]:
        counts = np.bincount(indices[self._is_class(indices)].astype(np.intp), minlength=len(self.classes))
        return list(map(int, counts))


def _share(count: int, rows: int) -> float | None:
    return count / rows if rows else None


def evaluate(
    model: Model, X: Any, y: Any, *, groups: Any = None, ordered: bool | None = None
) -> Evaluation | EventEvaluation:
    """The model on labelled rows. `groups` names each row's group, and `ordered` says they are in time.

    By default they are, if they resemble their neighbours.
    For a stream, `y` and `groups` have a value for each step, recording or window. For events, they
    have one for each step or recording, and clips are spliced.
    """
    if Events.of(model):
        return evaluate_streams(model, X, y, groups)
    X, labels, groups = result_rows(model.layout, X, y, groups)
    rows = Dataset(X, labels, None, groups=groups)
    decisions, has_result = decisions_by_label(model, rows)
    return evaluate_decisions(
        model, decisions, rows, ordered, ... if has_result.all() else np.flatnonzero(has_result)
    )


def evaluate_streams(model: Model, X: Any, y: Any, groups: Any = None) -> EventEvaluation:
    streams = as_streams(model, event_rows_in_memory((X, y, groups), model.layout, None))
    return evaluate_events(model, streams, confidence=CONFIDENCE)


def decisions_by_label(model: Model, rows: Dataset, measured: Any = None) -> tuple[Any, NDArray[np.bool_]]:
    """The whole chain's class index for each label, and whether it has one: a stage may drop results.

    `measured` are the hardware's results, which then stand in for the model's.
    """
    count = len(model.layout.class_indices(rows.y))
    if measured is not None and len(measured) == count:
        return measured, np.ones(count, dtype=bool)
    results = model.run(rows.X)
    places, decisions = model.label_places(results, count), np.zeros(count, dtype=np.intp)
    decisions[places] = results.values if measured is None else measured
    return decisions, np.isin(np.arange(count), places)


def evaluate_decisions(
    model: Model, decisions: Any, rows: Dataset, ordered: bool | None, places: Any = ...
) -> Evaluation:
    """With `ordered` None, a table's rows count as in order of time if they resemble their neighbours."""
    evaluation = Evaluation.of(
        model, decisions, rows.y, groups=rows.groups, ordered=bool(ordered), places=places
    )
    if ordered is None and rows.groups is None:
        ordered = model.layout.framing.shows_order(
            lambda: resemble_neighbours(model.layout.codes(rows.X)[places], evaluation.truth)
        )
    return replace(evaluation, ordered=bool(ordered))


def hash_of(layout: Layout, rows: Dataset) -> str:
    return data_hash(layout.codes(rows.X), layout.class_indices(rows.y))


def data_hash(codes: NDArray[np.integer], targets: NDArray[np.integer]) -> str:
    """The SHA-256 of rows' codes and classes, whatever file they came from."""
    digest = hashlib.sha256()
    for column in (*codes.T, targets):
        digest.update(column.astype("<i8").tobytes())
    return digest.hexdigest()
