"""Runs the comparisons over a stored sample, which gives the outcome of every test."""

from amaranth import Cat, Module, ResetInserter, Signal
from amaranth.lib.wiring import In, Out

from bnc_hw.rtl.block import Block, delayed, named
from bnc_hw.rtl.parts import registered, select
from bnc_hw.rtl.reloadable.plan import ReloadablePlan
from bnc_hw.rtl.reloadable.program import FIRST_TEST, Action
from bnc_hw.rtl.reloadable.ram import read_ram, write_signature


class Binner(Block):
    """Compares a byte of the sample with a byte of a threshold in each cycle, to give the tests.

    Ports:
        run (in, 1): It makes a comparison in each cycle in which this is high. Low restarts it.
        sample (in, a write port): Stores a beat of the sample.
        comparisons (in, a write port): Stores a word of the image's comparisons.
        outcomes (out, a write port): Writes a test's outcome, four cycles after its last comparison.
        finished (out, 1): High from the cycle after the last outcome, for as long as `run` is.
    """

    name = "binner"
    latency = 4

    def __init__(self, plan: ReloadablePlan, first_comparisons: list[int]) -> None:
        self._plan, self._first_comparisons = plan, first_comparisons
        super().__init__(
            {
                "run": In(1),
                "sample": In(write_signature(plan.beats, 8 * plan.beat_bytes)),
                "comparisons": In(write_signature(plan.capacity.comparisons, plan.comparison.size)),
                "outcomes": Out(write_signature(FIRST_TEST + plan.capacity.tests, 1)),
                "finished": Out(1),
            }
        )

    def circuit(self) -> Module:
        m = Module()
        plan = self._plan
        address = Signal(range(plan.capacity.comparisons), name="next_comparison")
        m.d.sync += address.eq(address + 1)
        fetched = plan.comparison(
            read_ram(m, "thresholds", self.comparisons, self._first_comparisons, address)
        )

        beat = read_ram(m, "beats", self.sample, [0] * plan.beats, fetched.beat)
        current = plan.comparison(registered(m, fetched.as_value(), "comparison"))
        byte = named(
            m, select(current.lane, [beat[low : low + 8] for low in range(0, len(beat), 8)]), "chosen"
        )
        code = registered(m, Cat(byte[:7], byte[7] ^ current.is_signed), "code")
        threshold = registered(m, current.threshold, "threshold")

        # The action is that of the comparison whose result is in `at_least`.
        action = registered(m, registered(m, current.action, "next_action"), "action", Action)
        started = delayed(m, self.run, self.latency, "started")
        at_least = Signal(reset_less=True)
        low_bytes_at_least = named(
            m, ~started | (action != Action.NEXT_BYTE) | at_least, "low_bytes_at_least"
        )
        m.d.sync += at_least.eq(Cat(low_bytes_at_least, code) > Cat(0, threshold))

        so_far = Signal()
        test = Signal(len(self.outcomes.address), init=FIRST_TEST)
        is_valid = named(m, started & ~self.finished, "is_valid")
        m.d.comb += [
            self.outcomes.enable.eq(is_valid & (action >= Action.END_TEST)),
            self.outcomes.address.eq(test),
            self.outcomes.data.eq(so_far ^ at_least),
        ]
        with m.If(self.outcomes.enable):
            m.d.sync += [so_far.eq(0), test.eq(test + 1), self.finished.eq(action == Action.END_TESTS)]
        with m.Elif(is_valid & (action == Action.FLIP)):
            m.d.sync += so_far.eq(self.outcomes.data)
        return ResetInserter(~self.run)(m)
