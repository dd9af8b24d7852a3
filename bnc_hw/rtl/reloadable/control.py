"""The reloadable core's handshakes. They depend on one timer, and on nothing that an image holds."""

from amaranth import Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bnc_hw.rtl.block import Block, named
from bnc_hw.rtl.parts import Counter
from bnc_hw.rtl.reloadable.plan import ReloadablePlan
from bnc_hw.rtl.reloadable.ram import write_signature
from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.rtl.streams import core_ports, pack_result


class Control(Block):
    """Stores a sample, waits for the cycles of the capacity, and offers the result.

    The result is all ones if TLAST cut the sample short, or if the model was not whole in all those cycles.

    Ports:
        i (in, stream of beats): Ready while `receiving` is high.
        o (out, stream of results): Valid a fixed number of cycles after a sample's last beat.
        has_model (in, 1): High while the model is whole.
        answer (in, an index and the scores): Must hold from the end of `computing` until the result is taken.
        sample (out, a write port): Writes each beat, in the cycle in which it is taken.
        receiving (out, 1): High from the cycle after a result is taken until a sample's last beat.
        computing (out, 1): High from the cycle after that beat until the result is valid.
    """

    name = "timer"

    def __init__(self, spec: CoreSpec, plan: ReloadablePlan, answer: wiring.Signature) -> None:
        self._spec, self._beats, self.latency = spec, plan.beats, plan.latency_cycles
        sample = write_signature(plan.beats, 8 * plan.beat_bytes)
        outputs = {"sample": Out(sample), "receiving": Out(1), "computing": Out(1)}
        super().__init__({**core_ports(spec), "has_model": In(1), "answer": In(answer), **outputs})

    def circuit(self) -> Module:
        m = Module()
        spec = self._spec
        beat = Counter(m, self._beats, "beat")
        taken = named(m, self.i.valid & self.i.ready, "taken")
        m.d.comb += [
            self.i.ready.eq(self.receiving),
            beat.advance.eq(taken),
            beat.restart.eq(self.computing),
            self.sample.enable.eq(taken),
            self.sample.address.eq(beat.value),
            self.sample.data.eq(self.i.payload.data),
        ]
        # The timer counts down to -1, so that its sign alone says that the time is up.
        timer = Signal(signed(self.latency.bit_length() + 1), reset_less=True)
        m.d.sync += timer.eq(Mux(self.computing, timer - 1, self.latency - 3))
        has_no_class = Signal(reset_less=True)
        tlast = Signal(reset_less=True)

        with m.If(named(m, taken & (beat.at_end | self.i.payload.last), "ends_sample")):
            m.d.sync += [self.receiving.eq(0), self.computing.eq(1)]
            m.d.sync += [has_no_class.eq(~beat.at_end), tlast.eq(self.i.payload.last)]
        with m.Elif(self.computing):
            m.d.sync += [self.computing.eq(~timer[-1]), self.o.valid.eq(timer[-1])]
            m.d.sync += has_no_class.eq(has_no_class | ~self.has_model)
        with m.Elif(~self.o.valid | self.o.ready):
            m.d.sync += [self.o.valid.eq(0), self.receiving.eq(1)]

        score = self.answer.score
        result = pack_result(spec, self.answer.index, (score[name] for name in score.shape().members))
        m.d.comb += [self.o.payload.data.eq(Mux(has_no_class, -1, result)), self.o.payload.last.eq(tlast)]
        return m
