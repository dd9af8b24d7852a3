"""From written words to the core's beats, a byte in each cycle."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, stream
from amaranth.lib.wiring import In, Out

from bnc_hw.rtl.block import Block, named
from bnc_hw.rtl.bus.registers import WORD_BYTES
from bnc_hw.rtl.streams import beat_signature

# `lanes` marks the bytes that were written. `last` goes with the highest of them.
WORD = stream.Signature(
    data.StructLayout({"data": 8 * WORD_BYTES, "lanes": WORD_BYTES, "last": 1, "load": 1})
)


class ByteQueue(Block):
    """Takes a word from `i` when it is empty, and gives its marked bytes to `o`, the lowest first.

    If `loads`, the bytes of a word with `load` go to the stream `image` instead. Latency: 1 cycle, and one
    more for each lower lane.
    """

    name = "queue"
    description = "holds one written word, and gives out the bytes that had a strobe, the lowest first."
    latency = 1

    def __init__(self, *, loads: bool) -> None:
        self._loads = loads
        image = {"image": Out(beat_signature(1))} if loads else {}
        super().__init__({"i": In(WORD), "o": Out(beat_signature(1)), **image})

    def circuit(self) -> Module:
        m = Module()
        word = Signal(8 * WORD_BYTES, reset_less=True)
        lanes = Signal(WORD_BYTES)
        has_last = Signal(reset_less=True)
        is_image = Signal(reset_less=True)
        last = named(m, has_last & (lanes[1:] == 0), "last")
        outputs = [(self.o, ~is_image), (self.image, is_image)] if self._loads else [(self.o, 1)]
        for output, chosen in outputs:
            m.d.comb += output.valid.eq(lanes[0] & chosen)
            m.d.comb += [output.payload.data.eq(word[:8]), output.payload.last.eq(last)]
        taken = Mux(is_image, self.image.ready, self.o.ready) if self._loads else self.o.ready
        shifts = named(m, ~lanes[0] | taken, "shifts")

        m.d.comb += self.i.ready.eq(lanes == 0)
        with m.If(self.i.ready):
            m.d.sync += [word.eq(self.i.payload.data), lanes.eq(Mux(self.i.valid, self.i.payload.lanes, 0))]
            m.d.sync += [has_last.eq(self.i.payload.last), is_image.eq(self.i.payload.load)]
        with m.Elif(shifts):
            m.d.sync += [word.eq(Cat(word[8:], word[-8:])), lanes.eq(lanes[1:])]
        return m


class Beats(Block):
    """Gathers bytes from `i` into beats on `o`, the first lowest. A beat has `last` if any of its bytes had.

    It takes no byte while a beat waits. Latency: 1 cycle from a beat's last byte.
    """

    name = "beats"
    description = "shifts bytes into a beat as wide as the core's input. TLAST on any of them marks the beat."
    latency = 1

    def __init__(self, beat_bytes: int) -> None:
        self._beat_bytes = beat_bytes
        super().__init__({"i": In(beat_signature(1)), "o": Out(beat_signature(beat_bytes))})

    def circuit(self) -> Module:
        m = Module()
        beat = Signal(8 * self._beat_bytes, reset_less=True)
        count = Signal(range(self._beat_bytes))
        last = Signal()
        full = Signal()
        fills = named(m, count == self._beat_bytes - 1, "fills")
        m.d.comb += [self.o.payload.data.eq(beat), self.o.payload.last.eq(last)]
        m.d.comb += [self.o.valid.eq(full), self.i.ready.eq(~full)]
        gives_beat = named(m, full & self.o.ready, "gives_beat")
        with m.If(named(m, self.i.valid & ~full, "takes_byte")):
            m.d.sync += [beat.eq(Cat(beat[8:], self.i.payload.data)), count.eq(Mux(fills, 0, count + 1))]
            m.d.sync += [last.eq(last | self.i.payload.last), full.eq(fills)]
        with m.Elif(gives_beat):
            m.d.sync += [last.eq(0), full.eq(0)]
        return m
