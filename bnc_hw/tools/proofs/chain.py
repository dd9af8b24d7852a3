"""Proves a core from the outside in: each stage that wraps it, and then the table core."""

from collections.abc import Callable, Iterator
from functools import partial

from bnc_hw.model.stage import Place
from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.tools.proofs.clocks import check_ports
from bnc_hw.tools.proofs.design import Design
from bnc_hw.tools.proofs.port_rules import BEYOND_PORT_RULES
from bnc_hw.tools.proofs.results import CLAIMS, GaveUp, Proof, ProofFailed

MAX_QUICK_ENTRIES, MAX_QUICK_CYCLES = 60_000, 250

Prover = Callable[[CoreSpec, Design, int], Iterator[Proof]]  # the number is `max_states`


def require_stage_proofs(spec: CoreSpec) -> None:
    """Every property but `one_clock` rests on all of the stages."""
    for stage in spec.stages:
        if stage.proof is None or stage.golden.place not in stage.proof.places:
            raise GaveUp(f"there is no proof for {stage.title}: `bnc-hw simulate` checks it")


def prove_chain(prove_tables: Prover, spec: CoreSpec, design: Design, max_states: int) -> Iterator[Proof]:
    stage = spec.outermost
    if stage is None:
        if spec.model.stages_at(Place.ON_SUMS):
            raise GaveUp("a stage on the sums is proved only with the stage that gives the tables their rows")
        yield from prove_tables(spec, design, max_states)
        return
    prove_rest = partial(_prove_rest, prove_tables, spec.rest, max_states)
    yield from stage.proof(stage.golden).prove(spec, design, max_states, prove_rest)


def _prove_rest(prove_tables: Prover, spec: CoreSpec, max_states: int, design: Design) -> list[Proof]:
    """Each property of the whole rests on all of these."""
    part = spec.outermost.title if spec.outermost else "the table core"
    proofs: dict[str, Proof] = {}
    try:
        check_ports(spec, design)
        for proof in prove_chain(prove_tables, spec, design, max_states):
            if proof.status == "failed":
                raise ProofFailed(str(proof.problem), proof.name)
            if proof.status != "proved":
                raise GaveUp(f"in {part}, {proof.problem}")
            proofs[proof.name] = proof
    except ProofFailed as failure:
        first_open = next((name for name in BEYOND_PORT_RULES if name not in proofs), None)
        raise ProofFailed(f"in {part}, {failure}", failure.name or first_open) from failure
    if missing := CLAIMS.keys() - {"one_clock", *proofs}:
        raise GaveUp(f"no proof covers {min(missing)} of {part}")
    return list(proofs.values())


def chain_is_quick(spec: CoreSpec) -> bool:
    return (
        spec.model.parameters <= MAX_QUICK_ENTRIES
        and spec.tables.latency_cycles + spec.tables.interval_cycles <= MAX_QUICK_CYCLES
        and all(stage.proof(stage.golden).is_quick() for stage in spec.stages if stage.proof)
    )
