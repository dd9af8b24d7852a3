"""The report's lines on a core's proofs."""

from pathlib import Path

from bnc_hw.core import Core
from bnc_hw.reports import Report
from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.shell import command_line
from bnc_hw.tools.proofs import ProofError, ProofReport, by_text, is_quick

_OUTCOMES = {"proved": "proved for all time", "unproved": "NOT PROVED", "failed": "FAILED"}
_NOT_WRITTEN = "No core was written. --no-prove writes it unproved"


def report_proofs(report: Report, result: ProofReport, spec: CoreSpec, *, passed: bool) -> None:
    """A line for each property, as `prove` prints them."""
    proofs = result.proofs.values()
    for proof in proofs:
        outcome = _OUTCOMES.get(proof.status) or f"proved only for {proof.depth:,} cycles after a reset"
        report.add(proof.name, f"{outcome}: {proof.claim}", **{proof.name: proof.status})
    for heading, lines in (
        ("not proved", result.problems),
        ("wrapper", _wrapper_note(spec)),
        ("method", by_text(proofs, "method")),
        ("rests on", by_text(proofs, "assumes")),
    ):
        if lines:
            report.add(heading, lines)
    depth = min((proof.depth for proof in proofs if proof.depth is not None), default=None)
    has_failure = any(proof.status == "failed" for proof in proofs)
    if depth is not None and not has_failure:  # a failure ends the search, whatever the limit
        first_result = spec.beats + spec.latency_cycles
        short = f", and the first result takes {first_result:,}" if depth < first_result else ""
        report.add("depth", f"{depth:,} cycles{short}")
    report.update(
        passed=passed,
        complete=result.complete,
        depth_cycles=depth,
        tool_version=result.tool_version,
        proofs=_statuses(result),
    )


def prove_for_report(report: Report, core: Core, folder: Path, wanted: bool | None) -> None:
    """One line, as `compile` prints it.

    By default only quick proofs are run, and what they leave open is named. If `wanted`, all must be proved.
    """
    if not (is_quick(core.spec) if wanted is None else wanted):
        reason = "not run" if wanted is False else "not run, as they take long for a core of this size"
        report.add("proofs", f"{reason}: {command_line('bnc-hw', 'prove', folder)}", proofs=None)
        return
    try:
        result = core.prove(allow_unproved=True)
    except ProofError as error:
        raise ProofError(f"{error}\n{_NOT_WRITTEN}", error.report) from error
    text = f"all {len(result.proofs)} hold for all time: the Verilog is the model, for every input"
    if not result.complete:
        proved = sum(proof.status == "proved" for proof in result.proofs.values())
        text = f"only {proved} of {len(result.proofs)} hold for all time. NOT PROVED:\n{result.problems}"
        if wanted:
            raise ProofError(f"--prove asks for every property, and {text}\n{_NOT_WRITTEN}", result)
    report.add("proofs", f"{text}\n{_wrapper_note(core.spec)}".strip(), proofs=_statuses(result))


def _wrapper_note(spec: CoreSpec) -> str:
    note = f"of {spec.top_name}, only one_clock is proved; simulation checks the rest"
    return note if spec.top_name != spec.name else ""


def _statuses(result: ProofReport) -> dict[str, str]:
    return {name: proof.status for name, proof in result.proofs.items()}
