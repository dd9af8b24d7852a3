"""A core's delivered Verilog behind a UART, and that on a board's pins."""

from collections.abc import Sequence
from typing import Any

from amaranth import ClockSignal, Elaboratable, Instance, Module
from amaranth.build import Pins, Resource
from amaranth.lib import io, wiring
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.wiring import In, Out

from bnc_hw.rtl.area import Area
from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.rtl.uart.frames import Deframer, Framer
from bnc_hw.rtl.uart.line import Receiver, Transmitter
from bnc_hw.rtl.uart.protocol import BITS_A_BYTE, BUFFER_BYTES, longest_frame
from bnc_hw.rtl.uart.server import Server

_FIXED_LUTS, _FIXED_FFS = 400, 220  # from Yosys on an iCE40, rounded up
_LOAD_LUTS, _LOAD_FFS = 100, 35


def estimate_uart_area(spec: CoreSpec) -> Area:
    """What a board adds to this core, from above. It keeps a beat's used bytes, and picks from a result's."""
    if framing := spec.model.layout.framing:  # a stream's steps to the next result are counted too
        kept = min(spec.beat_bytes, spec.sample_bytes)
        counter = max(framing.window, framing.hop).bit_length() + 4
    elif spec.reloadable:
        kept, counter = min(spec.beat_bytes, spec.sample_bytes), 0
    else:
        used = {variable.column for variable in spec.model.encoding.variables if variable.size > 1}
        kept, counter = (
            min(spec.beat_bytes, sum(spec.model.layout.columns[column].bytes for column in used)),
            0,
        )
    luts = _FIXED_LUTS + 2 * kept + 7 * spec.result_bytes + 3 * counter + _LOAD_LUTS * spec.reloadable
    return Area(luts=luts, ffs=_FIXED_FFS + 8 * kept + counter + _LOAD_FFS * spec.reloadable, brams=1)


def buffer_bytes(spec: CoreSpec, divisor: int) -> int:
    """A frame that is longer than the buffer comes alone, but more of it arrives while the core is busy."""
    while_busy = spec.interval_cycles // (BITS_A_BYTE * divisor) + 2
    return max(BUFFER_BYTES, min(while_busy, longest_frame(spec.sample_bytes)))


class UartCore(wiring.Component):
    """The Verilog module `spec.name` as an instance, with the protocol around it.

    Requests come on the line `rx` and answers leave on `tx`, at `divisor` cycles a bit. Each answer follows
    the end of its request, and waits for the core's result and for earlier answers.
    """

    def __init__(self, spec: CoreSpec, divisor: int) -> None:
        self._spec, self._divisor = spec, divisor
        super().__init__({"rx": In(1, init=1), "tx": Out(1, init=1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.receiver = receiver = Receiver(self._divisor)
        depth = buffer_bytes(self._spec, self._divisor) + 1  # one byte is in its output register
        m.submodules.buffer = buffer = SyncFIFOBuffered(width=8, depth=depth)
        m.submodules.deframer = deframer = Deframer()
        m.submodules.server = server = Server(self._spec)
        m.submodules.framer = framer = Framer()
        m.submodules.transmitter = transmitter = Transmitter(self._divisor)
        wiring.connect(m, receiver.o, buffer.w_stream)
        wiring.connect(m, buffer.r_stream, deframer.i)
        wiring.connect(m, deframer.o, server.i)
        wiring.connect(m, server.o, framer.i)
        wiring.connect(m, framer.o, transmitter.i)
        m.d.comb += [receiver.rx.eq(self.rx), self.tx.eq(transmitter.tx)]

        for_loading = {
            "i_s_load_tdata": server.load.payload.data,
            "i_s_load_tlast": server.load.payload.last,
            "i_s_load_tvalid": server.load.valid,
            "o_s_load_tready": server.load.ready,
            "o_model_status": server.model_status,
            "o_model_hash": server.model_hash,
        }
        m.submodules.core = Instance(
            self._spec.name,
            i_aclk=ClockSignal(),
            i_aresetn=~server.reset_core,
            i_s_axis_tdata=server.beats.payload.data,
            i_s_axis_tlast=server.beats.payload.last,
            i_s_axis_tvalid=server.beats.valid,
            o_s_axis_tready=server.beats.ready,
            o_m_axis_tdata=server.results.payload.data,
            o_m_axis_tlast=server.results.payload.last,
            o_m_axis_tvalid=server.results.valid,
            i_m_axis_tready=server.results.ready,
            **(for_loading if self._spec.reloadable else {}),
        )
        return m


class BoardTop(Elaboratable):
    """`UartCore` on a platform's default clock and its first UART. It drives the pins `held_high` with 1."""

    def __init__(self, spec: CoreSpec, divisor: int, held_high: Sequence[str]) -> None:
        self._spec, self._divisor, self._held_high = spec, divisor, held_high

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pins = platform.request("uart", 0, dir="-")
        m.submodules.rx = rx = io.Buffer("i", pins.rx)
        m.submodules.tx = tx = io.Buffer("o", pins.tx)
        m.submodules.link = link = UartCore(self._spec, self._divisor)
        m.d.comb += [link.rx.eq(rx.i), tx.o.eq(link.tx)]
        for number, pin in enumerate(self._held_high):
            platform.add_resources([Resource("held_high", number, Pins(pin, dir="o"))])
            m.submodules += (driver := io.Buffer("o", platform.request("held_high", number, dir="-")))
            m.d.comb += driver.o.eq(1)
        return m
