"""The reject rule in each architecture. The argmin tells whether the winner's lead is too small."""

from amaranth import Const, Module, Mux, Value
from amaranth.lib.wiring import In, Out

from bnc_hw.rtl.area import Cost
from bnc_hw.rtl.binning_plan import bits_for
from bnc_hw.rtl.block import Block
from bnc_hw.rtl.parallel import plan as parallel
from bnc_hw.rtl.parallel.pipeline import Field, Pipeline
from bnc_hw.rtl.parallel.timing import Step
from bnc_hw.rtl.serial import plan as serial
from bnc_hw.rtl.serial.argmin import winner_signature
from bnc_hw.rtl.target import Target
from bnc_hw.stages.decision.model import Decision


def is_close(difference: Value, decision: Decision) -> Value:
    """Whether a later class's sum less an earlier one's is too near 0. Pass a signal: it is read often."""
    above, below = decision.lead_over_later, decision.lead_over_earlier
    if below > 1 << (len(difference) - 1) or len(difference) == 1:
        return Const(1)
    if below == 1:
        return ~difference.any()
    # Only the low bits are compared, which spares a carry chain. The others must repeat the sign.
    width = (below - 1).bit_length()
    low, high = difference[:width], difference[width:]
    return Mux(difference[-1], high.all() & (low > (1 << width) - below), ~high.any() & (low < above))


class ParallelReject(Pipeline):
    """Gives the reject index in place of a winner that leads the runner-up by too little.

    Ports:
        winner (in, a class index): The class with the lowest sum.
        close (in, 1): High if its lead is too small.
        answer (out, an index): The winner, or the reject index.
        *_score (in, a sum's width): A class's sum.
        *_final_score (out, a sum's width): The same, beside the answer.
    """

    name = "reject"

    def compute(self, inputs: dict[int, Value]) -> dict[int, Field]:
        winner, *scores, close = inputs.values()
        fields = [Field(Mux(close, len(self.classes), winner), "answer")]
        fields += map(Field, scores, (f"{name}_final_score" for name in self.classes))
        fields = [Field(self.result(value, name), name) for value, name, _ in fields]
        self.end_step()
        return dict(enumerate(fields))


class InParallel(parallel.Insert):
    block = ParallelReject
    needs_lead = True

    def is_close(self, difference: Value) -> Value:
        return is_close(difference, self.golden)

    def steps(self, widths: list[int]) -> list[Step]:
        return [Step(1, bits_for(self.config.result.indices))]

    def luts(self, target: Target) -> float:
        return 1


class SerialReject(Block):
    """Gives the reject index in place of a winner that leads the runner-up by too little.

    Ports:
        i (in, the argmin's outputs): The winner, valid in the cycle with `i_done` high.
        close (in, 1): High beside it if its lead is too small.
        o (out, the same): `i` in the same cycle, with the reject index in `o_winner` if `close` is high.
    """

    name = "reject"
    latency = 0

    def __init__(self, plan: serial.SerialPlan, scored: list[str]) -> None:
        self._reject_index = plan.classes
        answer = winner_signature(plan, scored, or_reject=True)
        super().__init__({"i": In(winner_signature(plan, scored)), "close": In(1), "o": Out(answer)})

    def circuit(self) -> Module:
        m = Module()
        m.d.comb += [
            self.o.done.eq(self.i.done),
            self.o.winner.eq(Mux(self.close, self._reject_index, self.i.winner)),
            self.o.score.eq(self.i.score),
            self.o.tlast.eq(self.i.tlast),
        ]
        return m


class InSerial(serial.Insert):
    block = SerialReject
    needs_lead = True

    def is_close(self, difference: Value) -> Value:
        return is_close(difference, self.golden)

    def cost(self, plan: serial.SerialPlan, target: Target) -> Cost:
        """The argmin's comparator becomes a subtractor, whose difference is kept and tested."""
        kept = target.registers(plan.sum_bits + 3, luts=0.3 * plan.sum_bits)
        return kept + Cost(target.gate_luts(plan.sum_bits + 4) + 2)
