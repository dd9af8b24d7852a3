"""`bnc-hw prove`: formal proofs about a generated core's Verilog."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from bnc_hw.cli.common import CORE_FOLDER, json_option
from bnc_hw.reports import Report
from bnc_hw.tools import MAX_STATES

if TYPE_CHECKING:
    from bnc_hw.tools.proofs import Proof, ProofReport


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
    """Prove that a core keeps the rules of AXI4-Stream, and that no sum overflows."""
    from bnc_hw.core import Core
    from bnc_hw.tools.proofs import ProofError

    core = Core.open(folder)
    first_result = core.spec.beats + core.spec.latency_cycles
    try:
        _print(core.prove(max_states=max_states), first_result, as_json)
    except ProofError as error:
        if error.report:
            _print(error.report, first_result, as_json)
        raise


def _print(result: "ProofReport", first_result: int, as_json: bool) -> None:
    report, proofs = Report(), result.proofs.values()
    for proof in proofs:
        report.add(proof.name, f"{_outcome(proof)}: {proof.claim}", **{proof.name: proof.status})
    for heading, key in ("method", "method"), ("rests on", "assumes"):
        texts = dict.fromkeys(filter(None, (getattr(proof, key) for proof in proofs)))
        lines = [f"{text} ({', '.join(p.name for p in proofs if getattr(p, key) == text)})" for text in texts]
        if lines:
            report.add(heading, "\n".join(lines))
    depth = min((proof.depth for proof in proofs if proof.depth is not None), default=None)
    passed = all(proof.status != "failed" for proof in proofs)
    if depth is not None and passed:  # a failure ends the search, whatever the limit
        short = f", and a whole sample's result takes {first_result:,}" * (depth < first_result)
        report.add("depth", f"{depth:,} cycles{short}. A larger --max-states takes a serial core further")
    report.update(
        passed=passed,
        complete=result.complete,
        depth_cycles=depth,
        tool_version=result.tool_version,
    )
    report.print(as_json)


def _outcome(proof: "Proof") -> str:
    if proof.status == "bounded":
        return f"proved only for {proof.depth:,} cycles after a reset"
    return "proved for all time" if proof.status == "proved" else "FAILED"
