"""Shows that a stall changes nothing, so that the other proofs can count moving cycles alone."""

from collections.abc import Iterable
from functools import cached_property

from amaranth import Mux, Value

from bnc_hw.tools.proofs.design import Design, Net
from bnc_hw.tools.proofs.monitor import Monitor
from bnc_hw.tools.proofs.results import ProofFailed
from bnc_hw.tools.proofs.symbolic.machine import Machine
from bnc_hw.tools.proofs.symbolic.terms import Term, Terms, X, number

OUTPUTS = ("s_axis_tready", "m_axis_tvalid", "m_axis_tdata", "m_axis_tlast")


class Stalls:
    """`registers` are the flags of the skid buffer: all that read m_axis_tready.

    They have one value after a reset, one while the core moves, and the opposite while it is stalled. The
    model checker shows that with `rule`, and `check_holding` that nothing else changes unless it moves.
    """

    def __init__(self, design: Design, terms: Terms) -> None:
        self.design, self.terms = design, terms
        self.live = design.cone(design.port_nets(*OUTPUTS)) & design.registers.keys()
        flags = self.live & design.registers_reading(design.port_nets("m_axis_tready"))
        ports = {name: design.port_nets(name) for name in ("aresetn", "m_axis_tready")}
        machine = Machine(design, terms, flags, forced=ports)
        self.registers = machine.registers
        self._after_reset, _ = machine.step(machine.state({}), aresetn=(0,))
        self._moving, _ = machine.step(self._after_reset, aresetn=(1,), m_axis_tready=(1,))
        self._stalled = terms.invert(self._moving)
        self.others = self.live - flags
        self.running: dict[Net, Term] = {design.port_nets("aresetn")[0]: 1}

    def rule(self, monitor: Monitor) -> Value:
        """High if the flags do not have their value."""
        after_reset, stalled, moving = (
            number(word) or 0 for word in (self._after_reset, self._stalled, self._moving)
        )
        return monitor.probes["stall"] != Mux(
            monitor.was_reset, after_reset, Mux(monitor.was_stalled, stalled, moving)
        )

    @property
    def moving(self) -> dict[Net, Term]:
        """The nets that are fixed in every cycle in which the core moves."""
        return self.running | dict(zip(self.registers, self._moving, strict=True))

    @cached_property
    def any_state(self) -> dict[Net, Term]:
        """A variable for every register but the flags."""
        return {net: self.terms.variable() for net in self.design.registers if net in self.others}

    def after_reset(self, registers: Iterable[Net]) -> dict[Net, Term]:
        """What one cycle of reset makes of any state."""
        machine = Machine(self.design, self.terms, registers, fixed=dict.fromkeys(self.running, 0))
        return machine.named(machine.step(machine.state({}))[0])

    def control(self) -> set[Net]:
        """The registers that steer a moving core. No bit of a sample's data can reach them."""
        design = self.design
        steering = design.cone(design.port_nets(*OUTPUTS[:3]), stop=self.registers)
        return steering & self.others - design.fan_out(design.port_nets("s_axis_tdata"), stop=self.registers)

    def check_holding(self) -> None:
        if not self.registers or X in self._after_reset + self._moving:
            raise ProofFailed("the registers that read m_axis_tready are not those of a skid buffer")
        design, ready = self.design, {"ready": self.design.port_nets("s_axis_tready")}
        machine = Machine(
            design,
            self.terms,
            self.others,
            fixed=self.running,
            forced={"flags": self.registers},
            watched=ready,
        )
        state = machine.state(self.any_state)
        for flags in self._after_reset, self._stalled:
            following, seen = machine.step(state, flags=flags)
            if seen["ready"] != (0,):
                raise ProofFailed("s_axis_tready can be high while the core is stalled")
            for net, before, after in zip(machine.registers, state, following, strict=True):
                if before != after:
                    raise ProofFailed(f"{design.name_of(net)} can change while the core is stalled")
