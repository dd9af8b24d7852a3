"""`bnc-hw prove`: formal proofs about a generated core's Verilog."""

from pathlib import Path
from typing import Any

import click

from bnc_hw.cli.common import CORE_FOLDER, json_option
from bnc_hw.cli.synth import unless_read_only
from bnc_hw.errors import BncError
from bnc_hw.reports import Report
from bnc_hw.tools import MAX_STATES, PROOF_SECONDS


@click.command()
@click.argument("folder", metavar="DIR", type=CORE_FOLDER)
@click.option(
    "--allow-unproved",
    is_flag=True,
    help="Exit with 0 if no property fails, though some are not proved for all time.",
)
@click.option(
    "--timeout",
    type=click.FloatRange(min=0, min_open=True),
    default=PROOF_SECONDS,
    metavar="SECONDS",
    help="Give up after this time.",
)
@click.option(
    "--max-states",
    type=click.IntRange(min=1),
    default=MAX_STATES,
    help="Give up on control logic that has more states.",
)
@json_option
def prove(folder: Path, as_json: bool, **options: Any) -> None:
    """Prove that a core's Verilog is its model for every input, and keeps the rules of AXI4-Stream."""
    from bnc_hw.core import Core
    from bnc_hw.export.folder import renew_proofs
    from bnc_hw.reports.proofs import report_proofs
    from bnc_hw.tools.proofs import ProofError
    from bnc_hw.tools.proofs.results import CLAIMS

    report, core, failure = Report(), Core.open(folder), None
    try:
        result = core.prove(**options)
    except BncError as error:
        if not isinstance(error, ProofError) or error.report is None:
            with unless_read_only():
                renew_proofs(folder, core.spec, core.verilog, dict.fromkeys(CLAIMS, "unproved"))
            raise
        result, failure = error.report, error
    report_proofs(report, result, core.spec, passed=failure is None)
    report.print(as_json)
    with unless_read_only():
        renew_proofs(folder, core.spec, core.verilog, report["proofs"])
    if failure:
        raise failure
