"""The memories of a reloadable front end's program."""

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bnc_hw.rtl.block import Block
from bnc_hw.rtl.reloadable.ram import read_ram, write_signature
from bnc_hw.stages.front_end.circuit.program import Program


def read_ports(program: Program) -> dict[str, wiring.Member]:
    """The other side of `windows.parts.rom_ports`, for all four memories."""
    ports: dict[str, wiring.Member] = {}
    for rom in program.roms:
        ports |= {f"{rom.name}_row": In(rom.address_bits), f"{rom.name}_word": Out(rom.width)}
    return ports


class ProgramRam(Block):
    """Each memory has a write port of its name, and `read_ports`. All but `instructions` read on `reads`.

    They are no part of the stages that read them, because those stall, and a load must not.
    """

    name = "program"
    description = "holds the front end's instructions, scales, terms and biases."
    latency = 1

    def __init__(self, program: Program, first_words: dict[str, list[int]]) -> None:
        self._program, self._first_words = program, first_words
        writes = {rom.name: In(write_signature(len(rom.rows), rom.width)) for rom in program.roms}
        super().__init__({"reads": In(1), **writes, **read_ports(program)})

    def circuit(self) -> Module:
        m = Module()
        for rom in self._program.roms:
            write, address = getattr(self, rom.name), getattr(self, f"{rom.name}_row")
            enable = None if rom is self._program.instructions else self.reads
            word = read_ram(m, f"{rom.name}_ram", write, self._first_words[rom.name], address, enable)
            m.d.comb += getattr(self, f"{rom.name}_word").eq(word)
        return m
