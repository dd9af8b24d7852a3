"""`bnc-hw compile`: train, quantize, generate, simulate, prove and synthesize."""

from pathlib import Path
from typing import Any

import click

from bnc_hw.cli.build import baud_option
from bnc_hw.cli.common import DATA_PATH, json_option, option_group, typed
from bnc_hw.cli.data_options import (
    data_argument,
    layout_options,
    reader_options,
    split_options,
    stream_options,
)
from bnc_hw.cli.generate import core_options, folder_option, latency_option
from bnc_hw.cli.help import SectionedCommand, section
from bnc_hw.cli.operating_point import operating_point_options
from bnc_hw.cli.quantize import width_options
from bnc_hw.cli.simulate import simulation_options
from bnc_hw.cli.synth import synthesis_options
from bnc_hw.cli.train import training_options

budget_options = option_group(
    click.option(
        "--max-luts",
        type=click.IntRange(min=1),
        help="Search for the most accurate core of at most this many LUTs. Options you give stay fixed.",
    ),
    click.option(
        "--max-brams",
        type=click.IntRange(min=0),
        help="The same for block RAMs. With one or more, serial cores are tried too.",
    ),
    click.option(
        "--min-accuracy",
        type=float,
        metavar="SHARE",
        help="Search for the smallest core that reaches this on validation rows, at --confidence.",
    ),
    click.option(
        "--board",
        metavar="NAME|FILE",
        help="Search for the most accurate core that fits this board, and build its bitstream.",
    ),
)


timing_options = option_group(
    latency_option,
    click.option("--min-fmax", type=float, metavar="MHZ", help="Reach this clock rate."),
    click.option(
        "--max-ffs", type=click.IntRange(min=1), metavar="N", help="Use at most this many flip-flops."
    ),
)
prove_option = click.option(
    "--prove/--no-prove", default=None, help="Prove that the Verilog is the model.  [default: where quick]"
)
synth_option = click.option(
    "--synth/--no-synth", default=True, help="End with synthesis, or with the simulation's verdict."
)


@click.command(
    "compile", cls=SectionedCommand, usual=("output", "test", "label", "group", "window", "max_luts", "board")
)
@data_argument(required=False)
@folder_option
@click.option("--test", type=DATA_PATH, help="Labelled rows to report on.  [default: a fifth of DATA]")
@section("Rows that belong together", split_options)
@section("Sensor streams", stream_options)
@section("The operating point", operating_point_options)
@section("Budgets", budget_options, timing_options)
@section("The core", core_options)
@section(
    "The chip and the checks", synthesis_options, synth_option, simulation_options, prove_option, baud_option
)
@section("Reading DATA", reader_options)
@section("Columns on the wire", layout_options)
@section("Training", training_options)
@section("Widths of a float model", width_options)
@json_option
def compile_(data: list[Path] | None, as_json: bool, header_row: int | None, **options: Any) -> None:
    """From labelled rows to a verified, synthesized core. Without DATA, use scikit-learn's digits.

    \b
    The most accurate core within 1,000 LUTs, with the label in the last column:
      bnc-hw compile train.csv --test test.csv --max-luts 1000 -o out
    """
    from bnc_hw import flow

    # --no-header sets `header_row` too, which `typed` cannot see.
    flow.compile(data, header_row=header_row, **typed(options)).print(as_json)
