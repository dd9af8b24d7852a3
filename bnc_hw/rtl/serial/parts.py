"""Small pieces of logic that the parts of the serial core share."""

from collections.abc import Hashable, Sequence

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib.memory import Memory

from bnc_hw.rtl.binning_plan import bits_for
from bnc_hw.rtl.block import named
from bnc_hw.rtl.serial.rom_plan import RomPlan


def registered(m: Module, value: Value, name: str) -> Value:
    """Data, one cycle later. It needs no reset, since a valid flag travels beside it."""
    if isinstance(value, Const) or len(value) == 0:
        return value
    register = Signal(len(value), name=name, reset_less=True)
    m.d.sync += register.eq(value)
    return register


def select(index: Value, choices: Sequence[Value]) -> Value:
    """`choices[index]` as a tree of multiplexers. An index past the end gives one of them, never X."""
    level = list(choices)
    for bit in range(bits_for(len(choices))):
        pairs = [Mux(index[bit], high, low) for low, high in zip(level[::2], level[1::2], strict=False)]
        level = pairs + level[2 * len(pairs) :]
    return level[0]


def pipelined_sum(m: Module, addends: Sequence[tuple[Value, int]], cycles: int, name: str) -> Value:
    """Add values in pairs, a level each cycle. Beside each value stands the largest that it can be."""
    level = list(addends)
    for depth in range(cycles):
        pairs = [
            (a + b, most_a + most_b)
            for (a, most_a), (b, most_b) in zip(level[::2], level[1::2], strict=False)
        ]
        level = [
            (registered(m, value[: most.bit_length()], f"{name}_{depth}_{place}"), most)
            for place, (value, most) in enumerate(pairs + level[2 * len(pairs) :])
        ]
    ((total, _),) = level
    return total


class Counter:
    """Counts from 0 to `length - 1` and round again, on each cycle that `advance` is high."""

    def __init__(self, m: Module, length: int, name: str) -> None:
        self.value: Value = Const(0, 0)
        self.at_end: Value = Const(1)
        self.advance = Signal(name="")
        self.restart = Signal(name="")
        if length <= 1:
            return
        self.value = Signal(range(length), name=name)
        self.at_end = Signal(name=f"{name}_at_end")  # a register, to keep the comparison off its users' paths
        with m.If(named(m, self.restart | self.advance & self.at_end, f"{name}_clears")):
            m.d.sync += [self.value.eq(0), self.at_end.eq(0)]
        with m.Elif(self.advance):
            m.d.sync += [self.value.eq(self.value + 1), self.at_end.eq(self.value == length - 2)]


class Rom:
    """Reads a plan's fields at `address`, on each cycle that `enable` is high."""

    def __init__(self, m: Module, plan: RomPlan, address: Value, enable: Value, name: str) -> None:
        self._m, self._plan, self._name = m, plan, name
        parts = []
        if not isinstance(address, Signal):
            address = named(m, address, f"{name}_next_address")
        if plan.address_bits:
            parts.append(Signal(plan.address_bits, name=f"{name}_address", reset_less=True))
            with m.If(enable):
                m.d.sync += parts[0].eq(address)
        if plan.width:
            attrs = {"rom_style": "block"} if plan.in_block_ram else {}
            width, row_bits = plan.slices * plan.width, bits_for(plan.slice_depth)
            memory = Memory(shape=width, depth=plan.slice_depth, init=plan.words(), attrs=attrs)
            m.submodules[f"{name}_rom"] = memory
            port = memory.read_port()
            m.d.comb += [port.addr.eq(address), port.en.eq(enable)]
            slices = [port.data[low : low + plan.width] for low in range(0, width, plan.width)]
            parts.append(Signal(plan.width, name=f"{name}_word"))
            m.d.comb += parts[-1].eq(select(parts[0][row_bits:], slices))
        self._words: list[Value] = [Cat(parts)]

    def field(self, name: Hashable, *, cycles: int = 1) -> Value:
        """A field, this many cycles after its address. Synthesis drops the registers that no field uses."""
        constant = self._plan.constant(name)
        if constant is not None:
            return Const(constant)
        while len(self._words) < cycles:
            self._words.append(registered(self._m, self._words[-1], f"{self._name}_{len(self._words) + 1}"))
        word = self._words[cycles - 1]
        return Cat(
            Const(source, 1) if source <= 1 else word[source - 2] for source in self._plan.sources[name]
        )
