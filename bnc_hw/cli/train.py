"""`bnc-hw train`, and the training options that `compile` shares."""

from pathlib import Path
from typing import Any

import click

from bnc_hw.cli.common import DATA_PATH, OUTPUT_FILE, Decorator, json_option, option_group, take, typed
from bnc_hw.cli.data_options import (
    LAYOUT_OPTIONS,
    READER_OPTIONS,
    data_argument,
    layout_options,
    reader_options,
    split_options,
    stream_options,
)
from bnc_hw.cli.operating_point import confidence_option, operating_point_options
from bnc_hw.errors import flag
from bnc_hw.learn.registry import PARAMETERS
from bnc_hw.options.parameter import Parameter
from bnc_hw.reports import Report


def _option(name: str, parameter: Parameter) -> Decorator:
    spelling, default = flag(name, True), parameter.default
    if parameter.kind is bool:
        spelling += f"/{flag(name, False)}" if default else ""
        return click.option(spelling, is_flag=True, default=default, help=parameter.help)
    kind = click.Choice(parameter.choices) if parameter.choices else parameter.kind
    return click.option(spelling, type=kind, default=default, help=parameter.help)


def _parse_class_weights(_ctx: click.Context, _param: click.Parameter, texts: tuple[str, ...]) -> Any:
    if texts == ("balanced",):
        return "balanced"
    weights = {}
    for text in texts:
        try:
            label, weight = text.rsplit("=", 1)
            weights[label] = float(weight)
        except ValueError:
            raise click.BadParameter(f"write balanced alone, or LABEL=WEIGHT, not {text!r}") from None
    return weights or None


class_weight_option = click.option(
    "--class-weight",
    metavar="balanced|LABEL=WEIGHT",
    multiple=True,
    callback=_parse_class_weights,
    help="Count the rows of a class more, or all classes alike.",
)
training_options = option_group(
    *(_option(name, parameter) for name, parameter in PARAMETERS.items()),
    class_weight_option,
    click.option("--seed", type=int, default=0, help="The same data and seed give the same model."),
)


@click.command()
@data_argument()
@click.option("-o", "--output", type=OUTPUT_FILE, required=True, help="The model file to write.")
@click.option("--test", type=DATA_PATH, help="Labelled rows to report the accuracy on. They choose nothing.")
@split_options
@stream_options
@operating_point_options
@confidence_option
@training_options
@layout_options
@reader_options
@json_option
def train(
    data: list[Path], output: Path, test: Path | None, ordered: bool | None, as_json: bool, **options: Any
) -> None:
    """Learn a model from all the labelled rows in DATA."""
    import pandas as pd

    from bnc_hw.data import learn_layout
    from bnc_hw.data.copies import repeated_rows
    from bnc_hw.data.labelled import labelled_rows, reading_like, training_rows
    from bnc_hw.data.leaks import safe_splitter
    from bnc_hw.data.streams import framing_of, read_segments
    from bnc_hw.export.earlier_core import EarlierCore
    from bnc_hw.learn.estimator import classifier_for
    from bnc_hw.metrics.account import origin_of_given
    from bnc_hw.model import QuantizedNetwork
    from bnc_hw.operating_point import OperatingPoint
    from bnc_hw.reports.accuracy import report_on_rows, report_repeats, report_split
    from bnc_hw.reports.model import report_model
    from bnc_hw.reports.operating_point import report_operating_point
    from bnc_hw.stages.front_end.learn import STREAM_OPTIONS, with_default_tables
    from bnc_hw.stages.front_end.learn.rows import feature_rows

    point = OperatingPoint.of(options, alone=True)
    reading = take(options, (*READER_OPTIONS, "group"))
    EarlierCore(options["layout"]).warn_of_unkept_scores()
    columns, seed = take(options, LAYOUT_OPTIONS), options["seed"]
    if framing := framing_of(columns["layout"], **take(options, STREAM_OPTIONS)):
        segments = read_segments(data, framing, reading=reading, columns=columns, ordered=bool(ordered))
        validation, groups = options["holdout"] != "auto", segments.group_values
        features, dataset, splitter = feature_rows(
            segments, seed=seed, validation=validation, reserve=bool(point)
        )
        classifier = classifier_for(**with_default_tables(typed(options)), layout=features)
    else:
        dataset = training_rows(data, columns, **reading)
        layout, groups = learn_layout(dataset.X, dataset.y, label=dataset.label, **columns), dataset.groups
        splitter = safe_splitter(
            layout.codes(dataset.X), layout.class_indices(dataset.y), seed, groups, ordered
        )
        classifier = classifier_for(**typed(options), layout=layout)
    model = classifier.fit(dataset.X, pd.Series(dataset.y, name=dataset.label), groups=splitter).network_

    report = Report()
    report_model(report, model)
    if isinstance(model, QuantizedNetwork):
        text = f"{model.bits} bits each, {model.table_bits:,} in all"
        report.add("entries", text, bits=model.bits, table_bits=model.table_bits)
    report_operating_point(report, model)
    report_split(report, model)
    report.add_accuracy("training accuracy", "training_accuracy", model.accuracy(dataset.X, dataset.y))
    if test is not None:
        rows = labelled_rows(test, model.layout, **reading_like(reading, groups))
        report_on_rows(report, "test accuracy", model, rows, origin_of_given(groups, rows), ordered=ordered)
        if not framing:
            report_repeats(report, repeated_rows(model.layout.codes(dataset.X), model.layout.codes(rows.X)))
    model.save(output)  # last, so that a command that fails leaves the earlier model
    report.add("written", str(output))
    report.print(as_json)
