"""The wait after power-up, in a core that has block RAM."""

from amaranth import Module, ResetSignal, Signal
from amaranth.lib.wiring import Out

from bnc_hw.rtl.block import Block


class Startup(Block):
    """Holds the other blocks in reset for the first cycles after power-up.

    An iCE40's block RAM reads zeros until about 3 us after configuration. The counter has no reset, so a
    later reset does not start the wait again. It starts at 0, as every iCE40 register does.

    Ports:
        core_resetn (out, 1): Low with `aresetn`, and after power-up until the top bit of `waited` is set.

    `cycles` is the length of the wait, a power of two.
    """

    name = "startup"
    probes = {"core_reset": "core_resetn", "startup_counter": "waited"}
    latency = 0

    def __init__(self, cycles: int) -> None:
        assert cycles.bit_count() == 1
        self._cycles = cycles
        super().__init__({"core_resetn": Out(1)})

    def circuit(self) -> Module:
        m = Module()
        waited = Signal(self._cycles.bit_length(), reset_less=True)
        with m.If(~waited[-1]):
            m.d.sync += waited.eq(waited + 1)
        m.d.comb += self.core_resetn.eq(waited[-1] & ~ResetSignal())
        return m
