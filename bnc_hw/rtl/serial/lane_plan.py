"""Which table each lane of the serial core reads in each step, and where its rows lie in the lane's ROM."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from bnc_hw.model import QuantizedNetwork, Variable
from bnc_hw.rtl.area import Cost
from bnc_hw.rtl.binning_plan import bits_for
from bnc_hw.rtl.serial.rom_plan import ANY, RomPlan
from bnc_hw.rtl.target import Target

# Up to this depth a bit of the word costs a LUT or a few, and a block RAM would be nearly empty.
LUT_ROM_DEPTH = 64


@dataclass(frozen=True, eq=False)
class Read:
    """A table as a lane reads it. `variables[0]` counts fastest, and `entries` has a column for each sum."""

    variables: tuple[int, ...]
    sizes: tuple[int, ...]
    entries: NDArray[np.int64]


def passes_over_tables(model: QuantizedNetwork) -> list[list[Read]]:
    """Either one pass that adds to every class at once, or a pass for each class.

    The first pads tables that lack classes with zeros, and the second reads a shared table once for each
    of its classes. The one with the least memory times steps is taken.
    """
    reads = _reads(model)
    class_count = len(model.classes)
    at_once = len(reads) * sum(len(read.entries) * class_count for read, _ in reads)
    by_class = sum(len(classes) for _, classes in reads) * sum(read.entries.size for read, _ in reads)
    if reads and at_once <= by_class:
        return [[_for_all_classes(read, classes, class_count) for read, classes in reads]]
    passes: list[list[Read]] = [[] for _ in range(class_count)]
    for read, classes in reads:
        for place, index in enumerate(classes):
            passes[index].append(Read(read.variables, read.sizes, read.entries[:, [place]]))
    return passes


def _reads(model: QuantizedNetwork) -> list[tuple[Read, NDArray[np.intp]]]:
    """Every table that can change a sum, and the classes whose sums it can change."""
    first_of: dict[Variable, int] = {}
    twins = [first_of.setdefault(variable, index) for index, variable in enumerate(model.encoding.variables)]
    reads = []
    for table in model.tables:
        entries = np.minimum(table.entries.astype(np.int64), model.max_sum)
        counted = entries.any(axis=0)
        if counted.any():
            variables = [twins[i] for i in reversed(table.variables) if model.encoding.variables[i].size > 1]
            read = Read(tuple(variables), model.encoding.shape(variables), entries[:, counted])
            reads.append((read, np.array(table.classes)[counted]))
    return reads


def _for_all_classes(read: Read, classes: NDArray[np.intp], class_count: int) -> Read:
    entries = np.zeros((len(read.entries), class_count), dtype=np.int64)
    entries[:, classes] = read.entries
    return Read(read.variables, read.sizes, entries)


@dataclass(frozen=True)
class Port:
    """One of a lane's ways into the stored bins. It reads `variables[step]`, or `ANY`."""

    variables: tuple[int, ...]
    bits: int


@dataclass(frozen=True)
class Term:
    """A part of a row's address: the table's base, or one bit of a port's bin times the port's stride."""

    port: int | None = None
    bit: int = 0


