"""Finds the lowest of the sums as they pass."""

from amaranth import Cat, Module, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bnc_hw.rtl.serial.parts import Counter, delayed
from bnc_hw.rtl.serial.plan import SerialPlan
from bnc_hw.rtl.serial.sums import sums_signature


class Argmin(wiring.Component):
    """`done` is high for the cycle after the last class's sum. The other outputs hold until the next sum.

    Only a lower sum displaces the winner, so the lowest class index wins a tie.
    """

    def __init__(self, plan: SerialPlan, *, scores: bool) -> None:
        self._plan = plan
        super().__init__(
            {
                "i": In(sums_signature(plan)),
                "done": Out(1),
                "winner": Out(range(plan.classes)),
                "sums": Out(data.ArrayLayout(plan.sum_bits, plan.classes if scores else 0)),
                "tlast": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        current_class = Counter(m, self._plan.classes, "current_class")
        is_first = Signal(init=1)
        lowest = Signal.like(self.i.sum, reset_less=True)
        winner = Signal.like(self.winner, reset_less=True)
        sums = Signal(len(self.sums.as_value()), reset_less=True)
        with m.If(self.i.valid):
            m.d.sync += [is_first.eq(current_class.at_end), self.tlast.eq(self.i.tlast)]
            m.d.sync += sums.eq(Cat(sums[len(self.i.sum) :], self.i.sum))
            with m.If(is_first | (self.i.sum < lowest)):
                m.d.sync += [lowest.eq(self.i.sum), winner.eq(current_class.value)]
        m.d.comb += [
            current_class.advance.eq(self.i.valid),
            self.done.eq(delayed(m, self.i.valid & current_class.at_end, 1, "done")),
            self.winner.eq(winner),
            self.sums.eq(sums),
        ]
        return m
