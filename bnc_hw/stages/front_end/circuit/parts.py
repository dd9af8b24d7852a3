"""Small pieces of logic that the blocks of the front end share."""

from amaranth import Cat, Module, Value
from amaranth.lib import wiring
from amaranth.lib.memory import Memory, ReadPort, WritePort
from amaranth.lib.wiring import In, Out

from bnc_hw.rtl.block import Block, named
from bnc_hw.rtl.parts import NO_BYPASS
from bnc_hw.rtl.rom_words import RomWords
from bnc_hw.stages.front_end.circuit.program import Program


def extended(value: Value, width: int) -> Value:
    """A two's complement value at another width."""
    return Cat(value, value[-1].replicate(max(0, width - len(value))))[:width]


def rom_ports(program: Program, *roms: RomWords) -> dict[str, wiring.Member]:
    """What a block needs for `read_rom`. A loaded ROM lies outside it."""
    ports: dict[str, wiring.Member] = {}
    for rom in roms:
        if rom in program.loaded_roms:
            ports |= {f"{rom.name}_row": Out(rom.address_bits), f"{rom.name}_word": In(rom.width)}
    return ports


def read_rom(m: Module, block: Block, rom: RomWords, address: Value) -> dict[str, Value]:
    """The fields of the word at `address`, a cycle later."""
    if f"{rom.name}_word" in block.signature.members:
        read_at, word = getattr(block, f"{rom.name}_row"), getattr(block, f"{rom.name}_word")
    else:
        memory = Memory(shape=rom.width, depth=max(2, len(rom.rows)), init=rom.words)
        m.submodules[f"{rom.name}_rom"] = memory
        port = memory.read_port()
        read_at, word = port.addr, port.data
    m.d.comb += read_at.eq(address)
    fields, low = {}, 0
    for name, bits in rom.fields.items():
        fields[name] = named(m, word[low : low + bits], f"fetched_{name}")
        low += bits
    return fields


def ram(m: Module, name: str, address_bits: int, width: int) -> tuple[ReadPort, WritePort]:
    """A word that is read while it is written must go unused. Synthesis is told so, or it adds a bypass."""
    memory = Memory(shape=width, depth=2**address_bits, init=[], attrs=NO_BYPASS)
    m.submodules[f"{name}_ram"] = memory
    return memory.read_port(), memory.write_port()
