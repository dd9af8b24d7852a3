"""Keeps one sample's bins for the lanes, while the binner writes those of the next."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from bnc_hw.rtl.serial.binner import words_signature
from bnc_hw.rtl.serial.parts import Rom, delayed, registered, select
from bnc_hw.rtl.serial.rom_plan import ANY
from bnc_hw.rtl.serial.store_plan import StorePlan


def bins_layout(plan: StorePlan) -> data.StructLayout:
    return data.StructLayout({f"port{number}": port.bits for number, port in enumerate(plan.ports)})


class Store(wiring.Component):
    """`bins` follows `step` by `plan.read_cycles`. Steps must run without a gap, from 0 at `i.complete`."""

    def __init__(self, plan: StorePlan) -> None:
        self._plan = plan
        super().__init__(
            {
                "i": In(words_signature(plan.binner)),
                "step": In(range(plan.steps)),
                "bins": Out(bins_layout(plan)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        bins = self._from_ram(m) if self._plan.in_ram else self._from_registers(m)
        m.d.comb += [self.bins[f"port{number}"].eq(value) for number, value in enumerate(bins)]
        return m

    def _from_ram(self, m: Module) -> list[Value]:
        """A block RAM has one read port, so each of the store's ports gets a copy with two halves."""
        plan = self._plan
        wires = Rom(m, plan.wiring, self.step, Const(1), "wiring")
        # One bit picks both halves, so synthesis sees that a read never meets a write and adds no bypass.
        half_written = Signal()
        with m.If(self.i.complete):
            m.d.sync += half_written.eq(~half_written)

        bins = []
        for number, units in enumerate(plan.units):
            word = data.StructLayout({f"unit{unit}": plan.bin_bits(number, unit) for unit in units})
            m.submodules[f"bins{number}"] = memory = Memory(
                shape=word.size, depth=2 * plan.binner.words, init=[]
            )
            write, read = memory.write_port(), memory.read_port()
            m.d.comb += [
                write.en.eq(self.i.write),
                write.addr.eq(Cat(half_written, self.i.word)),
                *(word(write.data)[name].eq(self.i.bins[name]) for name in word.members),
                read.addr.eq(Cat(~half_written, wires.field((number, "word")))),
            ]
            choices = [word(read.data)[name] for name in word.members]
            bins.append(
                registered(m, select(wires.field((number, "unit"), cycles=2), choices), f"bin{number}")
            )
        return bins

    def _from_registers(self, m: Module) -> list[Value]:
        """Every variable has a register. From those, each port loads a queue that moves on each step."""
        binner = self._plan.binner
        caught: dict[int, Value] = {ANY: Const(0, 0)}
        writes = [Signal(name=f"writes{word}") for word in range(binner.words)]
        m.d.comb += [flag.eq(self.i.write & (self.i.word == word)) for word, flag in enumerate(writes)]
        for variable, (word, unit) in binner.places.items():
            caught[variable] = Signal(binner.bin_bits[variable], name=f"variable{variable}", reset_less=True)
            with m.If(writes[word]):
                m.d.sync += caught[variable].eq(self.i.bins[f"unit{unit}"])

        load = delayed(m, self.i.complete, 1, "load")
        heads = []
        for number, port in enumerate(self._plan.ports):
            head: Value = Const(0, 0)
            for step, variable in reversed(list(enumerate(port.variables))):
                value = Mux(load, caught[variable], head) if len(head) else caught[variable]
                head = registered(m, value, f"queue{number}_{step}")
            heads.append(head)
        return heads