class LanePlan:
    """A lane reads `reads[step]`, at the row `base + Σ bin * stride`. Both come from `fields`.

    Tables lie end to end, whatever their depths. Where it takes little more room, each gets the same
    power of two instead, and an address is then just the bins and the step, side by side.
    """

    def __init__(self, reads: list[Read]) -> None:
        self._reads = reads
        self.ports = [_port(reads, place) for place in range(max(len(read.variables) for read in reads))]
        self.largest_entries = np.array([read.entries.max(axis=0) for read in reads])
        self._is_padded = self._padding_pays()
        depths = [self._padded_rows if self._is_padded else len(read.entries) for read in reads]
        self.depth = sum(depths)
        self.fields: dict[Hashable, NDArray[np.integer]] = {"base": np.cumsum(depths) - depths}
        for place in range(len(self.ports)):
            self.fields["stride", place] = np.array([self._stride(read, place) for read in reads])
        self.addends = self._addends()

    @cached_property
    def rom(self) -> RomPlan:
        """Its fields are numbered as the sums are."""
        rows = np.vstack([self._padded(read) if self._is_padded else read.entries for read in self._reads])
        return RomPlan(self.depth, dict(enumerate(rows.T)), in_block_ram=self.depth > LUT_ROM_DEPTH)

    def term_mask(self, term: Term) -> int:
        """The bits of the address that a term can set."""
        name = "base" if term.port is None else ("stride", term.port)
        return int(np.bitwise_or.reduce(self.fields[name])) << term.bit

    def cost(self, target: Target, address_cycles: int) -> Cost:
        masks = [sum(map(self.term_mask, terms)) for terms in self.addends]
        cost, rom = adder_tree_cost(masks, address_cycles, target), self.rom.cost(target)
        if rom.brams:  # the register shares its cells with the multiplexer before it
            return cost + Cost(brams=rom.brams) + target.registers(self.rom.width, luts=rom.luts)
        return cost + rom + target.registers(self.rom.width)

    @property
    def _padded_rows(self) -> int:
        return 1 << sum(port.bits for port in self.ports)

    def _padding_pays(self) -> bool:
        steps, rows = len(self._reads), sum(len(read.entries) for read in self._reads)
        width = sum(int(entry).bit_length() for entry in self.largest_entries.max(axis=0))
        bases_and_strides = steps * (bits_for(rows) + len(self.ports))
        return (steps * self._padded_rows - rows) * max(1, width) <= bases_and_strides + rows * width // 8

    def _stride(self, read: Read, place: int) -> int:
        if self._is_padded:
            return 1 << sum(port.bits for port in self.ports[:place])
        return math.prod(read.sizes[:place]) if place < len(read.sizes) else 0

    def _padded(self, read: Read) -> NDArray[np.int64]:
        """The table repeats for every value of the ports that it does not use."""
        sums = read.entries.shape[1]
        padded = np.zeros([*(1 << port.bits for port in reversed(self.ports)), sums], dtype=np.int64)
        sizes = read.sizes[::-1]
        unused_ports = (slice(None),) * (len(self.ports) - len(sizes))
        padded[*unused_ports, *map(slice, sizes)] = read.entries.reshape(*sizes, sums)
        return padded.reshape(-1, sums)

    def _addends(self) -> list[list[Term]]:
        """The terms in groups. Those of a group share no bit, so it takes no adder to join them."""
        bits = [Term(place, bit) for place, port in enumerate(self.ports) for bit in range(port.bits)]
        groups: list[list[Term]] = []
        masks: list[int] = []
        for term in (*bits, Term()):
            mask = self.term_mask(term)
            group = next((index for index, taken in enumerate(masks) if not taken & mask), len(masks))
            if group == len(masks):
                groups.append([])
                masks.append(0)
            groups[group].append(term)
            masks[group] |= mask
        return groups


def adder_tree_cost(largest: list[int], cycles: int, target: Target) -> Cost:
    """A registered level of adders in each cycle, for operands up to these values."""
    cost = Cost()
    for _ in range(cycles):
        pairs = list(zip(largest[::2], largest[1::2], strict=False))
        largest = [a + b for a, b in pairs] + largest[2 * len(pairs) :]
        luts = sum(min(a, b).bit_length() for a, b in pairs)
        cost += target.registers(sum(value.bit_length() for value in largest), luts=luts)
    return cost


def _port(reads: list[Read], place: int) -> Port:
    return Port(
        tuple(read.variables[place] if place < len(read.variables) else ANY for read in reads),
        max(bits_for(read.sizes[place]) for read in reads if place < len(read.sizes)),
    )


def deal_to_lanes(passes: list[list[Read]], lanes: int) -> tuple[list[LanePlan], list[int]]:
    """The lanes, and the steps of each pass. A lane that would save no step is not built."""
    steps = [max(1, -(-len(reads) // lanes)) for reads in passes]
    lanes = max(1, *(-(-len(reads) // count) for reads, count in zip(passes, steps, strict=True)))
    sums = max((reads[0].entries.shape[1] for reads in passes if reads), default=1)
    nothing = Read((), (), np.zeros((1, sums), dtype=np.int64))
    dealt: list[Read] = []
    for reads, count in zip(passes, steps, strict=True):
        dealt += [*reads, *[nothing] * (count * lanes - len(reads))]
    return [LanePlan(dealt[lane::lanes]) for lane in range(lanes)], steps
