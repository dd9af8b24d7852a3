"""A block: a component that becomes a module of its own in the delivered Verilog."""

from collections.abc import Container, Iterator
from typing import Any, ClassVar

from amaranth import (
    Cat,
    ClockDomain,
    ClockSignal,
    EnableInserter,
    Instance,
    Module,
    ResetSignal,
    Signal,
    Value,
)
from amaranth.back import rtlil
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In


class Block(wiring.Component):
    """A subclass gives its `name`, ports and `latency`, and builds its `circuit`.

    Add it as a submodule anywhere in a core, and reach it through its ports alone.

    A subclass's docstring says what it does, and then describes each member of its signature in the form
    below: names or glob patterns, direction, width, and what holds in which cycle. Entries are inherited.
    All that becomes the comment above its Verilog module. Paragraphs after the ports stay out of it.

    Ports:
        advance (in, 1): Clock enable. While it is low, every register and memory of this block holds.
    """

    name: ClassVar[str]  # one word
    probes: ClassVar[dict[str, str]] = {}  # the wire or memory of each role that a proof reads: rtl/probes.py
    latency: int  # cycles, not counting stalls

    def circuit(self) -> Module:
        raise NotImplementedError

    def elaborate(self, platform: object) -> Any:
        if isinstance(platform, Hierarchy) and self not in platform.blocks.values():
            return platform.instance(self)
        stalls = ("advance", In(1)) in list(self.signature.members.items())
        return EnableInserter(self.advance)(self.circuit()) if stalls else self.circuit()


def flat_ports(
    component: wiring.Component, members: Container[str] | None = None
) -> Iterator[tuple[str, str, Value]]:
    """Each port's direction ("i" or "o"), Verilog name and value. A struct gives a port for each field."""
    for path, member, value in component.signature.flatten(component):
        if members is not None and path[0] not in members:
            continue
        is_struct = isinstance(member.shape, data.StructLayout)
        for field in member.shape.members if is_struct else [""]:
            name = "_".join(str(part) for part in (*path, field) if part not in ("payload", ""))
            if len(bits := Value.cast(value[field] if is_struct else value)):
                yield "i" if member.flow == In else "o", name, bits


class Hierarchy:
    """`rtlil` holds the module `name` and one for each block inside it, which `blocks` lists by module.

    Amaranth makes up a submodule's ports from the nets that cross its border. So each block is converted by
    itself, with the ports that it declares, and its parent gets an instance of it.
    """

    def __init__(self, top: wiring.Component, name: str) -> None:
        self._name = name
        self.blocks: dict[str, Block] = {}
        self._waiting: list[str] = []
        self.rtlil = rtlil.convert(top, name=name, platform=self, emit_src=False)
        while self._waiting:
            self.rtlil += self._convert(self._waiting.pop())

    def instance(self, block: Block) -> Instance:
        # With one underscore, the sums of a core named a would clash with a core named a_sums.
        module = f"{self._name}__{block.name}"
        assert module not in self.blocks, f"two blocks are named {block.name}"
        self.blocks[module] = block
        self._waiting.append(module)
        return Instance(module, *flat_ports(block), i_aclk=ClockSignal(), i_aresetn=~ResetSignal())

    def _convert(self, module: str) -> str:
        m = Module()
        m.domains.sync = sync = ClockDomain(local=True)
        m.submodules.block = block = self.blocks[module]
        ports = [Signal(name="aclk"), Signal(name="aresetn")]
        m.d.comb += [sync.clk.eq(ports[0]), sync.rst.eq(~ports[1])]
        for direction, name, value in flat_ports(block):
            ports.append(port := Signal(len(value), name=name))
            m.d.comb += value.eq(port) if direction == "i" else port.eq(value)
        return rtlil.convert(m, name=module, platform=self, ports=ports, emit_src=False)


def named(m: Module, value: Value, name: str, *, always: bool = False) -> Signal:
    """Name a value, or Amaranth builds it again for each use.

    The Verilog drops a name for bits that have another, unless `always`: then it reads them by this one.
    """
    signal = Signal(len(value), name=name, attrs={"always_named": name} if always else None)
    m.d.comb += signal.eq(value)
    return signal


def delayed(m: Module, flag: Value, cycles: int, name: str) -> Value:
    """A flag some cycles later. Reset clears all that are on their way."""
    if cycles == 0:
        return flag
    line = Signal(cycles, name=f"{name}_line")
    m.d.sync += line.eq(Cat(flag, line[:-1]))
    return line[-1]
