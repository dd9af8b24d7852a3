"""`bnc-hw synth`: a generated core's area, and its clock rate and fit on a chip."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bnc_hw.cli.common import core_argument, json_option
from bnc_hw.cli.flags import section
from bnc_hw.cli.help import command
from bnc_hw.errors import BncWarning, InputError
from bnc_hw.reports import Report
from bnc_hw.tools.options import PlacerOptions, SynthesisOptions


@command(jobs={"Area": "synth out", "Clock rate and fit": "synth out --device ice40up5k"}, usual=("device",))
@core_argument
@section(SynthesisOptions, PlacerOptions)
@json_option
def synth(folder: Path, as_json: bool, **options: Any) -> None:
    """Measure a core's area and clock rate.

    Its LUTs, flip-flops and block RAMs go into its data sheet.
    """
    from bnc_hw.core import Core
    from bnc_hw.export.folder import renew_area
    from bnc_hw.reports.hardware import report_latency, report_synthesis
    from bnc_hw.tools.synthesis.synthesize import FitError

    report, core = Report(), Core.open(folder)
    given = SynthesisOptions.of(options).given | PlacerOptions.of(options).given
    try:
        report_synthesis(report, core.synthesize(**given))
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
