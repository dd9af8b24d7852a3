"""Turns beats into bins as they arrive."""

from functools import reduce
from operator import xor

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bnc_hw.rtl.binning_plan import trailing_zeros
from bnc_hw.rtl.block import Block, delayed, named
from bnc_hw.rtl.parts import Counter, registered, select
from bnc_hw.rtl.serial.binner_plan import BinnerPlan
from bnc_hw.rtl.serial.plan import BINNER_CYCLES
from bnc_hw.rtl.serial.rom import Rom
from bnc_hw.rtl.streams import beat_signature
from bnc_hw.rtl.target import Target


def words_signature(plan: BinnerPlan) -> wiring.Signature:
    """While `write` is high, `bins` is the word numbered `word`. `complete` marks a sample's last step."""
    bins = data.StructLayout({f"unit{number}": unit.bin_bits for number, unit in enumerate(plan.units)})
    word = range(max(1, plan.words))
    return wiring.Signature({"write": Out(1), "word": Out(word), "bins": Out(bins), "complete": Out(1)})


class Binning(Block):
    """Turns each beat into bins as it arrives. The latency counts from the sample's last beat.

    In every cycle, each unit picks a column, compares it with thresholds from a ROM, and combines the results
    into a bin. The units' bins together are one word.

    Ports:
        i (in, stream of beats): A beat is taken with `i_valid` and `i_ready` high. `i_ready` then stays low
            until the last cycle of work on that beat.
        discard (in, 1): While it is high, the sample that has begun is dropped.
        o (out, words of bins): While `o_write` is high, `o_bins_*` is word number `o_word`. `o_complete` is
            high in the last cycle of a sample.
        finishing (out, 1): High one cycle before `o_complete`.
        tlast (out, 1): With `finishing`: the sample's last beat had TLAST.
    """

    name = "binning"
    probes = {"starts_tables": "finishing"}

    def __init__(self, plan: BinnerPlan, target: Target) -> None:
        self._plan, self._target = plan, target
        self.latency = plan.last_beat_steps + BINNER_CYCLES
        super().__init__(
            {
                "advance": In(1),
                "i": In(beat_signature(plan.beat_bytes)),
                "discard": In(1),
                "o": Out(words_signature(plan)),
                "finishing": Out(1),
                "tlast": Out(1),
            }
        )

    def circuit(self) -> Module:
        m = Module()
        plan = self._plan
        held = Signal()  # a step is under way on the beat in `window`
        control, ends_sample = self._sequence(m, held)

        history = 8 * plan.history_bytes
        window = Signal(history + 8 * plan.beat_bytes, reset_less=True)
        tlast = Signal(name="window_tlast", reset_less=True)
        with m.If(named(m, self.i.valid & self.i.ready, "taken")):
            m.d.sync += window.eq(Cat(window[len(window) - history :], self.i.payload.data))
            m.d.sync += tlast.eq(self.i.payload.last)

        works = named(m, held & control.field("works"), "works")
        word_read, word_written = Counter(m, plan.words, "word_read"), Counter(m, plan.words, "word_written")
        thresholds = Rom(m, plan.thresholds, word_read.value, Const(1), "thresholds")
        m.d.comb += [
            word_read.advance.eq(works),
            word_read.restart.eq(self.discard),
            word_written.advance.eq(self.o.write),
            word_written.restart.eq(delayed(m, self.discard, BINNER_CYCLES, "discard")),
            self.o.word.eq(word_written.value),
            self.o.write.eq(delayed(m, works, BINNER_CYCLES, "write")),
            self.finishing.eq(delayed(m, held & ends_sample, BINNER_CYCLES - 1, "finishing")),
            self.tlast.eq(delayed(m, tlast, BINNER_CYCLES - 1, "tlast")),
        ]
        m.d.sync += self.o.complete.eq(self.finishing)

        for number, unit in enumerate(plan.units):
            columns = [window[: history + 8 * (top + 1)][-8 * unit.bytes :] for top in unit.top_bytes]
            column = registered(m, select(control.field((number, "source")), columns), f"unit{number}_column")
            m.d.comb += self.o.bins[f"unit{number}"].eq(self._bin(m, number, column, thresholds))
        return m

    def _sequence(self, m: Module, held: Signal) -> tuple[Rom, Value]:
        """The control ROM, showing the step that is due, and whether that step ends the sample."""
        primed = Signal()  # the ROM runs a step ahead, so it needs one cycle to fetch the first
        ends_sample = Signal(reset_less=True)
        ahead = Counter(m, self._plan.steps, "step_ahead")
        control = Rom(m, self._plan.control, ahead.value, ahead.advance, "control")
        m.d.comb += [
            ahead.advance.eq(named(m, held | ~primed, "fetches")),
            ahead.restart.eq(self.discard),
            self.i.ready.eq(primed & (~held | control.field("ends_beat"))),
        ]
        m.d.sync += primed.eq(1)
        with m.If(ahead.advance):
            m.d.sync += ends_sample.eq(ahead.at_end)
        with m.If(self.i.ready):
            m.d.sync += held.eq(self.i.valid)
        with m.If(self.discard):
            m.d.sync += [primed.eq(0), held.eq(0)]
        return control, ends_sample

    def _bin(self, m: Module, number: int, column: Value, rom: Rom) -> Value:
        """One unit: it compares in one cycle, and combines the results in the next."""
        unit = self._plan.units[number]
        code = Signal(len(column), name=f"unit{number}_code")
        m.d.comb += code.eq(Cat(column[:-1], column[-1] ^ rom.field((number, "signed"))))

        bin_ = Signal(unit.bin_bits, name=f"unit{number}_bin", reset_less=True)
        parts = [
            Mux(rom.field((number, "resumes"), cycles=2), bin_, rom.field((number, "first_bin"), cycles=2))
        ]
        for place in range(unit.comparators):
            field = number, ("headroom", place)
            lowest = trailing_zeros(self._plan.thresholds.mask(field) | 1 << len(code))
            overflows = self._overflows(code, rom.field(field), lowest)
            reached = registered(m, overflows, f"unit{number}_reached{place}")
            parts.append(Mux(reached, rom.field((number, ("flips", place)), cycles=2), 0))
        m.d.sync += bin_.eq(reduce(xor, parts))
        return bin_

    def _overflows(self, code: Value, headroom: Value, lowest: int) -> Value:
        """The carry out of `code + headroom`, whose bits below `lowest` are zero."""
        if isinstance(headroom, Const):  # as gates, which take fewer LUTs than a carry chain
            carry: Value = Const(0)
            for bit in range(lowest, len(code)):
                carry = code[bit] | carry if headroom.value >> bit & 1 else code[bit] & carry
            return carry
        code, headroom = code[lowest:], Cat(headroom, Const(0, len(code) - len(headroom)))[lowest:]
        return (code + headroom)[-1] if self._target.lut_inputs == 4 else code > ~headroom
