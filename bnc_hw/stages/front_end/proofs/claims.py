"""Claims about a few cycles of a pipeline, from any state and for any inputs. One run of ABC decides all."""

from collections.abc import Collection

import numpy as np

from bnc_hw.stages.front_end.proofs.wires import Wires
from bnc_hw.tools.proofs import provers
from bnc_hw.tools.proofs.results import ProofFailed
from bnc_hw.tools.proofs.symbolic.machine import Machine
from bnc_hw.tools.proofs.symbolic.terms import AND, Term, Terms, Word, X

Trace = list[dict[str, Word]]  # the inputs and outputs in each cycle


class Claims:
    def __init__(self, wires: Wires, terms: Terms) -> None:
        self._wires, self._terms = wires, terms
        self._faults: dict[Term, str] = {}

    def trace(
        self, cycles: int, inputs: Collection[str], outputs: Collection[str], *, stalls: bool = False
    ) -> Trace:
        """Every register and input is a variable. There is no reset, unless `aresetn` is an input.

        If the pipeline `stalls`, these are the cycles in which it moves: the others must change nothing.
        """
        wires, terms = self._wires, self._terms
        high = dict.fromkeys(["aresetn", "advance"] if stalls else ["aresetn"], (1,))
        forced, watched = wires.named([*high, *inputs]), wires.named(outputs)
        registers = wires.registers_between(forced, watched)
        machine = Machine(wires.design, terms, registers, forced=forced, watched=forced | watched)

        def any_inputs() -> dict[str, Word]:
            return high | {name: terms.variables(len(forced[name])) for name in inputs}

        state = terms.variables(len(machine.registers))
        if stalls:
            held, seen = machine.step(state, **any_inputs() | {"advance": (0,)})
            for net, before, after in zip(machine.registers, state, held, strict=True):
                if before != after:
                    self.equal((after,), (before,), f"{wires.design.name_of(net)} can change in a stall")
            self.equal(seen.get("totals_ram_writes", ()), (), "a total can be written in a stall")
        trace = []
        for _ in range(cycles):
            state, seen = machine.step(state, **any_inputs())
            trace.append(seen)
        return trace

    def equal(self, found: Word, due: Word, problem: str, *conditions: Term) -> None:
        """The shorter word is filled up with zeros."""
        fault = self._terms.differ(found, due)
        for condition in conditions:
            fault = self._terms.gate(AND, fault, condition)
        if X in conditions or fault in (1, X):
            raise ProofFailed(problem)
        self._faults.setdefault(fault, problem)

    def prove(self) -> None:
        terms = self._terms
        found = provers.satisfy(terms, terms.any(self._faults), ())
        if found is not None:
            variables = [term for term in terms.cone(self._faults) if not terms.inputs[term]]
            values = {term: np.array(found.get(term, 0), dtype=np.uint8) for term in variables}
            shown = terms.evaluate(tuple(self._faults), values)
            problems = [problem for problem, shows in zip(self._faults.values(), shown, strict=True) if shows]
            raise ProofFailed(next(iter(problems), "the datapath is wrong"))
