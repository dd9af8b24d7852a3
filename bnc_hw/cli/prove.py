"""`bnc-hw prove`: formal proofs about a generated core's Verilog."""

from pathlib import Path

import click

from bnc_hw.cli.common import CORE_FOLDER, json_option
from bnc_hw.cli.synth import unless_read_only
from bnc_hw.errors import BncError
from bnc_hw.reports import Report
from bnc_hw.tools import MAX_STATES


@click.command()
@click.argument("folder", metavar="DIR", type=CORE_FOLDER)
@click.option(
    "--max-states",
    type=click.IntRange(min=1),
    default=MAX_STATES,
    help="A serial core whose control logic has more states is proved only to a depth.",
)
@json_option
def prove(folder: Path, max_states: int, as_json: bool) -> None:
    """Prove that a core's Verilog is its model for every input, and keeps the rules of AXI4-Stream."""
    from bnc_hw.core import Core
    from bnc_hw.export.folder import renew_proofs
    from bnc_hw.reports.proofs import report_proofs
    from bnc_hw.tools.proofs import ProofError

    report, core, failure = Report(), Core.open(folder), None
    try:
        result = core.prove(max_states=max_states)
    except BncError as error:
        if not isinstance(error, ProofError) or error.report is None:
            with unless_read_only():
                renew_proofs(folder, core.spec, core.verilog, None)
            raise
        result, failure = error.report, error
    report_proofs(report, result, core.spec)
    report.print(as_json)
    with unless_read_only():
        renew_proofs(folder, core.spec, core.verilog, report["proofs"])
    if failure:
        raise failure
