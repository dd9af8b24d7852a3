"""Small pieces of logic that the stages of the front end share."""

from amaranth import Cat, Module, Signal, Value
from amaranth.lib.memory import Memory, ReadPort, WritePort

from bnc_hw.rtl.stage import named
from bnc_hw.rtl.windows.program import Rom


def extended(value: Value, width: int) -> Value:
    """A two's complement value at another width."""
    return Cat(value, value[-1].replicate(max(0, width - len(value))))[:width]


def read_rom(m: Module, rom: Rom, address: Value) -> dict[str, Value]:
    """The fields of the word at `address`, a cycle later."""
    memory = Memory(shape=rom.width, depth=max(2, len(rom.rows)), init=rom.words)
    m.submodules[f"{rom.name}_rom"] = memory
    port = memory.read_port()
    m.d.comb += port.addr.eq(address)
    fields, low = {}, 0
    for name, bits in rom.fields.items():
        fields[name] = named(m, port.data[low : low + bits], f"fetched_{name}")
        low += bits
    return fields


def ram(m: Module, name: str, address_bits: int, width: int) -> tuple[ReadPort, WritePort]:
    """A word that is read while it is written must go unused. Yosys is told so, or it would add a bypass."""
    memory = Memory(shape=width, depth=2**address_bits, init=[], attrs={"no_rw_check": 1})
    m.submodules[f"{name}_ram"] = memory
    return memory.read_port(), memory.write_port()


def register(m: Module, value: Value, name: str) -> Signal:
    """Data, one cycle later. It needs no reset, since a valid flag travels beside it."""
    signal = Signal(len(value), name=name, reset_less=True)
    m.d.sync += signal.eq(value)
    return signal
