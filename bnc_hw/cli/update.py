"""`bnc-hw update`: a new model for a reloadable core."""

from pathlib import Path
from typing import Any

import click

from bnc_hw.cli.common import CORE_FOLDER, DATA_PATH, json_option, typed
from bnc_hw.cli.data_options import data_argument, reader_options, split_options
from bnc_hw.cli.generate import folder_option
from bnc_hw.cli.help import SectionedCommand, section
from bnc_hw.cli.operating_point import confidence_option, operating_point_options
from bnc_hw.cli.simulate import simulation_options
from bnc_hw.cli.train import training_options


@click.command(cls=SectionedCommand, usual=("output", "test", "force"))
@click.argument("core", type=CORE_FOLDER)
@data_argument(name="SOURCE")
@folder_option
@click.option("--test", type=DATA_PATH, help="Labelled rows to report on.  [default: a fifth of the data]")
@click.option("--force", is_flag=True, help="Take a model that loses a class or a rule, or is clearly worse.")
@section("Rows that belong together", split_options)
@section("The operating point", operating_point_options, confidence_option)
@section("The checks", simulation_options)
@section("Reading data", reader_options)
@section("Training", training_options)
@json_option
def update(core: Path, data: list[Path], as_json: bool, header_row: int | None, **options: Any) -> None:
    """Give a reloadable core a new model. The Verilog stays the same, and NAME.bin holds the model.

    SOURCE is a quantized model's .json file, or labelled data, from which the most accurate model that fits
    CORE is trained. Groups, class weights and the operating point are those of CORE's model unless given.
    A model that loses a class, or is clearly worse than CORE's, is refused.

    \b
      bnc-hw update out all-rows.csv --test test.csv -o out-2
    """
    from bnc_hw.flow.update import update as update_core

    # --no-header sets `header_row` too, which `typed` cannot see.
    update_core(core, data, header_row=header_row, **typed(options)).print(as_json)
