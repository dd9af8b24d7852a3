"""`bnc-hw simulate`: a generated core's Verilog against the golden model."""

from pathlib import Path
from typing import Any

import click

from bnc_hw.cli.common import CORE_FOLDER, OUTPUT_FILE, json_option, option_group, take
from bnc_hw.cli.data_options import READER_OPTIONS, data_argument, reader_options
from bnc_hw.errors import InputError
from bnc_hw.reports import Report
from bnc_hw.tools import SIMULATORS
from bnc_hw.tools.synthesis.devices import DEVICES

simulation_options = option_group(
    click.option(
        "--simulator",
        type=click.Choice(SIMULATORS),
        default="auto",
        help="auto takes the first that it finds of cxxrtl, icarus and amaranth.",
    ),
    click.option("--waves", type=OUTPUT_FILE, help="Write the waveforms to this VCD file, pass or fail."),
)


@click.command()
@click.argument("folder", metavar="DIR", type=CORE_FOLDER)
@data_argument()
@simulation_options
@click.option(
    "--netlist", is_flag=True, help="Synthesize first, and check the netlist instead of the Verilog."
)
@click.option(
    "--device",
    type=click.Choice([name for name, device in DEVICES.items() if device.family.cell_models]),
    help="What --netlist synthesizes for.  [default: xc7]",
)
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Draws the stress pass.")
@reader_options
@json_option
def simulate(
    folder: Path, data: list[Path], netlist: bool, device: str | None, as_json: bool, **options: Any
) -> None:
    """Check a core's Verilog against the golden model, on every row of DATA."""
    from bnc_hw.core import Core
    from bnc_hw.data import read_rows
    from bnc_hw.reports.hardware import report_simulation
    from bnc_hw.tools.simulation.simulate import SimulationError

    if device and not netlist:
        raise InputError("--device chooses the netlist's cells: add --netlist, or leave it out")
    options["netlist"] = device or "xc7" if netlist else None
    core = Core.open(folder)
    layout = core.spec.model.layout
    rows = read_rows(data, layout, **take(options, READER_OPTIONS))
    report = Report()
    try:
        report_simulation(report, core.simulate(rows.X, **options), layout, rows.y)
    except SimulationError as error:
        if error.report:
            report_simulation(report, error.report, layout, rows.y)
            report.print(as_json)
        raise
    report.print(as_json)
