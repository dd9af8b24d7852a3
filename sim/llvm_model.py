"""A circuit with one clock as machine code: Yosys's word-wide cells become one function of LLVM's IR.

A C++ compiler spends most of a CXXRTL run on templates. This takes a second or two, and no compiler.
There is no X: Yosys has made all undefined bits random.
"""

import weakref
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numpy as np

from .llvm_cells import Cell, Unsupported, nets_of, number, operate
from .llvm_words import WORD_BITS, Bits, Function, resized, words_for

Nets = Sequence[int | str]


class Port(NamedTuple):
    start: int  # its lowest word in the state
    bits: int


class Model:
    """`address` is that of `void tick(uint64_t *state)`, which sets the outputs, and then gives a clock edge.

    A state starts as a copy of `initial`. With `sleeps`, a module that the top one holds is worked out only
    in cycles in which something that it reads has changed. That pays where most of a circuit waits.
    """

    def __init__(
        self, module: Mapping[str, Any], clock: str, *, optimize: bool, sleeps: bool = False
    ) -> None:
        translator = _Translator(module, clock, sleeps)
        self.ports, self.initial = translator.ports, np.concatenate(translator.initial)
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        machine = llvm.Target.from_default_triple().create_target_machine(opt=int(optimize), jit=True)
        code = llvm.parse_assembly(translator.function.text("tick"), context=llvm.create_context())
        if optimize:
            passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=1))
            passes.getModulePassManager().run(code, passes)
        self._engine = llvm.create_mcjit_compiler(code, machine)
        self._engine.finalize_object()
        weakref.finalize(self, self._engine.close)  # or the garbage collector may free its context first
        self.address: int = self._engine.get_function_address("tick")


@dataclass(eq=False)
class _Store:
    """A register, an input or a memory. `readers` are the blocks that a change of it wakes."""

    place: int
    block: str | None  # that writes it
    nets: Nets = ()
    readers: list[str] = field(default_factory=list)
    copy: int | None = None  # of a register, for other blocks: they must not see its new value too soon


