"""The serial core's input framing: it finds the ends of samples, and paces them."""

from amaranth import Module, Mux, Signal, signed
from amaranth.lib.wiring import In, Out

from bnc_hw.rtl.block import Block, named
from bnc_hw.rtl.parts import Counter
from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.rtl.streams import beat_signature


class Input(Block):
    """Counts a sample's beats, and holds its last beat back until the tables will be free.

    So no sample waits inside the core, and all have the same latency. A sample that TLAST cuts short is
    discarded, and its result comes after that same latency.

    Ports:
        i (in, stream of beats): A beat is taken in each cycle with `i_valid` and `i_ready` high.
        o (out, stream of beats): The same beats, in the same cycle.
        discarding (out, 1): High from the cycle after an early TLAST until its result is due. No beat is
            taken.
        cut_short (out, 1): High in the last cycle of `discarding`.
    """

    name = "input"
    probes = {"sample_timer": "timer", "cut_short": "cut_short"}
    latency = 0

    def __init__(self, spec: CoreSpec, period: int) -> None:
        self._spec, self._period = spec, period
        beats = beat_signature(spec.beat_bytes)
        super().__init__(
            {"advance": In(1), "i": In(beats), "o": Out(beats), "discarding": Out(1), "cut_short": Out(1)}
        )

    def circuit(self) -> Module:
        m = Module()
        beat = Counter(m, self._spec.beats, "beat")
        # The timer counts down to -1, so that its sign alone says that the time is up.
        longest = self._spec.latency_cycles if self._spec.beats > 1 else self._period
        timer = Signal(signed(longest.bit_length() + 1), init=-1)
        time_is_up = timer[-1]

        is_open = Signal()
        ready = named(m, is_open & self.o.ready, "ready")
        taken = named(m, self.i.valid & ready, "taken")
        m.d.comb += [
            is_open.eq(~self.discarding & (time_is_up | ~beat.at_end)),
            self.i.ready.eq(ready & self.advance),
            self.o.valid.eq(is_open & self.i.valid),
            self.o.payload.eq(self.i.payload),
            self.cut_short.eq(self.discarding & time_is_up),
            beat.advance.eq(taken),
            beat.restart.eq(self.discarding),
        ]
        with m.If(named(m, taken & (beat.at_end | self.i.payload.last), "ends_sample")):
            m.d.sync += timer.eq(Mux(beat.at_end, self._period - 2, longest - 2))
            m.d.sync += self.discarding.eq(~beat.at_end)
        with m.Elif(~time_is_up):
            m.d.sync += timer.eq(timer - 1)
        with m.Else():
            m.d.sync += self.discarding.eq(0)
        return m
