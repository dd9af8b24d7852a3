"""`bnc-hw update`: a new model for a reloadable core."""

from pathlib import Path
from typing import Any

import click

from bnc_hw.cli.common import CORE_FOLDER, folder_option, json_option
from bnc_hw.cli.data_options import data_argument, held_out_option, reading_section
from bnc_hw.cli.flags import option, section
from bnc_hw.cli.help import command
from bnc_hw.learn.options import TrainingOptions
from bnc_hw.learn.registry import HOLDOUT
from bnc_hw.options.data import SamplingOptions, SplitOptions
from bnc_hw.options.quantizing import PointOptions
from bnc_hw.tools.options import SimulationOptions

_SEARCHED = TrainingOptions.without("holdout").parameters()


@command(
    jobs={
        "From data": "update out all-rows.csv --test test.csv -o out-2",
        "From a model": "update out model.json --test test.csv -o out-2",
    },
    usual=("output", "test", "force"),
)
@click.argument("core", type=CORE_FOLDER)
@data_argument(name="SOURCE")
@section(
    folder_option,
    held_out_option,
    click.option(
        "--force", is_flag=True, help="Take a model that loses a class or a rule, or is clearly worse."
    ),
)
@section(SplitOptions)
@section(PointOptions)
@section(SimulationOptions)
@reading_section
@section(
    *(option(name, each, default_text="the search's choice") for name, each in _SEARCHED.items()),
    option("holdout", HOLDOUT, help="Refused: the search ends by training on all the rows.", default=None),
    SamplingOptions,
    heading=TrainingOptions.HEADING,
)
@json_option
def update(core: Path, data: list[Path], as_json: bool, **options: Any) -> None:
    """Give a reloadable core a new model, with the same Verilog.

    SOURCE is a quantized model's .json file, or labelled data, from which the most accurate model that fits
    CORE is trained. Groups, class weights and the operating point are those of CORE's model unless given.
    A model that loses a class, or is clearly worse than CORE's, is refused. NAME.bin holds the model.
    """
    from bnc_hw.flow.update import update as update_core

    update_core(core, data, **options).print(as_json)
