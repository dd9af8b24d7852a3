"""`bnc-hw synth`: a generated core's area, and its clock rate and fit on a chip."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from bnc_hw.cli.common import CORE_FOLDER, json_option, option_group
from bnc_hw.errors import BncWarning, InputError
from bnc_hw.reports import Report
from bnc_hw.tools.synthesis.devices import DEVICES

synthesis_options = option_group(
    click.option("--device", type=click.Choice(list(DEVICES)), default="xc7", help="The chip or family."),
    click.option(
        "--place-and-route/--no-place-and-route",
        default=True,
        help="On iCE40 and ECP5, also run nextpnr for the clock rate and the fit.",
    ),
)


@click.command()
@click.argument("folder", metavar="DIR", type=CORE_FOLDER)
@synthesis_options
@click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=1, help="The placer's seed.")
@json_option
def synth(folder: Path, as_json: bool, **options: Any) -> None:
    """Synthesize a core, print its LUTs, flip-flops and block RAMs, and put them in its data sheet."""
    from bnc_hw.core import Core
    from bnc_hw.export.folder import renew_area
    from bnc_hw.reports.hardware import report_latency, report_synthesis
    from bnc_hw.tools.synthesis.synthesize import FitError

    report, core = Report(), Core.open(folder)
    try:
        report_synthesis(report, core.synthesize(**options))
    except FitError as error:
        if error.report:
            report_synthesis(report, error.report)
            report.print(as_json)
        raise
    report_latency(report, core.spec.latency_cycles)
    report.print(as_json)
    with unless_read_only():
        renew_area(folder, core.spec, core.verilog, report)


@contextmanager
def unless_read_only() -> Iterator[None]:
    """For renewing a data sheet: the printed figures stand, even if the folder cannot take them."""
    try:
        yield
    except InputError as error:
        warnings.warn(f"the data sheet is unchanged: {error}", BncWarning, stacklevel=1)
