"""What lets the taps feed a serial core."""

from amaranth import Module, Signal
from amaranth.lib.wiring import In, Out

from bnc_hw.rtl.block import Block


class Pace(Block):
    """Lets one pixel or step into the core at a time, so that none waits inside and all take as long.

    Ports:
        stepped (in, 1): High in the cycle in which a pixel, a TLAST or a step of padding goes in.
        paused (out, 1): High from the next cycle until any result of it has been offered.
        row_valid, row_cut_short (in, 1): The tables take a row; it holds no position, and only brings TLAST.
        no_position (out, 1): `row_cut_short` of the row that the tables took last.
    """

    name = "pace"
    probes = {"pace_timer": "cycles_left"}
    latency = 0

    def __init__(self, cycles: int) -> None:
        self._cycles = cycles
        inputs = dict.fromkeys(("stepped", "row_valid", "row_cut_short"), In(1))
        super().__init__({**inputs, "paused": Out(1), "no_position": Out(1)})

    def circuit(self) -> Module:
        m = Module()
        cycles_left = Signal(range(self._cycles))
        with m.If(self.stepped):
            m.d.sync += [cycles_left.eq(self._cycles - 2), self.paused.eq(1)]
        with m.Elif(self.paused):
            m.d.sync += [cycles_left.eq(cycles_left - 1), self.paused.eq(cycles_left.any())]
        with m.If(self.row_valid):
            m.d.sync += self.no_position.eq(self.row_cut_short)
        return m
