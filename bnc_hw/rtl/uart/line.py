"""A UART: eight data bits, no parity, one stop bit. A bit lasts `divisor` cycles."""

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

from bnc_hw.errors import InputError
from bnc_hw.rtl.uart.protocol import BITS_A_BYTE

MIN_DIVISOR = 4
MAX_RATE_ERROR = 0.02  # by the stop bit this adds up to a fifth of a bit


def baud_divisor(clock_hz: float, baud: int) -> int:
    """The cycles in one bit."""
    divisor = max(MIN_DIVISOR, round(clock_hz / baud))
    nearest = clock_hz / divisor
    if abs(nearest - baud) > MAX_RATE_ERROR * baud:
        raise InputError(
            f"a clock of {clock_hz / 1e6:g} MHz cannot make {baud:,} baud within {MAX_RATE_ERROR:.0%}: "
            f"the nearest that it makes is --baud {nearest:.0f}"
        )
    return divisor


class Receiver(wiring.Component):
    """Reads bytes from the line. One without a stop bit is dropped.

    Ports:
        rx (in, 1): The line, which may be asynchronous.
        o (out, stream of bytes): Valid for one cycle, ready or not: about three cycles after the middle of
            the stop bit.
    """

    def __init__(self, divisor: int) -> None:
        self._divisor = divisor
        super().__init__({"rx": In(1, init=1), "o": Out(stream.Signature(8))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        line = Signal(init=1)
        m.submodules.synchronizer = FFSynchronizer(self.rx, line, init=1)
        timer = Signal(range(self._divisor))
        bits_left = Signal(range(BITS_A_BYTE + 1))

        m.d.sync += self.o.valid.eq(0)
        with m.If(bits_left == 0):
            m.d.sync += timer.eq((self._divisor - 1) // 2 - 1)  # to the middle of the start bit
            with m.If(~line):
                m.d.sync += bits_left.eq(BITS_A_BYTE)
        with m.Elif(timer != 0):
            m.d.sync += timer.eq(timer - 1)
        with m.Else():
            m.d.sync += [timer.eq(self._divisor - 1), bits_left.eq(bits_left - 1)]
            with m.If((bits_left == BITS_A_BYTE) & line):  # a glitch, not a start bit
                m.d.sync += bits_left.eq(0)
            with m.Elif(bits_left == 1):
                m.d.sync += self.o.valid.eq(line)
            with m.Else():
                m.d.sync += self.o.payload.eq(Cat(self.o.payload[1:], line))
        return m


class Transmitter(wiring.Component):
    """Sends bytes on the line.

    Ports:
        i (in, stream of bytes): After it takes one, it is not ready until the stop bit has ended.
        tx (out, 1): The line. The start bit begins a cycle after a byte is taken.
    """

    def __init__(self, divisor: int) -> None:
        self._divisor = divisor
        super().__init__({"i": In(stream.Signature(8)), "tx": Out(1, init=1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        timer = Signal(range(self._divisor))
        bits_left = Signal(range(BITS_A_BYTE + 1))
        waiting = Signal(8)

        m.d.comb += self.i.ready.eq(bits_left == 0)
        with m.If(self.i.ready):
            m.d.sync += [timer.eq(self._divisor - 1), waiting.eq(self.i.payload)]
            with m.If(self.i.valid):
                m.d.sync += [self.tx.eq(0), bits_left.eq(BITS_A_BYTE)]
        with m.Elif(timer != 0):
            m.d.sync += timer.eq(timer - 1)
        with m.Else():
            m.d.sync += [timer.eq(self._divisor - 1), bits_left.eq(bits_left - 1)]
            m.d.sync += Cat(self.tx, waiting).eq(Cat(waiting, 1))
        return m
