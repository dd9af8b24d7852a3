"""The report's lines on a monitor: its false alarms, and the faults that it catches."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bnc_hw.data import Dataset
from bnc_hw.metrics import limits
from bnc_hw.metrics.account import figures_of
from bnc_hw.metrics.evaluation import CONFIDENCE, Evaluation
from bnc_hw.metrics.monitors import auroc
from bnc_hw.model import Model
from bnc_hw.reports import Report
from bnc_hw.wording import counted

MAX_FAULT_LINES = 12  # the least often caught. --json has all


def report_monitor(report: Report, evaluation: Evaluation, origin: str) -> None:
    """In place of an accuracy, which would mostly say how many of these rows are faults."""
    figures = figures_of(evaluation, origin)
    report.add("false alarms", _false_alarms(evaluation), **figures)
    report.add("faults caught", _faults(figures, evaluation.unit))
    report.add("measured on", figures["split"].replace(". ", ".\n", 1))


def report_auroc(report: Report, model: Model, rows: Dataset, evaluation: Evaluation) -> None:
    """Of the monitor's cost, whatever its ceiling."""
    costs = model.costs_of_codes(model.codes_by_label(rows.X))[evaluation.places, 0]
    report["auroc"] = area = auroc(costs, evaluation.truth != 0)
    if area is not None:
        report.add("AUROC", f"{area:.2%}: so often a fault's {evaluation.unit} costs more than a normal one")


def _false_alarms(evaluation: Evaluation) -> str:
    is_normal, units = evaluation.truth == 0, evaluation.units
    if not is_normal.any():
        return f"not measured: no {evaluation.unit} is normal"
    alarms = evaluation.decisions[is_normal] != 0
    units = None if units is None else np.unique(units[is_normal], return_inverse=True)[1]
    low, high = limits.interval(alarms, units, confidence=CONFIDENCE)
    return (
        f"{alarms.mean():.2%} of {counted(len(alarms), 'normal ' + evaluation.unit)} "
        f"({CONFIDENCE:.0%} confidence: {low:.2%} to {high:.2%})"
    )


def _faults(figures: Mapping[str, Any], unit: str) -> str:
    faults = sorted(zip(figures["faults_caught"], figures["faults"], figures["fault_rows"], strict=True))
    lines = [f"{label!r:.40} {share:.2%} of {counted(rows, unit)}" for share, label, rows in faults]
    if len(lines) > MAX_FAULT_LINES:
        lines[MAX_FAULT_LINES:] = [
            f"and {len(lines) - MAX_FAULT_LINES:,} more, each caught at least as often"
        ]
    return "\n".join(lines) or f"not measured: every {unit} is normal"
