"""Holds a part of the control logic against a description of each cycle, by a visit to all its states."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from typing import Generic, NamedTuple, TypeVar

from bnc_hw.stages.front_end.proofs.wires import Wires
from bnc_hw.tools.proofs.results import GaveUp, ProofFailed
from bnc_hw.tools.proofs.symbolic.machine import Machine, State, States
from bnc_hw.tools.proofs.symbolic.terms import Terms, Word, X, constant, number, resized

Place = TypeVar("Place", bound=Hashable)
Values = dict[str, int | Word]


class Cycle(NamedTuple, Generic[Place]):
    """With the inputs `given`, and X on the others, the outputs must be as `due`. Then comes `after`."""

    given: Values
    due: Values
    after: Place


def visit(
    wires: Wires,
    terms: Terms,
    cycles: Callable[[Place], Iterable[Cycle[Place]]],
    start: Place,
    *,
    inputs: Collection[str],
    outputs: Collection[str],
    max_states: int,
    remembers: bool = False,
) -> int:
    """The count of places that follow a reset. All the states at one place are merged.

    A variable in `given` is a new value in each cycle, unless the part `remembers` them.
    """
    forced, watched = wires.named(["aresetn", *inputs]), wires.named(outputs)
    registers = wires.registers_between(forced, watched)
    machine = Machine(wires.design, terms, registers, forced=forced, watched=watched)

    def follow(place: Place, state: State) -> Iterator[tuple[Place, State]]:
        for given, due, after in cycles(place):
            words = {name: _word(given[name], len(forced[name])) for name in given}
            following, seen = machine.step(state, aresetn=(1,), **words)
            for name, value in due.items():
                if seen[name] != _word(value, len(seen[name])):
                    found = number(seen[name]) if isinstance(value, int) else None
                    how = "wrong or undefined" if found is None else f"{found}, and not {value},"
                    raise ProofFailed(f"{name} is {how} at {place}")
            yield after, following if remembers else tuple([min(bit, X) for bit in following])

    states: States[Place] = States(machine, set())
    after_reset, _ = machine.step(machine.state({}), aresetn=(0,))
    if states.explore((start, after_reset), follow, max_states) is not None:
        raise GaveUp(f"the front end has more than {max_states:,} states: raise --max-states")
    return len(states)


def _word(value: int | Word, width: int) -> Word:
    """A value that is too wide for its wire stays so, and equals nothing that the wire can show."""
    word = constant(value) if isinstance(value, int) else value
    return resized(word, max(width, len(word)))
