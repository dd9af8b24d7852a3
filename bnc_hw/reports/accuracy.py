"""The report's lines on accuracy. Every command that measures one reports it through here."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from bnc_hw.data import Dataset
from bnc_hw.data.names import is_group_name, listed
from bnc_hw.data.splitting.seen import seen_by
from bnc_hw.data.suspects import keep_flag
from bnc_hw.metrics.account import figures_of, warn_of_missed_classes
from bnc_hw.metrics.evaluation import CONFIDENCE, Evaluation, decisions_by_label, evaluate_decisions, hash_of
from bnc_hw.model import Model
from bnc_hw.reports import Report
from bnc_hw.reports.events import report_event_figures, report_events
from bnc_hw.reports.monitor import report_auroc, report_monitor
from bnc_hw.reports.operating_point import report_rule_figures
from bnc_hw.stages.events.model import Events

WORST_CLASSES = 3
MAX_MATRIX_CLASSES = 12  # a wider matrix is for --plot and --json


def report_accuracy(report: Report, heading: str, evaluation: Evaluation, origin: str) -> None:
    """The interval and the worst classes, and every figure as a key. `origin` says which rows these are."""
    if evaluation.monitored is not None:
        report_monitor(report, evaluation, origin)
        return
    report_figures(report, heading, figures_of(evaluation, origin), evaluation.unit)
    warn_of_missed_classes(evaluation)


def report_figures(report: Report, heading: str, figures: Mapping[str, Any], unit: str) -> None:
    if "event_curve" in figures:
        report_event_figures(report, figures)
        return
    low, high = figures["accuracy_interval"]
    text = f"{figures['accuracy']:.2%} ({CONFIDENCE:.0%} confidence: {low:.2%} to {high:.2%})"
    report.add(heading, text, **figures)
    report_rule_figures(report, figures, unit)
    report.add("by class", _worst_classes(figures, unit))
    report.add("measured on", figures["split"].replace(". ", ".\n", 1))


def report_on_rows(
    report: Report,
    heading: str,
    model: Model,
    rows: Dataset,
    origin: str,
    *,
    decisions: Any = None,
    ordered: bool | None = None,
    unseen: bool = False,
) -> Evaluation | None:
    """Measure and report, without the rows that training saw. `decisions` may be the hardware's.

    The key `unseen` lets the figures into a data sheet. Of a model with no record of its training rows, only
    the user can say that these are `unseen`. Events have figures of their own, and give None.
    """
    if Events.of(model):
        report_events(report, model, rows, origin, decisions=decisions, unseen=unseen)
        return None
    decisions, is_measured = decisions_by_label(model, rows, decisions)
    split, overlap = trained_split(model), seen_by(model, rows)
    if rows.groups is None and ordered is None and split.get("group"):
        rows = replace(rows, groups=np.zeros(len(decisions)))
        origin += f"; they lack the column {split['group']!r}, so they may all be of one group"
    if ordered is None and split.get("ordered") is True:
        ordered = True
    if overlap is not None:
        unseen = not overlap.count or overlap.separable
        if not unseen:
            origin += f". Training saw {overlap.count:,} of them, so this is no accuracy on new rows"
        elif overlap.count:
            is_measured &= ~overlap.rows
            report["left_out_rows"] = overlap.count
            origin += f", without {overlap.count:,} more that training saw"
    places = ... if is_measured.all() else np.flatnonzero(is_measured)
    evaluation = evaluate_decisions(model, decisions, rows, ordered, places)
    report_accuracy(report, heading, evaluation, origin)
    if evaluation.monitored is not None:
        report_auroc(report, model, rows, evaluation)
    report.update(data_hash=hash_of(model.layout, rows), unseen=unseen)
    _report_short_recordings(report, model, rows)
    return evaluation


def _report_short_recordings(report: Report, model: Model, rows: Dataset) -> None:
    counts = model.layout.framing.counts(model.layout.recordings(rows.X).lengths)
    report["short_recordings"] = short = int((counts == 0).sum())
    if short:
        report.add("too short", f"{short:,} of {len(counts):,} recordings hold no window, and give no result")


def report_repeats(report: Report, repeated: int, unit: str) -> None:
    report["repeated_rows"] = repeated
    if repeated:
        report.add(
            f"repeated {unit}s", f"{repeated:,} of the test {unit}s have the very inputs of a training {unit}"
        )


def report_split(report: Report, model: Model) -> None:
    """How rows are held out where any are, unless they are drawn at random."""
    split = trained_split(model)
    if group := split.get("group"):
        overrule = f" ({keep_flag(group)} makes it one)" if is_group_name(group) else ""
        report.add("splits", f"hold out whole groups by {group!r}, which is no input{overrule}")
    elif split.get("ordered"):
        last = f"the last {model.layout.framing.result_name}s"
        report.add("splits", f"hold out {last}, as neighbours are alike (--no-ordered draws them at random)")


def trained_split(model: Model) -> dict[str, Any]:
    """The `group` and `ordered` that the model was trained with. No checksum covers its provenance."""
    split = model.provenance.get("split")
    return split if isinstance(split, dict) else {}


def with_trained_group(model: Model, reading: Any) -> dict[str, Any]:
    """The reader's options. Without --group, rows are grouped as those of training were."""
    group = reading.get("group") or trained_split(model).get("group")
    normal = model.classes[:1] if model.is_monitor else None  # whose other labels are faults
    return {**reading, "group": group if isinstance(group, str) else None, "normal": normal}


def report_classes(report: Report, evaluation: Evaluation) -> None:
    """A line for each class, and the confusion matrix if a terminal has room for it."""
    if evaluation.monitored is not None:
        return
    names = [repr(label) for label in evaluation.classes]
    each = zip(names, evaluation.class_rows, evaluation.recall, evaluation.precision, strict=True)
    lines = [[name, f"{rows:,}", *map(_percent, shares)] for name, rows, *shares in each]
    lacked = [f"{label!r} (no class)" for label in evaluation.unknown_labels]
    lines += [
        [name, f"{rows:,}", _percent(0), "-"]
        for name, rows in zip(lacked, evaluation.unknown_rows, strict=True)
    ]
    report.add("", "")
    report.add("each class", _table([["", f"{evaluation.unit}s", "recall", "precision"], *lines]))
    if len(names) <= MAX_MATRIX_CLASSES:
        lines = [
            [name, *map(str, row)] for name, row in zip(names + lacked, evaluation.confusion, strict=True)
        ]
        report.add("", "")
        report.add("confusion", _table([["true \\ predicted", *names], *lines]))


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.2%}"


def _table(lines: list[list[str]]) -> str:
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in lines)


def _worst_classes(figures: Mapping[str, Any], unit: str) -> str:
    recalls = dict(zip(figures["classes"], figures["recall"], strict=True))
    missed = {label: recall for label, recall in recalls.items() if recall is not None and recall < 1}
    text = f"balanced accuracy {figures['balanced_accuracy']:.2%}"
    if worst := sorted(missed, key=missed.__getitem__)[:WORST_CLASSES]:
        text += "; lowest recall " + ", ".join(f"{label!r:.40} {missed[label]:.1%}" for label in worst)
    if lacked := figures.get("unknown_labels"):
        text += f"\nnever right, as the model has no such class: {listed(lacked)}"
    absent = [label for label, recall in recalls.items() if recall is None]
    if absent := [label for label in absent if label != figures.get("anomaly_class")]:
        text += f"\nnot measured, for lack of {unit}s: {listed(absent)}"
    return text
