"""`train`: from labelled rows to a model's file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bnc_hw.export.earlier_core import EarlierCore
from bnc_hw.flow.accuracy import report_overlap
from bnc_hw.learn.row_options import RowOptions
from bnc_hw.learn.training import learn_model
from bnc_hw.model import QuantizedNetwork
from bnc_hw.operating_point import OperatingPoint
from bnc_hw.reports import Report
from bnc_hw.reports.accuracy import report_on_rows, report_split
from bnc_hw.reports.model import report_model
from bnc_hw.reports.operating_point import report_operating_point
from bnc_hw.stages.events.model import Events


def train(
    data: Any,
    output: Path,
    options: RowOptions,
    training: Mapping[str, Any],
    point: OperatingPoint | None = None,
    *,
    test: Any = None,
) -> Report:
    """Learn from all of `data`. `training` has only the learner's options that the user gave."""
    EarlierCore(options.columns.get("layout")).warn_of_unkept_scores()
    model, rows = learn_model(data, options, training, point, test=test)

    report = Report()
    report_model(report, model)
    if isinstance(model, QuantizedNetwork):
        text = f"{model.bits} bits each, {model.table_bits:,} in all"
        report.add("entries", text, bits=model.bits, table_bits=model.table_bits)
    report_operating_point(report, model)
    report_split(report, model)
    if not (model.is_monitor or Events.of(model)):
        accuracy = float((model.decide_codes(rows.codes) == rows.targets).mean())
        report.add_accuracy("training accuracy", "training_accuracy", accuracy)
    if rows.test is not None:
        report_on_rows(
            report, "test accuracy", model, rows.test.rows, rows.test.origin, ordered=options.ordered
        )
        report_overlap(report, rows)
    model.save(output)  # last, so that a command that fails leaves the earlier model
    report.add("written", str(output))
    return report
