"""From written words to the core's beats, a byte in each cycle."""

from collections.abc import Sequence

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, stream
from amaranth.lib.wiring import In, Out

from bnc_hw.rtl.block import Block, named
from bnc_hw.rtl.ports import WORD_BYTES
from bnc_hw.rtl.streams import beat_signature


def word_signature(uploads: Sequence[str]) -> stream.Signature:
    """`lanes` marks the bytes that were written, and `last` goes with the highest of them.

    Each upload has a flag, which is high if the bytes are its own.
    """
    fields = {"data": 8 * WORD_BYTES, "lanes": WORD_BYTES, "last": 1, **dict.fromkeys(uploads, 1)}
    return stream.Signature(data.StructLayout(fields))


class ByteQueue(Block):
    """Holds one written word, and gives out the bytes that had a strobe, the lowest first.

    Ports:
        i (in, stream of words): Ready while the queue is empty.
        o (out, stream of bytes): A sample's bytes. The lowest lane is valid one cycle after the word is
            taken, and each further lane one cycle later.
        load (out, stream of bytes): The same, for a word that was taken with `i_load` high.
    """

    name = "queue"
    latency = 1

    def __init__(self, uploads: Sequence[str]) -> None:
        self._uploads = uploads
        outputs = {name: Out(beat_signature(1)) for name in ("o", *uploads)}
        super().__init__({"i": In(word_signature(uploads)), **outputs})

    def circuit(self) -> Module:
        m = Module()
        word = Signal(8 * WORD_BYTES, reset_less=True)
        lanes = Signal(WORD_BYTES)
        has_last = Signal(reset_less=True)
        last = named(m, has_last & (lanes[1:] == 0), "last")
        is_for = {name: Signal(name=f"is_for_{name}", reset_less=True) for name in self._uploads}
        for_sample, taken = lanes[0], self.o.ready
        for name, chosen in is_for.items():
            upload = getattr(self, name)
            m.d.comb += upload.valid.eq(lanes[0] & chosen)
            for_sample, taken = for_sample & ~chosen, Mux(chosen, upload.ready, taken)
        m.d.comb += self.o.valid.eq(for_sample)
        for output in (getattr(self, name) for name in ("o", *is_for)):
            m.d.comb += [output.payload.data.eq(word[:8]), output.payload.last.eq(last)]
        shifts = named(m, ~lanes[0] | taken, "shifts")

        m.d.comb += self.i.ready.eq(lanes == 0)
        with m.If(self.i.ready):
            m.d.sync += [word.eq(self.i.payload.data), lanes.eq(Mux(self.i.valid, self.i.payload.lanes, 0))]
            m.d.sync += has_last.eq(self.i.payload.last)
            m.d.sync += [chosen.eq(self.i.payload[name]) for name, chosen in is_for.items()]
        with m.Elif(shifts):
            m.d.sync += [word.eq(Cat(word[8:], word[-8:])), lanes.eq(lanes[1:])]
        return m


class Beats(Block):
    """Shifts bytes into a beat as wide as the core's input, the first lowest.

    Ports:
        i (in, stream of bytes): Ready unless a beat waits.
        o (out, stream of beats): Valid one cycle after a beat's last byte. It has TLAST if any byte had.
    """

    name = "beats"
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
