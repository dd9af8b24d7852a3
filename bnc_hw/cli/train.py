"""`bnc-hw train`: a model from labelled data."""

from pathlib import Path
from typing import Any

import click

from bnc_hw.cli.common import (
    DATA_PATH,
    json_option,
    model_option,
)
from bnc_hw.cli.data_options import (
    data_argument,
    reading_section,
)
from bnc_hw.cli.flags import section
from bnc_hw.cli.help import command
from bnc_hw.learn.options import TrainingOptions
from bnc_hw.options.data import ColumnOptions, ImageOptions, SamplingOptions, SplitOptions, StreamOptions
from bnc_hw.options.quantizing import PointOptions


@command(
    jobs={
        "A table": "train train.csv --test test.csv -o model.json",
        "Few LUTs": "train train.csv --structure ferns -o model.json",
        "A sensor": "train takes/ --label-from-file --window 128 -o model.json",
    },
    usual=("output", "test", "label", "image", "window", "structure", "bits"),
)
@data_argument()
@section(
    model_option,
    click.option(
        "--test", type=DATA_PATH, help="Labelled rows to report the accuracy on. They choose nothing."
    ),
)
@section(SplitOptions)
@section(ImageOptions)
@section(StreamOptions)
@section(TrainingOptions, SamplingOptions)
@section(PointOptions)
@reading_section
@section(ColumnOptions)
@json_option
def train(data: list[Path], output: Path, test: Path | None, as_json: bool, **options: Any) -> None:
    """Learn a model from all the labelled rows in DATA."""
    from bnc_hw.flow.train import train as train_model
    from bnc_hw.learn.row_options import RowOptions
    from bnc_hw.operating_point import OperatingPoint

    training, point = TrainingOptions.of(options).given, OperatingPoint.of(options, alone=True)
    train_model(data, output, RowOptions.of(options, data), training, point, test=test).print(as_json)
