"""Claims about a few cycles of a pipeline, from any state and for any inputs."""

from collections.abc import Collection

from bnc_hw.stages.front_end.proofs.wires import Wires
from bnc_hw.tools.proofs.claims import Claims
from bnc_hw.tools.proofs.symbolic.machine import Machine
from bnc_hw.tools.proofs.symbolic.terms import Terms, Word

Trace = list[dict[str, Word]]  # the inputs and outputs in each cycle


class PipelineClaims(Claims):
    def __init__(self, wires: Wires, terms: Terms) -> None:
        super().__init__(terms)
        self._wires = wires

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
