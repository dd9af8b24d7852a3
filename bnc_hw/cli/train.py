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
    from bnc_hw.data.streams import framing_of
    from bnc_hw.flow.train import train as train_model
    from bnc_hw.learn.loading import RowOptions
    from bnc_hw.operating_point import OperatingPoint
    from bnc_hw.stages.front_end.learn import STREAM_OPTIONS

    point = OperatingPoint.of(options, alone=True)
    rows = RowOptions(
        framing=framing_of(options["layout"], **take(options, STREAM_OPTIONS)),
        reading=take(options, (*READER_OPTIONS, "group")),
        columns=take(options, LAYOUT_OPTIONS),
        ordered=ordered,
        class_weight=options["class_weight"],
        seed=options["seed"],
    )
    training = {name: value for name, value in typed(options).items() if name in PARAMETERS}
    train_model(data, output, rows, training, point, test=test).print(as_json)
