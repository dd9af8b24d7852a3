"""`bnc-hw compile`: train, quantize, generate, simulate, prove and synthesize."""

from pathlib import Path
from typing import Any

from bnc_hw.boards import BoardOptions
from bnc_hw.cli.common import (
    folder_option,
    json_option,
)
from bnc_hw.cli.data_options import (
    data_argument,
    held_out_option,
    reading_section,
)
from bnc_hw.cli.flags import section
from bnc_hw.cli.help import command
from bnc_hw.learn.options import TrainingOptions
from bnc_hw.options.data import ColumnOptions, ImageOptions, SamplingOptions, SplitOptions, StreamOptions
from bnc_hw.options.limits import GoalOptions, Limits
from bnc_hw.options.quantizing import PointOptions, WidthOptions
from bnc_hw.rtl.options import CoreOptions
from bnc_hw.tools.options import CheckOptions, SimulationOptions, SynthesisOptions


@command(
    "compile",
    jobs={
        "A table": "compile train.csv --test test.csv --max-luts 1000 -o out",
        "A sensor": "compile takes/ --label-from-file --window 128 -o out",
        "Images": "compile train.csv --image 28x28 --max-brams 8 -o out",
        "Keywords": "compile takes/ --window 8000 --events -o out",
        "A monitor": "compile log.csv --normal ok --max-false-alarms 0.01 -o out",
        "A board": "compile train.csv --board icebreaker -o out",
        "For a CPU": "compile train.csv --bus axi-lite -o out",
    },
    usual=("output", "test", "label", "window", "max_luts", "board"),
)
@data_argument(required=False)
@section(folder_option, held_out_option)
@section(SplitOptions)
@section(ImageOptions)
@section(StreamOptions)
@section(
    Limits,
    GoalOptions,
    note="With --max-luts, --max-brams or --board, search for the most accurate core within all the limits.",
)
@section(SynthesisOptions, BoardOptions, heading="The chip and the board")
@section(PointOptions)
@section(CoreOptions.without("max_latency", "lut_inputs"))
@section(CheckOptions, SimulationOptions)
@reading_section
@section(ColumnOptions)
@section(
    TrainingOptions,
    SamplingOptions,
    note="A search keeps those that you give, and chooses the rest. Where a bound chooses the widths of a "
    "float model, --binning is rounded.",
)
@section(WidthOptions.without("bits", "confidence"))
@json_option
def compile_(data: list[Path] | None, as_json: bool, **options: Any) -> None:
    """From labelled data to a verified, synthesized core.

    Without DATA, use scikit-learn's digits.
    """
    from bnc_hw import flow

    flow.compile(data, **options).print(as_json)
