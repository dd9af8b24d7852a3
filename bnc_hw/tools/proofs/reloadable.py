"""A reloadable core's handshakes, whatever is loaded and whenever. No proof covers what it computes."""

from collections.abc import Iterator
from typing import NamedTuple

from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.tools.proofs.design import Design, Net
from bnc_hw.tools.proofs.port_rules import prove_port_rules
from bnc_hw.tools.proofs.results import GaveUp, Proof, ProofFailed
from bnc_hw.tools.proofs.stalls import OUTPUTS
from bnc_hw.tools.proofs.symbolic.machine import Machine, State, States
from bnc_hw.tools.proofs.symbolic.terms import Term, Terms, X

MAX_QUICK_RAM_BITS = 1 << 16  # of the tables
_INPUTS = ("aresetn", "s_axis_tvalid", "s_axis_tlast", "m_axis_tready")
_RUNS_ANY_IMAGE = (
    "a reloadable core runs whatever image was loaded, and no proof covers that: `bnc-hw simulate` checks "
    "it, and a core without --reloadable is proved in full"
)


class Place(NamedTuple):
    """`number` is the next beat, or the cycles since the sample's last beat."""

    phase: str
    number: int = 0


def prove_reloadable(spec: CoreSpec, design: Design, max_states: int) -> Iterator[Proof]:
    yield from prove_port_rules(spec, design)
    if spec.outermost is None:  # a stage around the tables would run a loaded program too
        control = _Control(spec, design, max_states)
        method = f"a visit to all {len(control.states):,} states of the control logic, for any image"
        yield from (Proof(name, "proved", method) for name in ("none_lost", "none_made_up", "no_hang"))
        _check_data_holds(design, control.while_offering())
        yield Proof("data_holds", "proved", method)
    raise GaveUp(_RUNS_ANY_IMAGE)


def reloadable_is_quick(spec: CoreSpec) -> bool:
    """Only its clock and its handshakes are proved, but Yosys reads all of its RAM."""
    return bool(spec.capacity["table_bits"] <= MAX_QUICK_RAM_BITS)


class _Control:
    """It takes a sample, computes for the latency, and offers one result. The load port and data are X."""

    def __init__(self, spec: CoreSpec, design: Design, max_states: int) -> None:
        self._spec = spec
        self._machine = machine = Machine(
            design,
            Terms(),
            design.cone(design.port_nets(*OUTPUTS[:2])) & design.registers.keys(),
            forced={name: design.port_nets(name) for name in _INPUTS},
            watched={name: design.port_nets(name) for name in OUTPUTS[:2]},
        )
        self.states: States[Place] = States(machine, set())
        after_reset, _ = machine.step(machine.state({}), aresetn=(0,))
        if self.states.explore((Place("wake"), after_reset), self._follow, max_states) is not None:
            raise GaveUp(f"the control logic has more than {max_states:,} states: raise --max-states")

    def _is_due(self, place: Place) -> bool:
        return place == Place("compute", self._spec.latency_cycles)

    def _follow(self, place: Place, state: State) -> Iterator[tuple[Place, State]]:
        for given, after in self._choices(place):
            words = {name: (level,) for name, level in given.items()}
            following, seen = self._machine.step(state, aresetn=(1,), **words)
            if seen["m_axis_tvalid"] != (self._is_due(place),):
                if self._is_due(place):
                    raise ProofFailed("a sample's result is not valid after the latency", "none_lost")
                raise ProofFailed("a result can be valid when none is due", "none_made_up")
            if seen["s_axis_tready"] != (place.phase == "receive",):
                if place.phase == "receive":
                    raise ProofFailed(f"s_axis_tready can be low at beat {place.number}", "no_hang")
                raise ProofFailed("a beat can be taken before the core has room for it", "none_lost")
            yield after, following

    def _choices(self, place: Place) -> Iterator[tuple[dict[str, int], Place]]:
        """The inputs that matter at this place, each with the place that follows."""
        if place.phase == "wake":
            yield {}, Place("receive")
        elif place.phase == "receive":
            yield {"s_axis_tvalid": 0}, place
            for tlast in 0, 1:
                ends = tlast or place.number == self._spec.beats - 1
                after = Place("compute", 1) if ends else Place("receive", place.number + 1)
                yield {"s_axis_tvalid": 1, "s_axis_tlast": tlast}, after
        elif self._is_due(place):
            yield {"m_axis_tready": 0}, place
            yield {"m_axis_tready": 1}, Place("receive")
        else:
            yield {}, Place("compute", place.number + 1)

    def while_offering(self) -> dict[Net, Term]:
        """The registers that have one value whenever a result is on offer."""
        [state] = (state for place, state in self.states.items() if self._is_due(place))
        return {net: value for net, value in self._machine.named(state).items() if value != X}


def _check_data_holds(design: Design, control: dict[Net, Term]) -> None:
    terms, payload = Terms(), design.port_nets(*OUTPUTS[2:])
    registers = design.cone(payload, one_cycle=True) & design.registers.keys() | control.keys()
    running, taking = design.port_nets("aresetn", "m_axis_tready")
    machine = Machine(design, terms, registers, fixed={running: 1, taking: 0}, watched={"payload": payload})
    stalled, shown = machine.step(machine.state({net: terms.variable() for net in registers} | control))
    if machine.step(stalled)[1] != shown or X in shown["payload"]:
        raise ProofFailed("the payload can change while a result waits to be taken", "data_holds")
