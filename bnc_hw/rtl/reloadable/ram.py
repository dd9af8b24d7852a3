"""A memory that one block writes and another reads."""

from collections.abc import Sequence
from typing import Any

from amaranth import Const, Module, Value
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import Out

from bnc_hw.rtl.block import named


def write_signature(depth: int, width: int) -> wiring.Signature:
    return wiring.Signature({"enable": Out(1), "address": Out(range(depth)), "data": Out(width)})


def read_ram(
    m: Module, name: str, write: Any, init: Sequence[int], address: Value, enable: Value | None = None
) -> Value:
    """The word at `address`, a cycle later. `write` has a `write_signature`, and `init` a word for each row.

    Nothing is read during a write. Otherwise synthesis would add logic for the two meeting at one address.
    """
    m.submodules[name] = memory = Memory(shape=len(write.data), depth=len(init), init=init)
    writer, reader = memory.write_port(), memory.read_port()
    m.d.comb += [writer.en.eq(write.enable), writer.addr.eq(write.address), writer.data.eq(write.data)]
    m.d.comb += [
        reader.en.eq(~write.enable & (Const(1) if enable is None else enable)),
        reader.addr.eq(address),
    ]
    return named(m, reader.data, f"{name}_word")
