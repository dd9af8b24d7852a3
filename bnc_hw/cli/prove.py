"""`bnc-hw prove`: formal proofs about a generated core's Verilog."""

from pathlib import Path
from typing import Any

from bnc_hw.cli.common import core_argument, json_option
from bnc_hw.cli.flags import section
from bnc_hw.cli.help import command
from bnc_hw.cli.synth import unless_read_only
from bnc_hw.errors import BncError
from bnc_hw.reports import Report
from bnc_hw.tools.options import ProofOptions


@command(jobs={"A core": "prove out"}, usual=("timeout", "allow_unproved"))
@core_argument
@section(ProofOptions)
@json_option
def prove(folder: Path, as_json: bool, **options: Any) -> None:
    """Prove that a core's Verilog is its model for every input.

    The proofs also show that it keeps the rules of AXI4-Stream.
    """
    from bnc_hw.core import Core
    from bnc_hw.export.folder import renew_proofs
    from bnc_hw.reports.proofs import report_proofs
    from bnc_hw.tools.proofs import ProofError
    from bnc_hw.tools.proofs.results import CLAIMS

    report, core, failure = Report(), Core.open(folder), None
    try:
        result = core.prove(**ProofOptions.of(options).given)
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
