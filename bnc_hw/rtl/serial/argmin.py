"""Finds the lowest of the sums as they pass."""

from amaranth import Cat, Module, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bnc_hw.rtl.serial.parts import Counter
from bnc_hw.rtl.serial.plan import SerialPlan
from bnc_hw.rtl.serial.sums import sums_signature
from bnc_hw.rtl.stage import Stage, delayed, named


def winner_signature(plan: SerialPlan, scored: list[str]) -> wiring.Signature:
    """`done` is high for one cycle. The others hold until the next sum. `score` has the classes `scored`."""
    score = data.StructLayout(dict.fromkeys(scored, plan.sum_bits))
    return wiring.Signature(
        {"done": Out(1), "winner": Out(range(plan.classes)), "score": Out(score), "tlast": Out(1)}
    )


class Argmin(Stage):
    """Takes a sample's sums from `i`, in the order of the classes. `o` is done one cycle after the last."""

    name = "argmin"
    description = "keeps the lowest sum so far, and its class. The lowest index wins a tie."
    latency = 1

    def __init__(self, plan: SerialPlan, scored: list[str]) -> None:
        self._plan = plan
        super().__init__(
            {"advance": In(1), "i": In(sums_signature(plan)), "o": Out(winner_signature(plan, scored))}
        )

    def circuit(self) -> Module:
        m = Module()
        current_class = Counter(m, self._plan.classes, "current_class")
        is_first = Signal(init=1)
        lowest = Signal.like(self.i.sum, name="lowest", reset_less=True)
        winner = Signal.like(self.o.winner, name="winner", reset_less=True)
        sums = Signal(len(self.o.score.as_value()), reset_less=True)
        with m.If(self.i.valid):
            m.d.sync += [is_first.eq(current_class.at_end), self.o.tlast.eq(self.i.tlast)]
            m.d.sync += sums.eq(Cat(sums[len(self.i.sum) :], self.i.sum))
            with m.If(named(m, is_first | (self.i.sum < lowest), "is_lowest")):
                m.d.sync += [lowest.eq(self.i.sum), winner.eq(current_class.value)]
        m.d.comb += [
            current_class.advance.eq(self.i.valid),
            self.o.done.eq(delayed(m, self.i.valid & current_class.at_end, 1, "done")),
            self.o.winner.eq(winner),
            self.o.score.eq(sums),
        ]
        return m
