"""The report's lines on a core's proofs."""

from collections.abc import Iterable
from pathlib import Path

from bnc_hw.core import Core
from bnc_hw.reports import Report
from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.shell import command_line
from bnc_hw.tools.proofs import Proof, ProofError, ProofReport, is_quick

_OUTCOMES = {"proved": "proved for all time", "unproved": "NOT PROVED", "failed": "FAILED"}


def report_proofs(report: Report, result: ProofReport, spec: CoreSpec) -> None:
    """A line for each property, as `prove` prints them."""
    proofs = result.proofs.values()
    for proof in proofs:
        outcome = _OUTCOMES.get(proof.status) or f"proved only for {proof.depth:,} cycles after a reset"
        report.add(proof.name, f"{outcome}: {proof.claim}", **{proof.name: proof.status})
    unproved = [proof for proof in proofs if proof.status == "unproved"]
    for heading, lines in (
        ("not proved", _by_text(unproved, "problem")),
        ("wrapper", _wrapper_note(spec)),
        ("method", _by_text(proofs, "method")),
        ("rests on", _by_text(proofs, "assumes")),
    ):
        if lines:
            report.add(heading, lines)
    depth = min((proof.depth for proof in proofs if proof.depth is not None), default=None)
    passed = all(proof.status != "failed" for proof in proofs)
    if depth is not None and passed:  # a failure ends the search, whatever the limit
        first_result = spec.beats + spec.latency_cycles
        short = f", and a whole sample's result takes {first_result:,}" * (depth < first_result)
        report.add("depth", f"{depth:,} cycles{short}. A larger --max-states takes a serial core further")
    report.update(
        passed=passed,
        complete=result.complete,
        depth_cycles=depth,
        tool_version=result.tool_version,
        proofs=_statuses(result),
    )


def prove_for_report(report: Report, core: Core, folder: Path, wanted: bool | None) -> None:
    """One line, as `compile` prints it. By default only quick proofs are run."""
    if not (is_quick(core.spec) if wanted is None else wanted):
        reason = "not run" if wanted is False else "not run, as they take long for a core of this size"
        report.add("proofs", f"{reason}: {command_line('bnc-hw', 'prove', folder)}", proofs=None)
        return
    try:
        result = core.prove()
    except ProofError as error:
        raise ProofError(
            f"{error}\nNo core was written. --no-prove writes it unproved", error.report
        ) from error
    text = f"all {len(result.proofs)} hold for all time: the Verilog is the model, for every input"
    if not result.complete:
        proved = ", ".join(name for name, proof in result.proofs.items() if proof.status == "proved")
        unproved = [proof for proof in result.proofs.values() if proof.status == "unproved"]
        text = f"only {proved} hold for all time\n{_by_text(unproved, 'problem')}".strip()
    report.add("proofs", f"{text}\n{_wrapper_note(core.spec)}".strip(), proofs=_statuses(result))


def _wrapper_note(spec: CoreSpec) -> str:
    return f"of {spec.top_name}, only one_clock is proved; simulation checks the rest" if spec.bus else ""


def _statuses(result: ProofReport) -> dict[str, str]:
    return {name: proof.status for name, proof in result.proofs.items()}


def _by_text(proofs: Iterable[Proof], key: str) -> str:
    """Each distinct text, with the properties that have it."""
    names: dict[str, list[str]] = {}
    for proof in proofs:
        names.setdefault(getattr(proof, key), []).append(proof.name)
    return "\n".join(f"{text} ({', '.join(own)})" for text, own in names.items() if text)
