"""The report's lines on a decision rule: its guarantee, and what it gave on labelled rows."""

from collections.abc import Mapping
from typing import Any

from bnc_hw.export.operating_point import guarantee_lines, reasons_of
from bnc_hw.model import Model, QuantizedNetwork
from bnc_hw.reports import Report

_HEADINGS = {"reject": "reject rule", "false_alarms": "alarm limit"}


def report_operating_point(report: Report, model: Model) -> None:
    if not isinstance(model, QuantizedNetwork):
        return
    if model.reject_index is not None:
        report["reject_index"] = model.reject_index
    for rule, reasons in reasons_of(model).items():
        report.add(_HEADINGS[rule], "\n".join(guarantee_lines(rule, reasons)))
        report.setdefault("operating_point", {})[rule] = {
            key: reasons[key] for key in reasons if key != "curve"
        }


def report_rule_figures(report: Report, figures: Mapping[str, Any]) -> None:
    """From the keys of an `Evaluation`."""
    if "answered" in figures:
        right = f", and {figures['answered_accuracy']:.2%} of those right" if figures["answered"] else ""
        report.add("answered", f"{figures['answered']:.2%} of the rows{right}; the rest count as wrong above")
    if "false_alarms" in figures:
        share = figures["false_alarms"]
        report.add("false alarms", "no row is normal" if share is None else f"{share:.2%} of the normal rows")
