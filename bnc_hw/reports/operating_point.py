"""The report's lines on how sums become results, and on what that gave on labelled rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bnc_hw.model import Model
from bnc_hw.model.stage import Place
from bnc_hw.reports import Report
from bnc_hw.reports.stages import report_stages

_FATES = {
    "unknown_rejected": "are rejected",
    "unknown_anomalies": "are anomalies",
    "unknown_normal": "are called normal",
}


def report_operating_point(report: Report, model: Model) -> None:
    """The lines of the stages after the tables."""
    report_stages(report, model, Place.ON_SUMS, Place.DECISION, Place.AFTER_DECISION)


def report_rule_figures(report: Report, figures: Mapping[str, Any], unit: str) -> None:
    """From the keys of an `Evaluation`, and its `unit`."""
    if "answered" in figures:
        right = f", and {figures['answered_accuracy']:.2%} of those right" if figures["answered"] else ""
        report.add(
            "answered", f"{figures['answered']:.2%} of the {unit}s{right}; the rest count as wrong above"
        )
    if "false_alarms" in figures:
        share = figures["false_alarms"]
        report.add(
            "false alarms", f"no {unit} is normal" if share is None else f"{share:.2%} of the normal {unit}s"
        )
    if fates := [fate for fate in _FATES if fate in figures]:
        rows = figures["unknown_rows"]
        shares = (f"{np.average(figures[fate], weights=rows):.2%} {_FATES[fate]}" for fate in fates)
        named = 1 - sum(np.average(figures[fate], weights=rows) for fate in fates)
        text = f"of {sum(rows):,} {unit}s whose label the model lacks, {', '.join(shares)}, "
        text += f"and {max(0, named):.2%} get {'another' if 'unknown_normal' in fates else 'a'} class"
        if figures.get("known_rejected") is not None:
            text += f"\nof the other {unit}s, {figures['known_rejected']:.2%} are rejected"
        report.add("unknown labels", text)
