"""Proves that the serial core's sums cannot overflow, given that it reads the entries that the model has.

1. The search shows that each pass adds as many entries as the plan has steps, and then starts afresh.
2. The SAT solver shows that each accumulator adds exactly, for as long as the total fits its register.
3. The register is wide enough for the largest entries of a whole pass.
4. Every bit of a total, and of the sum with the prior, has a wire to its place in the comparison.
"""

from dataclasses import replace
from itertools import accumulate, chain

from amaranth import Cat, Const, Mux, Signal, Value

from bnc_hw.rtl.serial.plan import SerialPlan
from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.tools.proofs import provers
from bnc_hw.tools.proofs.design import Design, Net
from bnc_hw.tools.proofs.monitor import Monitor
from bnc_hw.tools.proofs.results import Proof, Unproved

METHOD = "Yosys's SAT solver for the additions, and those states for their number"
ASSUMPTION = "no step adds more than the model's largest entries for it (simulation checks the tables)"


class SerialSums:
    """`probes` and `rules` go into the search. `prove` then takes what came of the rule."""

    def __init__(self, spec: CoreSpec, design: Design) -> None:
        assert isinstance(spec.plan, SerialPlan)
        self._spec, self._plan, self._design = spec, spec.plan, design
        self._totals = design.find_wires(r"(total\d+)(?:_\w+)?")
        # The Verilog leaves out sums that nothing reads: those of a lone class, or that are always zero.
        self._has_sums = any(self._plan.largest_totals) and (self._plan.classes > 1 or spec.scores)
        self._accumulates = self._has_sums and max(self._plan.pass_steps) > 1
        self.probes: dict[str, list[Net]] = {}
        for net in design.find_wires("starts_pass").get("starts_pass", []):
            if self._accumulates and design.is_register(net):
                self.probes = {"starts": [net], "adds": [design.enable_and_data(net)[0]]}

    def rules(self, monitor: Monitor) -> dict[str, Value]:
        if not self.probes:
            return {"no_overflow": Const(self._accumulates, 1)}
        step = Signal(range(self._plan.steps))
        with monitor.after_reset.If(monitor.probes["adds"]):
            monitor.after_reset.d.sync += step.eq(Mux(step == self._plan.steps - 1, 0, step + 1))
        starts = step.matches(*accumulate(self._plan.pass_steps[:-1], initial=0))
        return {"no_overflow": monitor.probes["adds"] & (monitor.probes["starts"] != starts)}

    def prove(self, passes: Proof) -> Proof:
        try:
            if passes.status == "failed":
                raise Unproved(f"a pass over the tables can have the wrong length: {passes.problem}")
            if self._has_sums:
                totals = self._check_widths()
                if self._accumulates:
                    self._check_additions(totals)
                self._check_wires(totals)
        except Unproved as problem:
            return Proof("no_overflow", "failed", METHOD, problem=str(problem))
        return replace(passes, method=METHOD, assumes=ASSUMPTION)

    def _check_widths(self) -> dict[int, list[Net]]:
        totals = {}
        for index, largest in enumerate(self._plan.largest_totals):
            if largest:
                totals[index] = nets = self._totals.get(f"total{index}", [])
                if len(nets) < self._plan.accumulator_bits(index):
                    raise Unproved(f"total{index} has {len(nets)} bits, and the model's sums reach {largest}")
        return totals

    def _check_additions(self, totals: dict[int, list[Net]]) -> None:
        design, probes = self._design, dict(self.probes)
        for index, nets in totals.items():
            probes |= {f"total{index}": nets, f"entry{index}": self._entry(index, nets)}
        monitor = Monitor(self._spec, {name: len(nets) for name, nets in probes.items()})
        adds, starts = monitor.probes["adds"], monitor.probes["starts"]
        wrong = []
        for index in totals:
            total, entry = monitor.probes[f"total{index}"], monitor.probes[f"entry{index}"]
            before = Mux(starts, 0, total)
            exact = Signal(max(len(total), len(entry)) + 1)
            monitor.after_reset.d.sync += exact.eq(Mux(adds, before + entry, total))
            if self._plan.accumulator_saturates(index):  # its top bit remembers a carry
                carried = exact[len(total) - 1 :].any()
                wrong.append(Mux(carried, ~total[-1], total != exact))
            else:
                wrong.append(~exact[len(total) :].any() & (total != exact))
        next_to = design.cone((net for nets in probes.values() for net in nets), through_registers=False)
        accumulators = design.cone(chain(*totals.values()), through_registers=False)
        cells = next_to | design.logic_before(accumulators)
        rule = monitor.to_rtlil({"assumed": monitor.started, "broken": Cat(wrong).any()})
        if not provers.follows_from_any_state(design.excerpt(cells, probes), rule, cycles=2):
            raise Unproved("an accumulator can lose a carry, or add what it should not")

    def _entry(self, index: int, total: list[Net]) -> list[Net]:
        """The operand of the accumulator's adder that does not come from the accumulator."""
        design = self._design
        registers = design.cone(total, through_registers=False)
        for name in sorted(design.logic_before(registers)):
            if design.cells[name]["type"] == "$add":
                a, b = (design.cells[name]["connections"][pin] for pin in "AB")
                for own, other in (a, b), (b, a):
                    if registers & design.cone(own, through_registers=False):
                        return other
        raise Unproved(f"total{index} has no adder")

    def _check_wires(self, totals: dict[int, list[Net]]) -> None:
        design, plan = self._design, self._plan
        if plan.classes == 1:  # nothing is compared, and the sum goes straight out
            lowest = design.port_nets("m_axis_tdata")[8 * self._spec.class_bytes :][: plan.sum_bits]
        else:
            lowest = design.find_wires("lowest").get("lowest", [])
        with_prior = design.find_wires("with_prior").get("with_prior", [])
        compared = [self._sources(net) for net in lowest]
        needed = {
            f"total{index}": nets[: plan.largest_totals[index].bit_length()] for index, nets in totals.items()
        }
        needed["with_prior"] = with_prior
        largest = min(max(self._spec.model.max_exact_sums), self._spec.model.max_sum)
        if largest >> min(len(lowest), len(with_prior)):
            raise Unproved(f"the sums with their priors reach {largest}, and a register is too narrow")
        for name, nets in needed.items():
            for place, (net, sources) in enumerate(zip(nets, compared, strict=False)):
                if net not in sources:
                    raise Unproved(f"bit {place} of {name} never reaches the comparison")

    def _sources(self, net: Net) -> set[Net]:
        """What reaches a net through registers, multiplexers and adders without changing its weight."""
        found, waiting = set(), [net]
        while waiting:
            if (net := waiting.pop()) not in found:
                found.add(net)
                cell = self._design.driver(net)
                if cell and cell["type"] in ("$dff", "$mux", "$add"):
                    place = self._design.drivers[net][2]
                    waiting += [
                        net for pin in "ABD" for net in cell["connections"].get(pin, [])[place : place + 1]
                    ]
        return found
