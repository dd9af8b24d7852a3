"""The rules that the registers at a core's ports keep by themselves."""

from collections.abc import Iterator

from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.tools.proofs.design import Design
from bnc_hw.tools.proofs.handshake import prove_rules
from bnc_hw.tools.proofs.results import CLAIMS, Proof
from bnc_hw.tools.proofs.stalls import OUTPUTS, Stalls
from bnc_hw.tools.proofs.symbolic.terms import Terms

PORT_RULES = ("reset", "valid_holds")  # they need only the registers at the ports, and those before them
BEYOND_PORT_RULES = [name for name in CLAIMS if name not in ("one_clock", *PORT_RULES)]


def prove_port_rules(spec: CoreSpec, design: Design) -> Iterator[Proof]:
    stalls = Stalls(design, Terms())
    registers = design.cone(design.port_nets(*OUTPUTS[:2]), one_cycle=True) & stalls.live
    registers |= design.cone(design.next_values(registers), one_cycle=True) & stalls.live
    return prove_rules(spec, stalls, PORT_RULES, registers, stalls_as_a_whole=False)
