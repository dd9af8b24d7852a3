"""From the sample's bits to the tables' entries: each entry as an array over the model's intervals.

The model's thresholds cut each column into intervals. Binary decision diagrams show that the comparators give
one value in each. What reads only such bits is then a small array, and is simply computed.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from bnc_hw.model import Encoding
from bnc_hw.tools.proofs.results import ProofFailed
from bnc_hw.tools.proofs.symbolic.terms import Term, Terms, Word
from bnc_hw.tools.time_limit import check_time

MAX_CELLS = 1 << 24
SEVERAL = -1  # in place of a column

# For each axis of an array: its column, and the index on that axis of each of the column's intervals.
Axes = tuple[tuple[int, tuple[int, ...]], ...]


def spread(values: Sequence[tuple[int, NDArray[np.integer]]]) -> tuple[Axes, list[NDArray[np.integer]]]:
    """Values over the intervals of several columns, on axes that have a place for each combination."""
    by_column = defaultdict(list)
    for column, own in values:
        by_column[column].append(own.tolist())
    axes, firsts = [], []
    for column in sorted(by_column):
        places: dict[tuple[int, ...], int] = {}
        indices = [places.setdefault(row, len(places)) for row in zip(*by_column[column], strict=True)]
        axes.append((column, tuple(indices)))
        firsts.append(np.unique(indices, return_index=True)[1])
    if math.prod(map(len, firsts)) > MAX_CELLS:
        raise ProofFailed(f"a table's entry depends on more than {MAX_CELLS:,} combinations of bins")
    grids = dict(zip(sorted(by_column), np.ix_(*firsts), strict=True))
    return tuple(axes), [own[grids[column]] for column, own in values]


class Columns:
    """`starts[column]` has the first code of each interval."""

    def __init__(self, encoding: Encoding, terms: Terms, sample: Word) -> None:
        self.encoding, self._terms, self._diagrams = encoding, terms, _Diagrams()
        starts = [{column.min_code} for column in encoding.columns]
        for variable in encoding.variables:
            starts[variable.column].update(variable.thresholds)
        self.starts = [np.array(sorted(own)) for own in starts]
        self._column_of: dict[Term, int] = {}
        self._diagram_of: dict[Term, int] = {}
        self._values: dict[Term, NDArray[np.uint8]] = {}  # of the bits that are steady in each interval
        self._strays: dict[Term, int] = {}  # for the others, a code at which they change inside one
        self._tables: dict[Word, tuple[Axes, dict[Term, NDArray[np.uint8]]]] = {}
        for index, (column, offset) in enumerate(zip(encoding.columns, encoding.layout.offsets, strict=True)):
            for bit, term in enumerate(sample[8 * offset : 8 * (offset + column.bytes)]):
                is_sign = column.signed and bit == 8 * column.bytes - 1  # inverted, so that codes rise
                self._column_of[term] = index
                self._diagram_of[term] = self._diagrams.node(bit, int(is_sign), int(not is_sign))
                self._find_values(term)

    def table(self, word: Word) -> tuple[Axes, Mapping[Term, NDArray[np.uint8]]]:
        """The values of each bit of a table's word."""
        if word not in self._tables:
            bits = tuple(bit for bit in word if bit in self._terms.entries)
            for term in self._terms.cone(bits, self._column_of):
                if term not in self._column_of:
                    self._visit(term)
            address = self._address(bits)
            axes, arrays = spread([(self._column_of[term], self._values[term]) for term in address])
            values = self._terms.evaluate(bits, dict(zip(address, arrays, strict=True)))  # type: ignore[arg-type]
            self._tables[word] = axes, dict(zip(bits, values, strict=True))
        return self._tables[word]

    def _address(self, bits: Word) -> list[Term]:
        """The last bits before these that each depend on one column."""
        found, waiting = set(), list(bits)
        while waiting:
            if (term := waiting.pop()) not in found:
                found.add(term)
                waiting += self._terms.inputs[term] if self._column_of[term] == SEVERAL else ()
        address = sorted(term for term in found if self._column_of[term] != SEVERAL)
        for term in address:
            if term in self._strays:
                name, code = self.encoding.columns[self._column_of[term]].name, self._strays[term]
                raise ProofFailed(
                    f"a table's address changes between the codes {code - 1} and {code} of the column "
                    f"{name!r}, where the model has no threshold",
                    "matches_model",
                )
        return address

    def _visit(self, term: Term) -> None:
        inputs = self._terms.inputs[term]
        if not inputs:
            raise ProofFailed("a table's entry depends on more than the sample's data", "matches_model")
        columns = {self._column_of[bit] for bit in inputs}
        self._column_of[term] = column = columns.pop() if len(columns) == 1 else SEVERAL
        if column == SEVERAL:
            return
        if all(bit in self._values for bit in inputs):
            self._values[term] = self._terms.value(term, self._values)
            return
        for gate in self._terms.cone([term], self._diagram_of):
            if gate not in self._diagram_of:
                operands = tuple(self._diagram_of[bit] for bit in self._terms.inputs[gate])
                self._diagram_of[gate] = self._diagrams.gate(self._terms.defined_table(gate), operands)
        self._find_values(term)

    def _find_values(self, term: Term) -> None:
        column, starts = self.encoding.columns[self._column_of[term]], self.starts[self._column_of[term]]
        values, before = np.empty(len(starts), dtype=np.uint8), None
        for code, value in self._diagrams.runs(self._diagram_of[term], 8 * column.bytes - 1, column.min_code):
            if value != before:
                place = starts.searchsorted(code)
                if place == len(starts) or starts[place] != code:
                    self._strays[term] = code
                    return
                values[place:] = before = value
        self._values[term] = values


class _Diagrams:
    """Binary decision diagrams over the bits of a code, the highest on top. 0 and 1 are the constants."""

    def __init__(self) -> None:
        self._nodes = [(-1, 0, 0), (-1, 1, 1)]  # the bit, and what follows if it is low and if it is high
        self.node, self.gate, self._choose = cache(self._node), cache(self._gate), cache(self._chosen)

    def _node(self, bit: int, low: int, high: int) -> int:
        if low == high:
            return low
        self._nodes.append((bit, low, high))
        return len(self._nodes) - 1

    def _halves(self, node: int, bit: int) -> tuple[int, ...]:
        return self._nodes[node][1:] if self._nodes[node][0] == bit else (node, node)

    def _chosen(self, select: int, low: int, high: int) -> int:
        check_time()
        if select <= 1 or low == high:
            return high if select else low
        bit = max(self._nodes[node][0] for node in (select, low, high))
        return self.node(bit, *map(self._choose, *(self._halves(node, bit) for node in (select, low, high))))

    def _gate(self, table: bytes, inputs: tuple[int, ...]) -> int:
        if not inputs:
            return table[0]
        low, high = (
            self.gate(half, inputs[:-1]) for half in (table[: len(table) // 2], table[len(table) // 2 :])
        )
        return self._choose(inputs[-1], low, high)

    def runs(self, node: int, bit: int, code: int) -> Iterator[tuple[int, int]]:
        """The first code and the value of each stretch in which the function is constant, in rising order."""
        check_time()
        if node <= 1:
            yield code, node
            return
        for place, half in enumerate(self._halves(node, bit)):
            yield from self.runs(half, bit - 1, code + (place << bit))
