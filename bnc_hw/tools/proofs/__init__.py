"""Formal proofs about a core's Verilog text: it keeps the rules of AXI4-Stream, and computes its model."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from bnc_hw.errors import CheckError, InputError
from bnc_hw.progress import signs_of_life
from bnc_hw.rtl.probes import core_probes
from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.tools import MAX_STATES, PROOF_SECONDS
from bnc_hw.tools.programs import yowasp_version
from bnc_hw.tools.proofs.architectures import architecture_proof
from bnc_hw.tools.proofs.chain import require_stage_proofs
from bnc_hw.tools.proofs.clocks import prove_one_clock
from bnc_hw.tools.proofs.design import read_design
from bnc_hw.tools.proofs.results import CLAIMS, GaveUp, Proof, ProofFailed
from bnc_hw.tools.proofs.startup import after_startup
from bnc_hw.tools.proofs.subset import check_subset
from bnc_hw.tools.time_limit import OutOfTime, time_limit

__all__ = ["Proof", "ProofError", "ProofReport", "by_text", "is_quick", "prove"]

MAX_QUICK_CLASSES = 32

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ProofReport:
    """`proofs` has one `Proof` for each property, by its name."""

    proofs: dict[str, Proof]
    tool_version: str

    @property
    def complete(self) -> bool:
        """Whether every property is proved for all time."""
        return all(proof.status == "proved" for proof in self.proofs.values())

    @property
    def problems(self) -> str:
        """Why properties are left open: each reason, with their names."""
        left_open = (proof for proof in self.proofs.values() if proof.status in ("bounded", "unproved"))
        return by_text(left_open, "problem")


def by_text(proofs: Iterable[Proof], key: str) -> str:
    """Each distinct text, with the properties that have it."""
    names: dict[str, list[str]] = {}
    for proof in proofs:
        names.setdefault(getattr(proof, key), []).append(proof.name)
    return "\n".join(f"{text} ({', '.join(own)})" for text, own in names.items() if text)


class ProofError(CheckError):
    """A property does not hold, or is not proved for all time. `report` holds all the proofs."""

    def __init__(self, message: str, report: ProofReport | None = None) -> None:
        super().__init__(message)
        self.report = report


def is_quick(spec: CoreSpec) -> bool:
    """Whether the proofs take about as long as a simulation, or less."""
    return len(spec.model.classes) <= MAX_QUICK_CLASSES and architecture_proof(spec).is_quick(spec)


def prove(
    spec: CoreSpec,
    verilog: str,
    *,
    allow_unproved: bool = False,
    max_states: int = MAX_STATES,
    timeout: float = PROOF_SECONDS,
) -> ProofReport:
    """Raises `ProofError` if a proof fails, or without `allow_unproved` if one is left open."""
    if max_states < 1:
        raise InputError(f"max_states must be 1 or more, not {max_states!r}")
    if not timeout > 0:
        raise InputError(f"timeout must be more than 0 seconds, not {timeout!r}")
    logger.info("Proving")
    proofs: dict[str, Proof] = {}
    with (
        time_limit(timeout),
        signs_of_life(lambda: f"Proving: {len(CLAIMS) - len(proofs)} properties are left"),
    ):
        for proof in each_proof(spec, verilog, max_states):
            proofs[proof.name] = proof
    failures = [proof for proof in proofs.values() if proof.status == "failed"]
    for name in CLAIMS.keys() - proofs.keys():
        proofs[name] = Proof(name, "failed", "", problem=f"its proof ended when {failures[-1].name} failed")
    report = ProofReport({name: proofs[name] for name in CLAIMS}, yowasp_version("yosys"))
    if failures:
        lines = [f"{proof.name}: {proof.problem}" for proof in failures]
        raise ProofError("\n  ".join(["a proof failed:", *lines]), report)
    if not (report.complete or allow_unproved):
        lines = ["not every property is proved for all time:", *report.problems.splitlines()]
        raise ProofError("\n  ".join(lines) + "\n--allow-unproved accepts what is proved", report)
    return report


def each_proof(spec: CoreSpec, verilog: str, max_states: int = MAX_STATES) -> Iterator[Proof]:
    """The proofs as they end. A failure on which the others rest is the last."""
    remaining = list(CLAIMS)
    try:
        check_subset(verilog, f"{spec.name}.v")
        design = read_design(spec.name, verilog, core_probes(spec))
        wrapper = read_design(spec.top_name, verilog) if spec.top_name != spec.name else None
        yield prove_one_clock(spec, design, wrapper)
        remaining.remove("one_clock")
        require_stage_proofs(spec)
        design = after_startup(spec, design)
        for proof in architecture_proof(spec).prove(spec, design, max_states):
            remaining.remove(proof.name)
            yield proof
        yield from (Proof(name, "unproved", "", problem="no proof covers it") for name in remaining)
    except ProofFailed as failure:
        yield Proof(failure.name or remaining[0], "failed", "", problem=str(failure))
    except GaveUp as reason:
        yield from (Proof(name, "unproved", "", problem=str(reason)) for name in remaining)
    except OutOfTime as limit:
        problem = f"the proofs gave up after {limit.seconds:g} s: `bnc-hw prove --timeout` gives them longer"
        yield from (Proof(name, "unproved", "", problem=problem) for name in remaining)
