"""Each bus's protocol, turned into accesses that take one cycle. Neither adapter ever waits for the core."""

from typing import ClassVar

from amaranth import Cat, Const, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bnc_hw.rtl.block import Block, named
from bnc_hw.rtl.bus.registers import RegisterMap
from bnc_hw.rtl.ports import WORD_BITS, WORD_BYTES


def access_ports(registers: RegisterMap) -> dict[str, wiring.Member]:
    """As an adapter has them. Addresses count words. Data and refusals come back within the cycle."""
    address = Out(registers.word_address_bits)
    write = {"enable": Out(1), "address": address, "data": Out(WORD_BITS), "lanes": Out(WORD_BYTES)}
    read = {"enable": Out(1), "address": address, "data": In(WORD_BITS)}
    return {
        "write": Out(wiring.Signature({**write, "refused": In(1)})),
        "read": Out(wiring.Signature({**read, "refused": In(1)})),
    }


class Adapter(Block):
    """A bus's `pins` on one side, and `access_ports` on the other."""

    clock: ClassVar[str]
    reset: ClassVar[str]
    reset_level: ClassVar[int]  # while it is active

    def __init__(self, registers: RegisterMap) -> None:
        super().__init__({**self.pins(registers), **access_ports(registers)})

    @staticmethod
    def pins(registers: RegisterMap) -> dict[str, wiring.Member]:
        raise NotImplementedError


class AxiLite(Adapter):
    """An AXI4-Lite subordinate, with one read and one write at a time. A refused access gets SLVERR.

    Ports:
        s_axi_awaddr, s_axi_araddr (in, an address): In bytes. The two lowest bits are ignored.
        s_axi_awvalid, s_axi_wvalid (in, 1): A write waits for both, and for the last response to be taken.
        s_axi_awready, s_axi_wready (out, 1): Both are high for the one cycle after that.
        s_axi_wdata (in, 32): The word to write.
        s_axi_wstrb (in, 4): Its bytes that count.
        s_axi_arvalid (in, 1): A read waits for the last response to be taken, and not for a write.
        s_axi_arready (out, 1): High for the one cycle after that.
        s_axi_bvalid, s_axi_rvalid (out, 1): High from the cycle after the access, until taken.
        s_axi_bready, s_axi_rready (in, 1): Take the response.
        s_axi_bresp, s_axi_rresp (out, 2): OKAY or SLVERR.
        s_axi_rdata (out, 32): The word that was read.
        write (out, an access): `write_enable` is high for one cycle. `write_refused` answers in that cycle.
        read (out, an access): The same, and `read_data` answers too. Addresses count words.
    """

    name = "axi"
    latency = 2
    clock, reset, reset_level = "aclk", "aresetn", 0

    @staticmethod
    def pins(registers: RegisterMap) -> dict[str, wiring.Member]:
        address = In(registers.address_bits)
        pins = {
            **{"awaddr": address, "awvalid": In(1), "awready": Out(1)},
            **{"wdata": In(WORD_BITS), "wstrb": In(WORD_BYTES), "wvalid": In(1), "wready": Out(1)},
            **{"bresp": Out(2), "bvalid": Out(1), "bready": In(1)},
            **{"araddr": address, "arvalid": In(1), "arready": Out(1)},
            **{"rdata": Out(WORD_BITS), "rresp": Out(2), "rvalid": Out(1), "rready": In(1)},
        }
        return {f"s_axi_{name}": member for name, member in pins.items()}

    def circuit(self) -> Module:
        m = Module()
        writing = Signal()
        reading = Signal()
        write_failed = Signal()
        read_failed = Signal()
        read_word = Signal(WORD_BITS, reset_less=True)
        m.d.sync += [
            writing.eq(self.s_axi_awvalid & self.s_axi_wvalid & ~self.s_axi_bvalid & ~writing),
            self.s_axi_bvalid.eq(writing | self.s_axi_bvalid & ~self.s_axi_bready),
            reading.eq(self.s_axi_arvalid & ~self.s_axi_rvalid & ~reading),
            self.s_axi_rvalid.eq(reading | self.s_axi_rvalid & ~self.s_axi_rready),
        ]
        with m.If(writing):
            m.d.sync += write_failed.eq(self.write.refused)
        with m.If(reading):
            m.d.sync += [read_word.eq(self.read.data), read_failed.eq(self.read.refused)]
        m.d.comb += [
            self.s_axi_awready.eq(writing),
            self.s_axi_wready.eq(writing),
            self.s_axi_bresp.eq(Cat(Const(0, 1), write_failed)),
            self.s_axi_arready.eq(reading),
            self.s_axi_rdata.eq(read_word),
            self.s_axi_rresp.eq(Cat(Const(0, 1), read_failed)),
            self.write.enable.eq(writing),
            self.write.address.eq(self.s_axi_awaddr[2:]),
            self.write.data.eq(self.s_axi_wdata),
            self.write.lanes.eq(self.s_axi_wstrb),
            self.read.enable.eq(reading),
            self.read.address.eq(self.s_axi_araddr[2:]),
        ]
        return m


class Wishbone(Adapter):
    """A Wishbone B4 slave for classic cycles.

    Ports:
        wb_cyc_i, wb_stb_i (in, 1): An access starts in the first cycle in which both are high.
        wb_we_i (in, 1): High for a write.
        wb_adr_i (in, an address): In words.
        wb_sel_i (in, 4): The bytes of a write that count.
        wb_dat_i (in, 32): The word to write.
        wb_dat_o (out, 32): The word that was read, valid with `wb_ack_o`.
        wb_ack_o (out, 1): High in the next cycle, after a refused access too, if CYC and STB are still high.
        write (out, an access): `write_enable` is high for one cycle. `write_refused` answers in that cycle.
        read (out, an access): The same, and `read_data` answers too. Addresses count words.

    It has no ERR, which would hang a master that lacks the pin. A refused access shows in `STATUS` alone.
    """

    name = "wishbone"
    latency = 1
    clock, reset, reset_level = "wb_clk_i", "wb_rst_i", 1

    @staticmethod
    def pins(registers: RegisterMap) -> dict[str, wiring.Member]:
        return {
            **{"wb_cyc_i": In(1), "wb_stb_i": In(1), "wb_we_i": In(1)},
            **{"wb_adr_i": In(registers.word_address_bits), "wb_sel_i": In(WORD_BYTES)},
            **{"wb_dat_i": In(WORD_BITS), "wb_dat_o": Out(WORD_BITS), "wb_ack_o": Out(1)},
        }

    def circuit(self) -> Module:
        m = Module()
        read_word = Signal(WORD_BITS, reset_less=True)
        started = Signal()
        requested = named(m, self.wb_cyc_i & self.wb_stb_i, "requested")
        starts = named(m, requested & ~started, "starts")
        m.d.sync += [started.eq(starts), read_word.eq(self.read.data)]
        m.d.comb += [
            self.wb_ack_o.eq(started & requested),  # rules 3.30 and 3.50: a master may have given up
            self.wb_dat_o.eq(read_word),
            self.write.enable.eq(starts & self.wb_we_i),
            self.write.address.eq(self.wb_adr_i),
            self.write.data.eq(self.wb_dat_i),
            self.write.lanes.eq(self.wb_sel_i),
            self.read.enable.eq(starts & ~self.wb_we_i),
            self.read.address.eq(self.wb_adr_i),
        ]
        return m


ADAPTERS: dict[str, type[Adapter]] = {"axi-lite": AxiLite, "wishbone": Wishbone}
