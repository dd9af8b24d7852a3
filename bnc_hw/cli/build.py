"""`bnc-hw build`: a generated core behind a UART, as a bitstream for a board."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bnc_hw.boards import BOARDS, DEFAULT_BAUD
from bnc_hw.cli.common import CORE_FOLDER, Report, json_option
from bnc_hw.cli.synth import report_synthesis
from bnc_hw.tools.synthesis.devices import DEVICES

if TYPE_CHECKING:
    from bnc_hw.tools.board.bitstream import BuildReport

baud_option = click.option(
    "--baud",
    type=click.IntRange(300, 10**8),
    default=DEFAULT_BAUD,
    help="The UART's rate. `build` and `run` must be given the same.",
)


@click.command()
@click.argument("folder", metavar="DIR", type=CORE_FOLDER)
@click.option(
    "--board", required=True, metavar="NAME|FILE", help=f"{', '.join(BOARDS)}, or a board's Python file."
)
@baud_option
@click.option("--seed", type=click.IntRange(0, 10**9), default=1, help="The placer's first seed.")
@json_option
def build(folder: Path, as_json: bool, **options: Any) -> None:
    """Put a core behind a UART, and build a bitstream for a board."""
    from bnc_hw.core import Core

    result = Core.open(folder).build(folder, **options)
    report = Report()
    report_synthesis(report, result.core)
    report_build(report, result)
    report.print(as_json)


def report_build(report: Report, result: "BuildReport") -> None:
    """What a build adds to `report_synthesis` of its core."""
    report.add(
        "board",
        f"{result.board}, at {result.clock_mhz:g} MHz and {result.baud} baud",
        board=result.board,
        clock_mhz=result.clock_mhz,
        baud=result.baud,
    )
    if result.netlist_samples is not None:
        checked = f"equals the golden model on {result.netlist_samples:,} made-up rows"
        report.add("netlist", checked, netlist_samples=result.netlist_samples)
    if result.project is not None:
        command = f"cd {shlex.quote(str(result.project.parent))} && vivado -mode batch -source"
        report.add("bitstream", "not built: this chip needs Vivado", bitstream=None)
        report.add("project", f"({command} {result.project.name})", project=str(result.project))
    else:
        chip = DEVICES[result.core.device]
        report.add(
            "with the UART",
            f"{result.logic_cells:,} logic cells of {chip.luts:,}, {result.brams} block RAMs of {chip.brams}",
            board_logic_cells=result.logic_cells,
            board_brams=result.brams,
        )
        timing = f"met: {result.fmax_mhz:.1f} MHz, with seed {result.seed}"
        report.add("timing", timing, fmax_mhz=result.fmax_mhz, fits=True)
        report.add("bitstream", str(result.bitstream), bitstream=str(result.bitstream))
    report.add("program with", result.program_command, program_command=result.program_command)
