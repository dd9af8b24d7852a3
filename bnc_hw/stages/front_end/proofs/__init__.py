"""The proofs of a stream core: the front end, the table core behind it, and the join between them.

    roms.py       the ROMs hold the model's program
    schedule.py   each step takes its beats, runs every instruction, and then every term if a result is due
    framing.py    each step is counted into the right part of the right windows
    datapath.py   each instruction and term does what its word says
    handover.py   the table core gets the features, and its results reach the output
    timing.py     all that takes the cycles that core.json states

By induction over the steps of a recording, the RAMs then hold the model's signals and totals.
"""

from collections.abc import Iterator
from pkgutil import resolve_name

from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.stages.front_end.circuit.plan import StreamPlan
from bnc_hw.stages.front_end.proofs.datapath import Datapath
from bnc_hw.stages.front_end.proofs.framing import Framing
from bnc_hw.stages.front_end.proofs.handover import check_handover
from bnc_hw.stages.front_end.proofs.roms import check_program
from bnc_hw.stages.front_end.proofs.schedule import Schedule
from bnc_hw.stages.front_end.proofs.timing import check_timing, timed_claims
from bnc_hw.stages.front_end.proofs.wires import Wires
from bnc_hw.tools.proofs.clocks import check_ports
from bnc_hw.tools.proofs.design import Design
from bnc_hw.tools.proofs.partial import OTHERS, prove_local_rules
from bnc_hw.tools.proofs.results import GaveUp, Proof, ProofFailed
from bnc_hw.tools.proofs.symbolic.terms import Terms

_INDUCTION = "the front end's parts add up to the whole, by an induction over the steps that no solver checks"


def prove_stream(spec: CoreSpec, design: Design, max_states: int) -> Iterator[Proof]:
    """The table core is proved as any other, for whatever features it is given, and whenever."""
    yield from prove_local_rules(spec, design)
    assert isinstance(spec.plan, StreamPlan)
    wires = Wires(design, spec.plan.program)
    tables = _table_core(wires)
    check_ports(spec.tables, tables)
    # Without a reader, the features and all that makes them are left out of the Verilog.
    with_datapath = not tables.readers.keys().isdisjoint(tables.port_nets("s_axis_tdata"))
    try:
        method, schedule = _check_front_end(spec, wires, max_states, with_datapath=with_datapath)
    except ProofFailed as failure:
        raise ProofFailed(f"in the front end, {failure}", failure.name or "matches_model") from failure

    proofs = _prove_tables(spec, tables, max_states)
    check_timing(spec, schedule, tables)
    claims = timed_claims(spec)
    for proof in proofs:
        if proof.name in OTHERS:
            both = f"{method}; in the table core, {proof.method}"
            yield Proof(proof.name, "proved", both, assumes=_INDUCTION, own_claim=claims.get(proof.name))


def _prove_tables(spec: CoreSpec, tables: Design, max_states: int) -> list[Proof]:
    """Each property of the whole rests on all of these."""
    proofs: dict[str, Proof] = {}
    try:
        for proof in resolve_name(str(spec.architecture.proofs))(spec.tables, tables, max_states):
            if proof.status == "failed":
                raise ProofFailed(str(proof.problem), proof.name)
            if proof.status != "proved":
                raise GaveUp(f"in the table core, {proof.problem}")
            proofs[proof.name] = proof
    except ProofFailed as failure:
        first_open = next(name for name in OTHERS if name not in proofs)
        raise ProofFailed(f"in the table core, {failure}", failure.name or first_open) from failure
    return list(proofs.values())


def _check_front_end(
    spec: CoreSpec, wires: Wires, max_states: int, *, with_datapath: bool
) -> tuple[str, Schedule]:
    """Returns the method, and the schedule that the front end keeps."""
    assert isinstance(spec.plan, StreamPlan)
    terms = Terms()
    instructions = check_program(wires) if with_datapath else wires.program.instructions.rows
    states = check_handover(wires, terms, max_states)
    operations = [row["operation"] for row in instructions]
    schedule = Schedule(spec, wires, terms, operations)
    states += schedule.check(max_states, with_datapath=with_datapath)
    states += Framing(wires, terms, with_datapath=with_datapath).check(max_states)
    if with_datapath:
        Datapath(wires, terms, spec.plan.statistic_cycles).check()
    method = f"a visit to all {states:,} states of the front end's control"
    return method + ", and ABC's SAT solver on its datapath" * with_datapath, schedule


def _table_core(wires: Wires) -> Design:
    design = wires.design
    ports = {name: design.ports[name] for name in ("aclk", "aresetn")}
    for bus, stream in ("s_axis", "to_tables"), ("m_axis", "from_tables"):
        for role in "data", "valid", "last", "ready":
            name = f"{bus}_t{role}"
            ports[name] = {"direction": design.ports[name]["direction"], "bits": wires[f"{stream}_{role}"]}
    return design.between(ports)