class _Translator:
    """A tick goes through the blocks that are awake, and then hands their changes on to the others.

    Without `sleeps`, the whole circuit is one block, which is always awake.
    """

    def __init__(self, module: Mapping[str, Any], clock: str, sleeps: bool) -> None:
        self.function = f = Function()
        self.ports: dict[str, Port] = {}
        self.initial: list[Any] = []
        self._size, self._sleeps, self._cells = 0, sleeps, module["cells"]
        self._clock = module["ports"][clock]["bits"]
        self._drivers: dict[int | str, _Store | str] = {}  # a store, or the name of a cell
        self._memories: dict[str, _Store] = {}
        self._stores: list[_Store] = []
        # For each block: what its edge sets, to which nets.
        self._edges: dict[str, list[tuple[_Store, Nets]]] = defaultdict(list)
        self._writes: dict[str, list[tuple[str, int]]] = defaultdict(list)  # a memory, and a port's place
        self._add_ports({name: port for name, port in module["ports"].items() if name != clock})
        self._add_cells(module["netnames"].values())
        self._read: set[int | str] = {net for cell in self._cells.values() for net in nets_of(cell, "input")}
        self._read.update(net for edge in self._edges.values() for _, nets in edge for net in nets)

        self._awake = {block: self._allocate("1", 1) for block in self._edges}
        were_awake = {block: self._work_out(block) for block in self._awake}
        for block, was_awake in were_awake.items():
            with f.only_if(was_awake):
                self._hand_on(block)
        with f.at_start():
            self._hand_on(None)

    def _add_ports(self, ports: Mapping[str, Any]) -> None:
        for name, port in ports.items():
            nets = port["bits"]
            self.ports[name] = Port(place := self._allocate("0" * len(nets), len(nets)), len(nets))
            if port["direction"] == "output":
                self._edges[""].append((_Store(place, ""), nets))
            else:
                self._add_driver(nets, _Store(place, None, nets))

    def _add_cells(self, wires: Iterable[Any]) -> None:
        initial = {
            net: digit
            for wire in wires
            for net, digit in zip(wire["bits"], reversed(wire["attributes"].get("init", "")), strict=False)
            if digit != "x"
        }
        for name, cell in self._cells.items():
            # A flattened name starts with that of its instance. Any other split would be right too.
            block = name.removeprefix("$flatten\\").rpartition(".")[0].partition(".")[0] * self._sleeps
            if cell["type"] == "$dff":
                self._check_clock(cell, "CLK")
                nets = cell["connections"]["Q"]
                place = self._allocate("".join(initial.get(net, "0") for net in nets), len(nets))
                self._add_driver(nets, register := _Store(place, block, nets))
                self._edges[block].append((register, cell["connections"]["D"]))
                continue
            self._add_driver(list(nets_of(cell, "output")), name)
            if cell["type"] == "$mem_v2":
                self._add_memory(name, cell, block)

    def _add_driver(self, nets: Nets, driver: _Store | str) -> None:
        if not self._drivers.keys().isdisjoint(nets) or {"0", "1", *self._clock} & set(nets):
            raise Unsupported("two drivers on one wire")
        self._drivers.update(dict.fromkeys(nets, driver))
        if isinstance(driver, _Store):
            self._stores.append(driver)

    def _add_memory(self, name: str, cell: Cell, block: str) -> None:
        """Two rows follow the last: nonsense for reads past the end, and one that takes such writes.

        A write port is a register of its pins, whose write is made once every block has read.
        """
        width, address_bits = number(cell, "WIDTH"), number(cell, "ABITS")
        if number(cell, "OFFSET") or number(cell, "RD_CLK_ENABLE") or address_bits > WORD_BITS:
            raise Unsupported("a memory of an unusual form")
        self._memories[name] = _Store(
            self._allocate(cell["parameters"]["INIT"][::-1] + "10" * width, width), block
        )
        for port in range(number(cell, "WR_PORTS")):
            self._check_clock(cell, "WR_CLK")
            self._writes[block].append((name, self._size))
            for pin, size in ("WR_ADDR", address_bits), ("WR_EN", width), ("WR_DATA", width):
                place = self._allocate("0" * max(1, size), max(1, size))
                self._edges[block].append((_Store(place, block), _port(cell, pin, port, size)))

    def _allocate(self, digits: str, width: int) -> int:
        """The place of these rows of `width` binary digits, the lowest first. Each takes whole words."""
        bits = np.frombuffer(digits.encode(), dtype=np.uint8).reshape(-1, width) & 1
        padded = np.pad(bits, ((0, 0), (0, -width % WORD_BITS)))
        self.initial.append(words := np.packbits(padded, bitorder="little").view("<u8"))
        self._size += len(words)
        return self._size - len(words)

    def _check_clock(self, cell: Cell, pin: str) -> None:
        if (
            set(cell["connections"][pin]) != {*self._clock}
            or "1" not in cell["parameters"][f"{pin}_POLARITY"]
        ):
            raise Unsupported("a second clock, or a falling edge")

    def _work_out(self, block: str) -> Bits:
        """Give the block its edge if it is awake, and say whether it was. A change of its own keeps it so."""
        f, changes = self.function, []
        self._block, is_awake = block, f.load(self._awake[block], WORD_BITS) if self._sleeps else (1,)
        self._bits: dict[int | str, Any] = {"0": 0, "1": 1}
        with f.only_if(is_awake):
            for store, nets in self._edges[block]:
                new, old = self._values(nets), self._values(store.nets)  # read before it is written
                f.store(store.place, new)
                changes += [(old, new)] if old else []
            if self._sleeps:
                f.store(self._awake[block], f.difference(changes))
        return is_awake

    def _hand_on(self, block: str | None) -> None:
        """Make its writes, renew the copies of its registers, and wake their readers. None has the inputs."""
        f, changes = self.function, defaultdict(list)

        def change(store: _Store, place: int | str, old: Bits, new: Bits) -> None:
            f.store(place, new)
            for reader in store.readers:
                changes[reader].append((old, new))

        for store in self._stores:
            if store.block == block and store.copy is not None:
                change(store, store.copy, *(f.load(at, len(store.nets)) for at in (store.copy, store.place)))
        for name, place in self._writes[block] if block is not None else ():
            cell, width = self._cells[name], number(self._cells[name], "WIDTH")
            row = self._row(name, f.load(place, number(cell, "ABITS")), spare=1)
            enables, data = (f.load(place + 1 + at, width) for at in (0, words_for(width)))
            old = f.load(row, width)
            flips = f.bitwise("and", enables, f.bitwise("xor", old, data))
            change(self._memories[name], row, old, f.bitwise("xor", old, flips))
        for reader, pairs in changes.items() if self._sleeps else ():
            awake = f.load(self._awake[reader], WORD_BITS)
            f.store(self._awake[reader], f.bitwise("or", awake, f.difference(pairs)))

    def _values(self, nets: Nets) -> Bits:
        """Their logic is worked out depth first, so that few values wait at a time."""
        waiting: list[_Store | str] = self._missing(nets)
        started: set[_Store | str] = set()
        while waiting:
            driver = waiting[-1]
            if isinstance(driver, _Store):
                self._load(driver)
            elif missing := self._missing(self._inputs(driver)):
                if driver in started:
                    raise Unsupported("a combinational loop")
                started.add(driver)
                waiting += missing
                continue
            else:
                self._evaluate(driver)
            waiting.pop()
        return tuple([self._bits[net] for net in nets])

    def _missing(self, nets: Iterable[int | str]) -> list[_Store | str]:
        try:
            return list({self._drivers[net]: None for net in nets if net not in self._bits})
        except KeyError:
            raise Unsupported("logic that reads the clock, or a floating wire") from None

    def _inputs(self, name: str) -> Iterable[int]:
        cell = self._cells[name]
        return cell["connections"]["RD_ADDR"] if name in self._memories else nets_of(cell, "input")

    def _load(self, store: _Store) -> None:
        if store.nets[0] in self._bits:
            return
        place, width = store.place, len(store.nets)
        if self._sleeps and store.block != self._block:
            if store.copy is None:
                store.copy, self._size = self._size, self._size + words_for(width)
                self.initial.append(np.concatenate(self.initial)[place : place + words_for(width)])
            place = store.copy
            store.readers.append(self._block)
        self._bits.update(zip(store.nets, self.function.load(place, width), strict=True))

    def _evaluate(self, name: str) -> None:
        """Top bits of the result that nothing reads are left out."""
        f, cell = self.function, self._cells[name]
        outputs = list(nets_of(cell, "output"))
        if outputs[0] in self._bits:
            return
        if name in self._memories:
            self._memories[name].readers.append(self._block)
            ports, address_bits = range(number(cell, "RD_PORTS")), number(cell, "ABITS")
            addresses = (self._values(_port(cell, "RD_ADDR", port, address_bits)) for port in ports)
            rows = (self._row(name, address, spare=0) for address in addresses)
            bits = sum((f.load(row, number(cell, "WIDTH")) for row in rows), ())
        else:
            width = max((at + 1 for at, net in enumerate(outputs) if net in self._read), default=1)
            a, b, selects = (self._values(cell["connections"].get(pin, [])) for pin in "ABS")
            bits = operate(f, cell, a, b, selects, width)
        self._bits.update(zip(outputs, resized(bits, len(outputs)), strict=True))

    def _row(self, memory: str, address: Bits, *, spare: int) -> str:
        size, width = (number(self._cells[memory], name) for name in ("SIZE", "WIDTH"))
        place = self._memories[memory].place
        return self.function.row(place, address, words_for(width), size=size, otherwise=size + spare)


def _port(cell: Cell, pin: str, port: int, width: int) -> list[int]:
    return list(cell["connections"][pin][port * width : (port + 1) * width])
