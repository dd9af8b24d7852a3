"""A model as the program of a reloadable core: one-bit tests, and tables that are read a bit at a time.

Every model takes this one form, so the circuit need not know which kind it holds. A variable of n bins
becomes log2(n) tests, the bits of its bin's Gray code, so that a threshold between neighbours flips one.
A table of b-bit entries becomes b planes of one bit.
"""

from collections.abc import Iterator
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnc_hw.model import QuantizedNetwork, Table, Variable
from bnc_hw.rtl.binning_plan import bits_for

FIRST_TEST = 2  # a word of the wiring is an `Opcode`, or this plus the index of a test


class Opcode(IntEnum):
    READ_PLANE = 0
    END_CLASS = 1


class Action(IntEnum):
    """What follows the comparison of a byte. Each of the later ones includes the one before."""

    NEXT_BYTE = 0
    FLIP = 1  # the test's outcome, if the column is at or above the threshold
    END_TEST = 2
    END_TESTS = 3


class Comparison(NamedTuple):
    """One byte of a threshold, the lowest first. A signed byte is compared with its top bit inverted."""

    offset: int  # in the sample
    threshold: int
    is_signed: bool
    action: Action


class Test(NamedTuple):
    """True where an odd number of the thresholds are at or below the column's code."""

    column: int
    thresholds: tuple[int, ...]


class Lookup(NamedTuple):
    """A table within one class's pass. `table` is None for the prior."""

    table: Table | None
    tests: list[int]
    planes: int


class Program:
    """The tests are worked out once for a sample. Then each class has a pass over its tables.

    If every table scores all classes, `wiring` holds one pass, and the core goes round it for each class.
    """

    def __init__(self, model: QuantizedNetwork) -> None:
        self.model = model
        self.classes = range(len(model.classes))
        self.tests: dict[Test, int] = {}
        self._variables: dict[int, tuple[list[int], NDArray[np.intp]]] = {}
        self._prior = model.prior.astype(np.int64)
        lowest_bins = np.array([[variable.bins[0] for variable in model.encoding.variables]], dtype=np.intp)
        tables = []
        for table in model.tables:
            if tests := [test for index in table.variables for test in self._coded(index)[0]]:
                tables.append((table, tests))
            else:  # it always reads the same row
                row = model.encoding.table_rows(table.variables, lowest_bins)[0]
                self._prior[list(table.classes)] += table.entries[row].astype(np.int64)

        self.is_shared = all(model.covers_all_classes(table) for table, _ in tables)
        priors = [self._prior.max()] if self.is_shared else self._prior
        # The prior always takes a plane, which gives the argmin two cycles for each class.
        self._passes = [[Lookup(None, [], max(1, self._planes(prior)))] for prior in priors]
        for table, tests in tables:
            largest = table.entries.max(axis=0)
            for owner, entry in (
                [(0, largest.max())] if self.is_shared else zip(table.classes, largest, strict=True)
            ):
                if planes := self._planes(entry):
                    self._passes[owner].append(Lookup(table, tests, planes))

    def _planes(self, entry: int) -> int:
        """An entry above the largest sum is cut down to it, which changes no saturated sum."""
        return min(int(entry), self.model.max_sum).bit_length()

    def _coded(self, index: int) -> tuple[list[int], NDArray[np.intp]]:
        """A variable's tests, the highest bit first, and its bin for each pattern of their outcomes."""
        if index not in self._variables:
            tests, bins = _gray_coded(self.model.encoding.variables[index])
            self._variables[index] = [self.tests.setdefault(test, len(self.tests)) for test in tests], bins
        return self._variables[index]

    @cached_property
    def comparisons(self) -> list[Comparison]:
        found = [comparison for test in self.tests for comparison in self._comparisons_of(test)]
        *others, last = found or [Comparison(0, 0, False, Action.END_TEST)]
        return [*others, last._replace(action=Action.END_TESTS)]

    def _comparisons_of(self, test: Test) -> Iterator[Comparison]:
        column, start = self.model.layout.columns[test.column], self.model.layout.offsets[test.column]
        for threshold in test.thresholds:
            *low, top = (threshold - column.min_code).to_bytes(column.bytes, "little")
            for place, byte in enumerate(low):
                if any(low[: place + 1]):  # every code is at or above low bytes of zero
                    yield Comparison(start + place, byte, False, Action.NEXT_BYTE)
            action = Action.END_TEST if threshold == test.thresholds[-1] else Action.FLIP
            yield Comparison(start + len(low), top, column.signed, action)

    @cached_property
    def wiring(self) -> list[int]:
        words = []
        for lookups in self._passes:
            for lookup in lookups:
                words += [FIRST_TEST + test for test in lookup.tests] + [Opcode.READ_PLANE] * lookup.planes
            words.append(Opcode.END_CLASS)
        return words

    @property
    def _rounds(self) -> int:
        return len(self.classes) if self.is_shared else 1

    @property
    def steps(self) -> int:
        """The words of the wiring that a sample runs through."""
        return self._rounds * len(self.wiring)

    @property
    def table_bits(self) -> int:
        lookups = (lookup for lookups in self._passes for lookup in lookups)
        return self._rounds * sum(lookup.planes << len(lookup.tests) for lookup in lookups)

    def entry_bits(self) -> NDArray[np.uint8]:
        """Every plane in the order in which it is read. A table's first test is its row's highest bit."""
        planes = []
        for owner in self.classes:
            for lookup in self._passes[0 if self.is_shared else owner]:
                entries = np.minimum(self._entries(lookup.table, owner), self.model.max_sum)
                planes += [(entries >> plane & 1).astype(np.uint8) for plane in range(lookup.planes)]
        return np.concatenate(planes)

    def _entries(self, table: Table | None, owner: int) -> NDArray[np.int64]:
        if table is None:
            return self._prior[[owner]]
        by_bins = table.entries[:, table.classes.index(owner)].reshape(
            self.model.encoding.shape(table.variables)
        )
        return by_bins[np.ix_(*(self._coded(index)[1] for index in table.variables))].ravel().astype(np.int64)


def _gray_coded(variable: Variable) -> tuple[list[Test], NDArray[np.intp]]:
    """Bins are numbered as they first occur, so that every test is false below its first threshold."""
    codes = {bin_: rank ^ rank >> 1 for rank, bin_ in enumerate(dict.fromkeys(variable.bins))}
    edges = zip(variable.thresholds, variable.bins, variable.bins[1:], strict=False)
    flips = [(threshold, codes[below] ^ codes[above]) for threshold, below, above in edges]
    width = bits_for(len(codes))
    tests = [
        Test(variable.column, tuple(threshold for threshold, flipped in flips if flipped >> bit & 1))
        for bit in reversed(range(width))
    ]
    bins = np.zeros(1 << width, dtype=np.intp)
    bins[list(codes.values())] = list(codes)
    return tests, bins
