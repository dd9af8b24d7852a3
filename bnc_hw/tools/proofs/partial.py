"""Cores of which only a part is proved: those with a stream's front end, and reloadable ones."""

from collections.abc import Iterator
from pkgutil import resolve_name

from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.tools.proofs.clocks import check_ports
from bnc_hw.tools.proofs.design import Design
from bnc_hw.tools.proofs.front_end import check_program
from bnc_hw.tools.proofs.handshake import prove_rules
from bnc_hw.tools.proofs.results import CLAIMS, Proof, ProofFailed
from bnc_hw.tools.proofs.stalls import OUTPUTS, Stalls
from bnc_hw.tools.proofs.symbolic.terms import Terms

LOCAL_RULES = ("reset", "valid_holds")  # they need only the registers next to the ports
OTHERS = [name for name in CLAIMS if name not in ("one_clock", *LOCAL_RULES)]

_BEHIND_A_FRONT_END = (
    "proved of the table core, and the front end's ROMs hold the model; only simulation checks its datapath"
)
_RELOADABLE = "the core runs whatever program was loaded; only simulation checks that, and the load port"


def prove_reloadable(spec: CoreSpec, design: Design, _max_states: int) -> Iterator[Proof]:
    yield from _prove_local_rules(spec, design)
    yield from (Proof(name, "unproved", "", problem=_RELOADABLE) for name in OTHERS)


def prove_stream(spec: CoreSpec, design: Design, max_states: int) -> Iterator[Proof]:
    """The table core is proved as any other, for whatever features it is given. Its failures count."""
    yield from _prove_local_rules(spec, design)
    tables = _table_core(design)
    check_ports(spec.tables, tables)
    # Without a reader, the features and their ROMs are left out of the Verilog.
    if spec.model.windows and not tables.readers.keys().isdisjoint(tables.port_nets("s_axis_tdata")):
        check_program(spec.model.windows, design)
    for proof in resolve_name(str(spec.architecture.proofs))(spec.tables, tables, max_states):
        if proof.status == "failed":
            raise ProofFailed(f"in the table core, {proof.problem}", proof.name)
        if proof.name in OTHERS:
            problem = _BEHIND_A_FRONT_END if proof.status == "proved" else proof.problem
            yield Proof(
                proof.name, "unproved", proof.method, problem=problem or "the table core is too large"
            )


def _prove_local_rules(spec: CoreSpec, design: Design) -> Iterator[Proof]:
    stalls = Stalls(design, Terms())
    registers = design.cone(design.port_nets(*OUTPUTS[:2]), one_cycle=True) & stalls.live
    return prove_rules(spec, stalls, LOCAL_RULES, registers, stalls_as_a_whole=False)


def _table_core(design: Design) -> Design:
    ports = {name: design.ports[name] for name in ("aclk", "aresetn")}
    for bus, stream in ("s_axis", "to_tables"), ("m_axis", "from_tables"):
        for role in "data", "valid", "last", "ready":
            name = f"{bus}_t{role}"
            nets = design.wire(rf"u_handover\.{stream}_{role}", "the table core")
            ports[name] = {"direction": design.ports[name]["direction"], "bits": nets}
    return design.between(ports)
