"""`bnc-hw synth`: a generated core's area, and its clock rate and fit on a chip."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bnc_hw.cli.common import CORE_FOLDER, Report, json_option, option_group
from bnc_hw.errors import BncWarning, InputError
from bnc_hw.tools.synthesis.devices import DEVICES

if TYPE_CHECKING:
    from bnc_hw.tools.synthesis.synthesize import SynthesisReport

SYNTHESIS_OPTIONS = ("device", "place_and_route")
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
    from bnc_hw.tools.synthesis.synthesize import FitError

    report, core = Report(), Core.open(folder)
    try:
        report_synthesis(report, core.synthesize(**options))
    except FitError as error:
        if error.report:
            report_synthesis(report, error.report)
            report.print(as_json)
        raise
    report.print(as_json)
    try:
        renew_area(folder, core.spec, core.verilog, report.values)
    except InputError as error:  # the figures stand, in a read-only folder too
        warnings.warn(f"the data sheet is unchanged: {error}", BncWarning, stacklevel=1)


def report_synthesis(report: Report, result: "SynthesisReport") -> None:
    chip = DEVICES[result.device]
    versions = result.tool_version
    report.add(
        "device", f"{chip.name} ({versions})", device=chip.name, tool_version=versions, fits=result.fits
    )
    report.add("LUTs", _share(result.luts, chip.luts), luts=result.luts)
    report.add("flip-flops", f"{result.ffs:,}", ffs=result.ffs)
    report.add("carry cells", f"{result.carries:,}", carries=result.carries)
    blocks = f"{_share(result.brams, chip.brams)}, in blocks of {chip.family.bram_bits // 1024} kbit"
    report.add("block RAMs", blocks, brams=result.brams)
    if result.logic_cells is not None:
        placed = f"{_share(result.logic_cells, chip.luts)}, with a register on every port"
        report.add("logic cells", placed, logic_cells=result.logic_cells)
        report.add("fmax", f"{result.fmax_mhz:.1f} MHz", fmax_mhz=result.fmax_mhz)


def _share(used: int, capacity: int | None) -> str:
    return f"{used:,} of {capacity:,} ({used / capacity:.0%})" if capacity else f"{used:,}"
