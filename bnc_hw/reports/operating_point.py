"""The report's lines on how sums become results, and on what that gave on labelled rows."""

from collections.abc import Mapping
from typing import Any

from bnc_hw.model import Model
from bnc_hw.model.stage import Place
from bnc_hw.reports import Report
from bnc_hw.reports.stages import report_stages


def report_operating_point(report: Report, model: Model) -> None:
    """The lines of the stages after the tables."""
    report_stages(report, model, Place.ON_SUMS, Place.DECISION, Place.AFTER_DECISION)


def report_rule_figures(report: Report, figures: Mapping[str, Any]) -> None:
    """From the keys of an `Evaluation`."""
    if "answered" in figures:
        right = f", and {figures['answered_accuracy']:.2%} of those right" if figures["answered"] else ""
        report.add("answered", f"{figures['answered']:.2%} of the rows{right}; the rest count as wrong above")
    if "false_alarms" in figures:
        share = figures["false_alarms"]
        report.add("false alarms", "no row is normal" if share is None else f"{share:.2%} of the normal rows")
