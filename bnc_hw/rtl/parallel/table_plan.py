"""Which bits the parallel core's ROMs store, and which of them each class adds up."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bnc_hw.model import QuantizedNetwork, Table, limits
from bnc_hw.rtl.area import Cost
from bnc_hw.rtl.binning_plan import bits_for, distinct_rows, truth_table_luts
from bnc_hw.rtl.target import Target

# Wiring each entry bit on its own is leanest, but a simulator takes long to compile so many small parts.
# Past these counts of bits, entries are added as whole words, and synthesis finds the constants.
# Narrow entries get more room: they are chosen for area, and their sums are much of it.
MAX_BITS_WIRED_SINGLY = 400
MAX_NARROW_BITS_WIRED_SINGLY = 4000
_NARROW_BITS = 2
_UNEVEN_FILL = 0.85  # tables that use fewer of their bits have widths of their own, and count as narrow

# Taking one class as zero widens the others' entries by about a bit, which never pays with many classes.
_MAX_CLASSES_TO_REBASE = 8

Source = tuple[int, int]  # a ROM's index, and a bit of its word


@dataclass(frozen=True)
class Rom:
    """`bits[address, bit]`, where an address joins the variables' bins, the last variable lowest."""

    variables: tuple[int, ...]
    bits: NDArray[np.bool_]
    in_ram: bool = False

    @property
    def words(self) -> list[int]:
        packed = np.packbits(self.bits, axis=1, bitorder="little")
        return [int.from_bytes(word.tobytes(), "little") for word in packed]


@dataclass(frozen=True)
class _Terms:
    """Each class's sum, as a constant plus table columns that all start at zero."""

    constants: NDArray[np.int64]
    tables: list[Table]

    @classmethod
    def normalized(cls, constants: NDArray[np.integer], tables: list[Table]) -> "_Terms":
        constants = constants.astype(np.int64)
        lowered = []
        for table in tables:
            lowest = table.entries.min(axis=0).astype(np.int64)
            constants[list(table.classes)] += lowest
            lowered.append(Table(table.variables, table.classes, table.entries.astype(np.int64) - lowest))
        return cls(constants, lowered)

    def relative_to(self, reference: int) -> "_Terms":
        """The same decisions with one class's entries taken off every class, so that its own vanish."""
        every_class = tuple(range(len(self.constants)))
        tables = []
        for table in self.tables:
            if reference in table.classes:
                entries = np.zeros((len(table.entries), len(every_class)), dtype=np.int64)
                entries[:, table.classes] = table.entries
                table = Table(table.variables, every_class, entries - entries[:, [reference]])
            tables.append(table)
        return self.normalized(self.constants, tables)

    @property
    def live_bits(self) -> int:
        return sum(int(np.bitwise_count(np.bitwise_or.reduce(t.entries)).sum()) for t in self.tables)


class TablePlan:
    """`sources[class][weight]` lists the ROM bits worth `2**weight` to a class, on top of its constant.

    If `in_words`, every entry is stored `entry_width` bits wide, so the sources of weight 1 show where a
    class's entries start. Unless `exact_sums`, the sums may differ from the model's in any way that
    changes no decision. The first `in_ram` tables go into block RAM. `lean` puts area before compile time.
    """

    def __init__(
        self, model: QuantizedNetwork, *, exact_sums: bool, in_ram: int = 0, lean: bool = False
    ) -> None:
        self._model = model
        terms = _Terms.normalized(model.prior, list(model.tables))
        all_bits = model.bits * sum(len(table.classes) for table in model.tables)
        is_narrow = model.bits <= _NARROW_BITS or terms.live_bits <= _UNEVEN_FILL * all_bits
        if not exact_sums and len(model.classes) <= _MAX_CLASSES_TO_REBASE:
            rebased = [terms.relative_to(reference) for reference in range(len(model.classes))]
            terms = min([terms, *rebased], key=lambda candidate: candidate.live_bits)
        self.constants: list[int] = (terms.constants - (0 if exact_sums else terms.constants.min())).tolist()
        limit = MAX_NARROW_BITS_WIRED_SINGLY if is_narrow or lean else MAX_BITS_WIRED_SINGLY
        self.in_words = terms.live_bits > limit
        self.entry_width = max((int(table.entries.max()).bit_length() for table in terms.tables), default=0)
        self.max_sums = list(self.constants)
        self.roms: list[Rom] = []
        self.sources: list[dict[int, list[Source]]] = [defaultdict(list) for _ in model.classes]
        # Neighbours share a counter, and theirs is smallest if their unused top bits coincide.
        for table in sorted(terms.tables, key=lambda table: -int(table.entries.max()).bit_length()):
            if table.entries.any():
                self._add_rom(table, in_ram=len(self.roms) < in_ram)

    @property
    def live_bits(self) -> int:
        """The ROMs' output bits that are ever set."""
        return sum(int(rom.bits.any(axis=0).sum()) for rom in self.roms)

    @property
    def has_ram(self) -> bool:
        return any(rom.in_ram for rom in self.roms)

    @property
    def bits_in_luts(self) -> int:
        return sum(rom.bits.shape[1] for rom in self.roms if not rom.in_ram)

    def cost(self, target: Target) -> Cost:
        """Synthesis builds a column once, even if tables hold it with their variables in other orders."""
        by_inputs = defaultdict(list)
        in_blocks = Cost()
        for rom in self.roms:
            if rom.in_ram:
                in_blocks += target.block_ram(*rom.bits.shape)[0]
                continue
            cube = rom.bits.reshape(
                *(1 << bits_for(size) for size in self._model.encoding.shape(rom.variables)), -1
            )
            in_order = cube.transpose(*np.argsort(rom.variables), -1).reshape(rom.bits.shape)
            by_inputs[frozenset(rom.variables)].append(in_order)
        distinct = (distinct_rows(np.hstack(roms).T).T for roms in by_inputs.values())
        return in_blocks + Cost(sum(truth_table_luts(bits, target) for bits in distinct), self.live_bits)

    def _add_rom(self, table: Table, *, in_ram: bool) -> None:
        stored: list[NDArray[np.bool_]] = []
        places: dict[bytes, int] = {}
        for class_index, weight, column in self._bit_columns(table):
            place = len(stored) if self.in_words else places.setdefault(column.tobytes(), len(stored))
            if place == len(stored):
                stored.append(column)
            self.sources[class_index][weight].append((len(self.roms), place))
        for class_index, largest in zip(table.classes, table.entries.max(axis=0).tolist(), strict=True):
            self.max_sums[class_index] += largest
        self.roms.append(
            Rom(table.variables, self._spread_over_addresses(table, np.column_stack(stored)), in_ram)
        )

    def _bit_columns(self, table: Table) -> Iterator[tuple[int, int, NDArray[np.bool_]]]:
        for class_index, entries in zip(table.classes, table.entries.T, strict=True):
            for weight in range(self.entry_width):
                column = (entries >> weight & 1).astype(bool)
                if self.in_words or column.any():
                    yield class_index, weight, column

    def _spread_over_addresses(self, table: Table, bits: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Give each variable whole address bits. Codes that no bin has repeat the last bin's rows."""
        shape = self._model.encoding.shape(table.variables)
        depth = 1 << sum(map(bits_for, shape))
        limits.TABLE_ENTRIES.check(
            depth * len(table.classes), "a parallel core of this model", "Use --arch serial"
        )
        rows = np.zeros(1, dtype=np.intp)
        for size in shape:
            rows = np.add.outer(rows * size, np.arange(1 << bits_for(size)).clip(max=size - 1)).ravel()
        return bits[rows]
