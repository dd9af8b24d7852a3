"""The report's lines on a model's input and on its stages."""

from typing import cast

from bnc_hw.export.inputs import input_of
from bnc_hw.model import Model, QuantizedNetwork
from bnc_hw.model.stage import Place
from bnc_hw.reports import Report
from bnc_hw.stages.registry import record_of


def report_input(report: Report, model: Model) -> None:
    """All that comes before the tables."""
    for heading, text, keys in input_of(model).report_lines():
        report.add(heading, text, **keys)
    report_stages(report, model, Place.BEFORE_TABLES)


def report_stages(report: Report, model: Model, *places: Place) -> None:
    for stage in model.stages_at(*places):
        texts = record_of(stage).texts(cast(QuantizedNetwork, model), stage)
        report.lines += texts.report_lines()
        report.update(texts.report_keys())
