"""The memories that an image fills for the stages of the chain."""

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bnc_hw.rtl.block import Block
from bnc_hw.rtl.reloadable.plan import ReloadablePlan
from bnc_hw.rtl.reloadable.ram import read_ram, write_signature


def read_ports(plan: ReloadablePlan) -> dict[str, wiring.Member]:
    ports: dict[str, wiring.Member] = {}
    for memory in plan.stage_memories:
        ports |= {f"{memory.name}_row": In(memory.address_bits), f"{memory.name}_word": Out(memory.width)}
    return ports


class StageRam(Block):
    """Holds the program of the stages before the tables.

    Ports:
        reads (in, 1): While it is low, every word holds but that of the instructions.
        *_row (in, an address): The row to read.
        *_word (out, the memory's width): The word at that row, one cycle later.
        * (in, a write port): Writes `*_data` at `*_address` in a cycle with `*_enable` high.

    The memories are no part of the blocks that read them, because those stall, and a load must not.
    """

    name = "program"
    latency = 1

    def __init__(self, plan: ReloadablePlan, first_words: dict[str, list[int]]) -> None:
        self._plan, self._first_words = plan, first_words
        writes = {each.name: In(write_signature(len(each.rows), each.width)) for each in plan.stage_memories}
        super().__init__({"reads": In(1), **writes, **read_ports(plan)})

    def circuit(self) -> Module:
        m = Module()
        for name in (memory.name for memory in self._plan.stage_memories):
            write, address = getattr(self, name), getattr(self, f"{name}_row")
            enable = None if name in self._plan.free_running else self.reads
            word = read_ram(m, f"{name}_ram", write, self._first_words[name], address, enable)
            m.d.comb += getattr(self, f"{name}_word").eq(word)
        return m
