"""`bnc-hw quantize`: widths for a float model, and an operating point for any model."""

from pathlib import Path
from typing import Any

import click

from bnc_hw.cli.common import DATA_PATH, json_option, model_argument, model_option
from bnc_hw.cli.data_options import grouped_reading_section
from bnc_hw.cli.flags import section
from bnc_hw.cli.help import command
from bnc_hw.options.data import SamplingOptions
from bnc_hw.options.quantizing import PointOptions, WidthOptions


@command(
    jobs={
        "Given widths": "quantize model.json --bits 4 -o small.json",
        "Narrowest": "quantize model.json --data unseen.csv -o small.json",
    },
    usual=("output", "data", "bits", "max_loss", "reject_for_accuracy"),
)
@model_argument
@section(
    model_option,
    click.option(
        "--data",
        type=DATA_PATH,
        help="Labelled rows that training never saw, to choose widths and thresholds on.",
    ),
)
@section(WidthOptions.without("confidence"), SamplingOptions.only("class_weight"))
@section(PointOptions)
@grouped_reading_section
@json_option
def quantize(model_file: Path, output: Path, data: Path | None, as_json: bool, **options: Any) -> None:
    """Round a float model to fixed point.

    The widths are those given, or the narrowest that keep --max-loss. It also sets an operating
    point, on a quantized model too.
    """
    from bnc_hw.flow.quantize import quantize_file

    quantize_file(model_file, output, data, options).print(as_json)
