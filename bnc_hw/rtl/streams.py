"""The streams on both sides of a core, and the pieces of handshake that both architectures share."""

from collections.abc import Iterable
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from bnc_hw.rtl.block import named
from bnc_hw.rtl.config import CoreConfig


def beat_signature(byte_count: int) -> stream.Signature:
    """A stream whose payload has `data` and `last`, as AXI4-Stream's TDATA and TLAST."""
    return stream.Signature(data.StructLayout({"data": 8 * byte_count, "last": 1}))


def core_ports(spec: CoreConfig) -> dict[str, wiring.Member]:
    """Beats of a sample go into `i`, and one beat for each sample comes out of `o`."""
    return {"i": In(beat_signature(spec.beat_bytes)), "o": Out(beat_signature(spec.result_bytes))}


def pack_result(spec: CoreConfig, index: Value, scores: Iterable[Value] = ()) -> Value:
    """The data of a result beat: the class index, then any scores, each padded to its bytes."""
    fields = [(index, spec.class_bytes), *((score, spec.score_bytes) for score in scores)]
    return Cat(Cat(value, Const(0, 8 * size - len(value))) for value, size in fields)


class Skid(wiring.Component):
    """A skid buffer. Passes the stream `i` to `o` with no latency, and drives `i.ready` from a register.

    It holds one payload, so put it where the stream is narrowest. `i.ready` is low during reset.
    """

    def __init__(self, shape: Any) -> None:
        super().__init__({"i": In(stream.Signature(shape)), "o": Out(stream.Signature(shape))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        held = Signal.like(self.i.payload, name="held", reset_less=True)
        full = Signal()
        offered = named(m, Value.cast(self.i.payload), "offered")
        blocked = named(m, self.o.valid & ~self.o.ready, "blocked")
        m.d.comb += [
            self.o.valid.eq(full | self.i.valid & self.i.ready),
            self.o.payload.eq(named(m, Mux(full, held, offered), "result")),
        ]
        m.d.sync += [full.eq(blocked), self.i.ready.eq(~blocked)]
        with m.If(self.i.ready):
            m.d.sync += held.eq(offered)
        return m
