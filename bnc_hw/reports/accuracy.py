"""The report's lines on accuracy. Every command that measures one reports it through here."""

from collections.abc import Mapping
from typing import Any

from bnc_hw.data import Dataset
from bnc_hw.data.leaks import warn_of_repeats
from bnc_hw.data.names import listed
from bnc_hw.metrics.account import figures_of, warn_of_missed_classes
from bnc_hw.metrics.evaluation import CONFIDENCE, Evaluation, evaluate, hash_of
from bnc_hw.model import Model
from bnc_hw.reports import Report
from bnc_hw.reports.operating_point import report_rule_figures

WORST_CLASSES = 3
MAX_MATRIX_CLASSES = 12  # a wider matrix is for --plot and --json


def report_accuracy(report: Report, heading: str, evaluation: Evaluation, origin: str) -> None:
    """The interval and the worst classes, and every figure as a key. `origin` says which rows these are."""
    report_figures(report, heading, figures_of(evaluation, origin))
    warn_of_missed_classes(evaluation)


def report_figures(report: Report, heading: str, figures: Mapping[str, Any]) -> None:
    low, high = figures["accuracy_interval"]
    text = f"{figures['accuracy']:.2%} ({CONFIDENCE:.0%} confidence: {low:.2%} to {high:.2%})"
    report.add(heading, text, **figures)
    report_rule_figures(report, figures)
    report.add("by class", _worst_classes(figures))
    report.add("measured on", figures["split"].replace(". ", ".\n", 1))


def report_on_rows(
    report: Report,
    heading: str,
    model: Model,
    rows: Dataset,
    origin: str,
    *,
    decisions: Any = None,
    ordered: bool = False,
) -> Evaluation:
    """Measure and report. `decisions` are the hardware's, if it is not the model itself that is measured."""
    ordered = ordered or trained_split(model).get("ordered") is True
    if decisions is None:
        evaluation = evaluate(model, rows.X, rows.y, groups=rows.groups, ordered=ordered)
    else:
        evaluation = Evaluation.of(model, decisions, rows.y, groups=rows.groups, ordered=ordered)
    report_accuracy(report, heading, evaluation, origin)
    report["data_hash"] = hash_of(model.layout, rows)
    return evaluation


def report_repeats(report: Report, repeated: int, test_rows: int) -> None:
    report["repeated_rows"] = repeated
    if repeated:
        report.add("repeated rows", f"{repeated:,} of the test rows have the very inputs of a training row")
    warn_of_repeats(repeated, test_rows)


def trained_split(model: Model) -> dict[str, Any]:
    """The `group` and `ordered` that the model was trained with. No checksum covers its provenance."""
    split = model.provenance.get("split")
    return split if isinstance(split, dict) else {}


def with_trained_group(model: Model, reading: Any) -> dict[str, Any]:
    """The reader's options. Without --group, rows are grouped as those of training were."""
    group = reading.get("group") or trained_split(model).get("group")
    return {**reading, "group": group if isinstance(group, str) else None}


def report_classes(report: Report, evaluation: Evaluation) -> None:
    """A line for each class, and the confusion matrix if a terminal has room for it."""
    names = [repr(label) for label in evaluation.classes]
    each = zip(names, evaluation.class_rows, evaluation.recall, evaluation.precision, strict=True)
    lines = [[name, f"{rows:,}", *map(_percent, shares)] for name, rows, *shares in each]
    report.add("", "")
    report.add("each class", _table([["", "rows", "recall", "precision"], *lines]))
    if len(names) <= MAX_MATRIX_CLASSES:
        lines = [[name, *map(str, row)] for name, row in zip(names, evaluation.confusion, strict=True)]
        report.add("", "")
        report.add("confusion", _table([["true \\ predicted", *names], *lines]))


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.2%}"


def _table(lines: list[list[str]]) -> str:
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in lines)


def _worst_classes(figures: Mapping[str, Any]) -> str:
    recalls = dict(zip(figures["classes"], figures["recall"], strict=True))
    missed = {label: recall for label, recall in recalls.items() if recall is not None and recall < 1}
    text = f"balanced accuracy {figures['balanced_accuracy']:.2%}"
    if worst := sorted(missed, key=missed.__getitem__)[:WORST_CLASSES]:
        text += "; lowest recall " + ", ".join(f"{label!r:.40} {missed[label]:.1%}" for label in worst)
    if absent := [label for label, recall in recalls.items() if recall is None]:
        text += f"\nnot measured, for lack of rows: {listed(absent)}"
    return text
