"""Formal proofs about a core's Verilog text: the rules of AXI4-Stream, and that no sum overflows."""

import logging
from dataclasses import dataclass
from pkgutil import resolve_name

from bnc_hw.errors import CheckError, InputError
from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.tools import MAX_STATES
from bnc_hw.tools.programs import yowasp_version
from bnc_hw.tools.proofs.clocks import prove_one_clock
from bnc_hw.tools.proofs.design import Design
from bnc_hw.tools.proofs.results import CLAIMS, Proof

__all__ = ["Proof", "ProofError", "ProofReport", "prove"]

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


class ProofError(CheckError):
    """A property does not hold, or its proof does not go through. `report` holds all the proofs."""

    def __init__(self, message: str, report: ProofReport | None = None) -> None:
        super().__init__(message)
        self.report = report


def prove(spec: CoreSpec, verilog: str, *, max_states: int = MAX_STATES) -> ProofReport:
    """Raises `ProofError` if a proof fails. A serial core with more states is proved only to a depth."""
    if spec.architecture.proofs is None:
        raise InputError(f"there is no proof for the {spec.arch} architecture: use `bnc-hw simulate`")
    logger.info("Reading the Verilog")
    design = Design(spec.name, verilog)
    logger.info("Proving")
    proofs = {"one_clock": prove_one_clock(design)}
    if proofs["one_clock"].status == "proved":
        proofs |= resolve_name(spec.architecture.proofs)(spec, design, max_states)
    else:
        proofs = {
            name: Proof(name, "failed", "", problem="it rests on one_clock") for name in CLAIMS
        } | proofs
    report = ProofReport({name: proofs[name] for name in CLAIMS}, yowasp_version("yosys"))
    failures = [f"{proof.name}: {proof.problem}" for proof in report.proofs.values() if proof.problem]
    if failures:
        raise ProofError("\n  ".join(["a proof failed:", *failures]), report)
    return report
