"""Between the bytes on the wire and those of a frame: delimiters, escapes and the checksum."""

from amaranth import Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.crc.catalog import CRC16_CCITT_FALSE
from amaranth.lib.wiring import In, Out

from bnc_hw.rtl.streams import beat_signature
from bnc_hw.rtl.uart.protocol import END, ESCAPE, ESCAPED_END, ESCAPED_ESCAPE

# A byte of a frame, or with `end` the delimiter. `intact` then says whether the frame's checksum was right.
SYMBOLS = stream.Signature(data.StructLayout({"data": 8, "end": 1, "intact": 1}))


class Deframer(wiring.Component):
    """Undoes the escapes, and checks each frame's checksum. Its two bytes come out like any others.

    Ports:
        i (in, stream of bytes): From the line. It takes one in two cycles at most.
        o (out, stream of symbols): Valid one cycle after a byte that is no escape is taken.
    """

    def __init__(self) -> None:
        super().__init__({"i": In(stream.Signature(8)), "o": Out(SYMBOLS)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.crc = crc = CRC16_CCITT_FALSE().create()
        byte, symbol = self.i.payload, self.o.payload
        escaped = Signal()
        end = Signal()
        unescaped = Signal(8)

        taken = self.o.valid & self.o.ready
        m.d.comb += [
            self.i.ready.eq(~self.o.valid),
            symbol.data.eq(unescaped),
            symbol.end.eq(end),
            symbol.intact.eq(crc.match_detected),
            crc.data.eq(unescaped),
            crc.valid.eq(taken & ~end),
            crc.start.eq(taken & end),
        ]
        with m.If(taken):
            m.d.sync += self.o.valid.eq(0)
        with m.If(self.i.valid & self.i.ready):
            m.d.sync += [
                escaped.eq(byte == ESCAPE),
                self.o.valid.eq(byte != ESCAPE),
                end.eq(byte == END),
                unescaped.eq(Mux(escaped, Mux(byte == ESCAPED_END, END, ESCAPE), byte)),
            ]
        return m


class Framer(wiring.Component):
    """Adds the delimiters, the escapes and the checksum to a frame.

    Ports:
        i (in, stream of bytes): A frame's bytes, up to one with `last`.
        o (out, stream of bytes): For the line. The opening delimiter is valid a cycle after the first byte
            is, and each byte a cycle after it is taken.
    """

    def __init__(self) -> None:
        super().__init__({"i": In(beat_signature(1)), "o": Out(stream.Signature(8))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.crc = crc = CRC16_CCITT_FALSE().create()
        byte = Signal(8)
        delimits = Signal()

        escape_sent = Signal()
        needs_escape = ~delimits & ((byte == END) | (byte == ESCAPE))
        done = self.o.valid & self.o.ready & (escape_sent | ~needs_escape)
        with m.If(self.o.valid & self.o.ready):
            m.d.sync += escape_sent.eq(~done)
        escaped = Mux(escape_sent, Mux(byte == END, ESCAPED_END, ESCAPED_ESCAPE), ESCAPE)
        m.d.comb += self.o.payload.eq(Mux(needs_escape, escaped, byte))
        with m.If(done):
            m.d.sync += self.o.valid.eq(0)

        def send(value: object, following: str, *, delimiter: bool = False) -> None:
            with m.If(~self.o.valid):
                m.d.sync += [byte.eq(value), delimits.eq(delimiter), self.o.valid.eq(1)]
                m.next = following

        m.d.comb += crc.data.eq(self.i.payload.data)
        with m.FSM():
            with m.State("open"):
                m.d.comb += crc.start.eq(1)
                with m.If(self.i.valid):
                    send(END, "body", delimiter=True)
            with m.State("body"):
                m.d.comb += [self.i.ready.eq(~self.o.valid), crc.valid.eq(self.i.valid & self.i.ready)]
                with m.If(self.i.valid & self.i.payload.last):
                    send(self.i.payload.data, "crc high")
                with m.Elif(self.i.valid):
                    send(self.i.payload.data, "body")
            with m.State("crc high"):
                send(crc.crc[8:], "crc low")
            with m.State("crc low"):
                send(crc.crc[:8], "close")
            with m.State("close"):
                send(END, "open", delimiter=True)
        return m
