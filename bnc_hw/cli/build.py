"""`bnc-hw build`: a generated core behind a UART, as a bitstream for a board."""

from pathlib import Path
from typing import Any

import click

from bnc_hw.boards import BOARDS, DEFAULT_BAUD
from bnc_hw.cli.common import CORE_FOLDER, json_option
from bnc_hw.reports import Report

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
    from bnc_hw.reports.hardware import report_build, report_synthesis

    result = Core.open(folder).build(folder, **options)
    report = Report()
    report_synthesis(report, result.core)
    report_build(report, result)
    report.print(as_json)
