"""Runs a part of a design a cycle at a time, and visits all its states."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import partial
from operator import itemgetter
from typing import Generic, TypeVar

from bnc_hw.tools.proofs.design import Design, Net
from bnc_hw.tools.proofs.results import ProofFailed
from bnc_hw.tools.proofs.symbolic.operators import Operator, operator_of, write_port
from bnc_hw.tools.proofs.symbolic.terms import Term, Terms, Word, X
from bnc_hw.tools.time_limit import check_time

State = Word  # a value for each of a machine's registers
Nets = Mapping[str, Sequence[Net]]
Place = TypeVar("Place", bound=Hashable)


class Machine:
    """The `registers`, and the logic before them and before the `watched` nets. All else is X.

    `step` gives the values of the `forced` nets, and `fixed` those that never change. A proof that forces a
    net inside the core has to show that the net has those values. `entries` are the tables' outputs.
    """

    def __init__(
        self,
        design: Design,
        terms: Terms,
        registers: Iterable[Net],
        *,
        fixed: Mapping[Net, Term] | None = None,
        forced: Nets | None = None,
        watched: Nets | None = None,
        entries: Iterable[Sequence[Net]] = (),
    ) -> None:
        self.terms, forced, watched = terms, forced or {}, watched or {}
        given = {*(fixed or {}), *(net for nets in forced.values() for net in nets)}
        kept = set(registers) - given
        self.registers = [net for net in design.registers if net in kept]
        self._values = [0, 1, X, *[X] * len(self.registers)]
        self._slots: dict[Net, int] = {net: X + 1 + place for place, net in enumerate(self.registers)}
        self._slots |= {"0": 0, "1": 1, "x": X, "z": X, **(fixed or {})}
        self._forced = {name: self._allot(nets) for name, nets in forced.items()}
        self._program: list[tuple[Callable[..., Word], dict[Word, Word], Callable[[Word], Word], slice]] = []

        ends = design.next_values(self.registers) + [net for nets in watched.values() for net in nets]
        needed = design.cone(ends, one_cycle=True, stop=given)
        cells = design.cells_driving(needed - given)
        # An entry is copied right after the last of the cells that drive it.
        order = {name: place for place, name in enumerate(design.logic) if name in cells}
        copies: dict[int, list[Operator]] = {}
        for table, word in enumerate(entries):
            nets = [net for net in word if net in needed]
            last = max((order.get(name, -1) for name in design.cells_driving(nets)), default=-1)
            copies.setdefault(last, []).append(Operator(nets, nets, partial(terms.entry, table)))
        for copy in copies.get(-1, ()):
            self._append(copy, replaces=True)
        for name, place in order.items():
            self._append(operator_of(terms, name, design.cells[name], needed.__contains__))
            for copy in copies.get(place, ()):
                self._append(copy, replaces=True)
        following: list[Net] = []
        for register in self.registers:
            if isinstance(register, tuple):
                self._append(port := write_port(terms, register[0], design.cells[register[0]]))
            following += port.outputs if isinstance(register, tuple) else design.registers[register]
        self._following = self.getter(following)
        self._watched = {name: self.getter(nets) for name, nets in watched.items()}

    def _allot(self, nets: Sequence[Net], *, replaces: bool = False) -> slice:
        first = len(self._values)
        self._values += [X] * len(nets)
        for slot, net in enumerate(nets, first):
            if replaces or net not in self._slots:
                self._slots[net] = slot
        return slice(first, len(self._values))

    def _append(self, operator: Operator, *, replaces: bool = False) -> None:
        inputs = self.getter(operator.inputs)
        self._program.append(
            (inputs, {}, operator.function, self._allot(operator.outputs, replaces=replaces))
        )

    def getter(self, nets: Iterable[Net]) -> Callable[[Sequence[Term]], Word]:
        return _getter([self._slots.get(net, X) for net in nets])

    def state(self, values: Mapping[Net, Term]) -> State:
        return tuple([values.get(net, X) for net in self.registers])

    def named(self, state: State) -> dict[Net, Term]:
        return dict(zip(self.registers, state, strict=True))

    def step(self, state: State, **forced: Word) -> tuple[State, dict[str, Word]]:
        """The state after the next edge, and the watched nets before it. What is not forced is X."""
        check_time()
        values, size = self._values, len(self._values)
        values[X + 1 : X + 1 + len(state)] = state
        for name, slots in self._forced.items():
            values[slots] = forced.get(name) or [X] * (slots.stop - slots.start)
        for inputs_of, known, function, slots in self._program:
            inputs = inputs_of(values)
            outputs = known.get(inputs)
            if outputs is None:
                outputs = known[inputs] = function(inputs)
            values[slots] = outputs
        assert len(values) == size, "a word of the wrong width has moved all others"
        return self._following(values), {name: of(values) for name, of in self._watched.items()}


def _getter(places: Sequence[int]) -> Callable[[Sequence[Term]], Word]:
    if len(places) > 1:
        return itemgetter(*places)
    return (lambda values: (values[places[0]],)) if places else lambda _: ()


class States(Generic[Place]):
    """A set of a machine's states, each at a place in the proof, such as the number of the next beat.

    States of one place whose `control` registers agree are merged: data in which they differ becomes X. So
    the set stays small, and still covers every state that was added.
    """

    def __init__(self, machine: Machine, control: set[Net]) -> None:
        self._join = machine.terms.join
        self._is_control = [net in control for net in machine.registers]
        self._control_of = _getter([place for place, is_control in enumerate(self._is_control) if is_control])
        self._states: dict[tuple[Place, Word], State] = {}

    def __len__(self) -> int:
        return len(self._states)

    def items(self) -> list[tuple[Place, State]]:
        return [(place, state) for (place, _), state in self._states.items()]

    def key(self, place: Place, state: State) -> tuple[Place, Word]:
        return place, self._control_of(state)

    def without_data(self, state: State) -> State:
        return tuple(
            [bit if is_control else X for bit, is_control in zip(state, self._is_control, strict=True)]
        )

    def add(self, place: Place, state: State) -> tuple[Place, Word] | None:
        """The state's key, unless the set covered it already."""
        key = self.key(place, state)
        earlier = self._states.get(key)
        if earlier is None and max(key[1], default=0) > X:
            raise ProofFailed("the control logic depends on a sample's data or its TLAST")
        self._states[key] = joined = state if earlier is None else self._join(earlier, state)
        return None if joined == earlier else key

    def explore(
        self,
        start: tuple[Place, State],
        follow: Callable[[Place, State], Iterable[tuple[Place, State]]],
        limit: int,
    ) -> int | None:
        """Add all that can follow, breadth first. If `limit` states cut that off, the cycles it covered."""
        waiting, cycles = [key for key in [self.add(*start)] if key], 0
        while waiting and len(self) <= limit:
            changed = [self.add(*after) for key in waiting for after in follow(key[0], self._states[key])]
            waiting, cycles = list(dict.fromkeys(filter(None, changed))), cycles + 1
        return cycles if waiting else None
