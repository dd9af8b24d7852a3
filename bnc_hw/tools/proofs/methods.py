"""How each architecture is proved. Its record names its function here."""

from bnc_hw.rtl.parallel.plan import ParallelPlan
from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.tools.proofs import handshake, parallel_sums
from bnc_hw.tools.proofs.design import Design
from bnc_hw.tools.proofs.results import Proof
from bnc_hw.tools.proofs.serial_sums import SerialSums


def prove_parallel(spec: CoreSpec, design: Design, _max_states: int) -> dict[str, Proof]:
    assert isinstance(spec.plan, ParallelPlan)
    proofs = handshake.prove_by_pdr(spec, design)
    return proofs | {"no_overflow": parallel_sums.prove_no_overflow(spec.plan, design)}


def prove_serial(spec: CoreSpec, design: Design, max_states: int) -> dict[str, Proof]:
    sums = SerialSums(spec, design)
    proofs = handshake.prove_by_search(spec, design, sums.probes, sums.rules, most_states=max_states)
    return proofs | {"no_overflow": sums.prove(proofs["no_overflow"])}
