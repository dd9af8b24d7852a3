"""Ferns: small tables over learned one-bit tests, with free entries of a bit or two.

`learner` runs the steps: `candidates` lists the tests and, on noisy copies of the rows, `wiring` gives
each table its tests and entries. For that, `odds` keeps every row's scores, `moves` improves one table at a
time with the swaps that `proposals` finds, and `selection` keeps the tests that are worth their LUTs.
`bit_rows` reads the tables for `odds`, many rows at once.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from bnc_hw.learn.learner import Grid, Learner, Shape, beside
from bnc_hw.options.parameter import Parameter

if TYPE_CHECKING:
    from bnc_hw.learn.rows import TrainingRows
    from bnc_hw.model import Layout

MIN_DEFAULT_COMPARATOR_LUTS = 100
MIN_SHIFTED_COLUMNS = 64  # fewer are no image or spectrum
SHARPNESS_STEPS = (0.13, 0.2, 0.3, 0.45, 0.67, 1.0, 1.4, 2.0)
NEED_EXPONENT = 0.45  # a class of ten times the rows has use for three times the tables
MIN_UNEVENNESS = 2  # the most tables of a class over the fewest. Less gains too little to try
TESTS_A_COLUMN = 12  # about the most that training finds a use for
MAX_SWEEP_TABLES = 1000  # over all classes; that keeps a default sweep's largest synthesis near a minute


@dataclass(frozen=True, kw_only=True)
class Ferns(Learner):
    STRUCTURES = ("ferns",)
    FIT = "bnc_hw.learn.ferns.learner:learn_ferns"
    SIZE = "tables"
    SIZES = range(1, 512)
    COMPARATOR_LUTS = "comparator_luts"
    CALIBRATED = True

    # 31 is the most whose one-bit entries add up in five bits.
    tables: int = Parameter(
        int, 31, "Ferns, sliding: the tables that score each class.", 1, 4096, axis=True
    ).field()
    table_inputs: int = Parameter(  # an address is a byte
        int, 6, "Ferns, sliding: the tests of a table; 4 suits LUT4 chips.", 1, 8, axis=True
    ).field()
    shared_tables: bool = Parameter(bool, False, "Ferns: every table scores all classes.", axis=True).field()
    uneven_tables: bool = Parameter(
        bool, False, "Ferns: common classes get more tables than rare ones, with the same total.", axis=True
    ).field()
    bits: int = Parameter(int, 1, "The width of an entry.", 1, 16, axis=True).field()
    comparator_luts: int | None = Parameter(
        int, None, "Ferns: about the most LUTs for the tests' comparators.", least=1, axis=True
    ).field()
    bit_tests: bool = Parameter(
        bool, False, "Ferns: tables may read single bits of a number, which needs no comparator.", axis=True
    ).field()
    jitter: float = Parameter(
        float,
        0.0,
        "Ferns: train on noisy copies of the rows. 0.5 often helps small data.",
        most=100,
        axis=True,
    ).field()
    shift: float = Parameter(
        float, 0.0, "Ferns: the share of rows to move by a column or a line, for images.", most=1, axis=True
    ).field()
    sharpness: float = Parameter(
        float,
        1.0,
        "Ferns: more fits the training rows more closely, less suits noisy data.",
        0.1,
        2,
        axis=True,
    ).field()
    passes: int = 80  # over all tables. A draft takes fewer, and so do few rows

    @classmethod
    def idle_parameters(cls, options: Mapping[str, Any]) -> dict[str, str]:
        if options.get("shared_tables"):
            return {"uneven_tables": "--shared-tables, which all score every class"}
        return {}

    def comparator_limit(self, classes: int) -> int:
        return self.comparator_luts or max(MIN_DEFAULT_COMPARATOR_LUTS, self.tables * classes)

    def table_counts(self, rows: "TrainingRows") -> list[int]:
        """Of each class, or of all if they share. All are odd or all even, so their sums have one middle."""
        classes = len(rows.layout.classes)
        if self.shared_tables or not self.uneven_tables or classes == 2:  # two classes have one border
            return [self.tables] * (1 if self.shared_tables else classes)
        needs = [rows.weights[rows.targets == each].sum() ** NEED_EXPONENT for each in range(classes)]
        counts = [2 - self.tables % 2] * classes
        while sum(counts) < self.tables * classes:
            counts[max(range(classes), key=lambda each: needs[each] / (counts[each] + 1))] += 2
        return counts

    @property
    def id(self) -> str:
        switches = {"shared": self.shared_tables, "u": self.uneven_tables, "b": self.bit_tests}
        extras = [word for word, on in switches.items() if on]
        for letter, name in ("c", "comparator_luts"), ("j", "jitter"), ("m", "shift"), ("s", "sharpness"):
            if getattr(self, name) != getattr(Ferns, name):
                extras.append(f"{letter}{getattr(self, name):.12g}")
        return "-".join(["ferns", f"{self.tables}x{self.table_inputs}", *extras, f"{self.bits}bit"])

    def __str__(self) -> str:
        tables = f"{self.tables} {'shared tables' if self.shared_tables else 'tables a class'}"
        extras = [
            f", {name.replace('_luts', ' LUTs')} {getattr(self, name):g}"
            for name in ("comparator_luts", "jitter", "shift", "sharpness")
            if getattr(self, name) != getattr(Ferns, name)
        ]
        extras += [", uneven by class"] if self.uneven_tables else []
        extras += [", bit tests"] if self.bit_tests else []
        return f"ferns, {tables} of {self.table_inputs} tests, {self.bits}-bit{''.join(extras)}"

    @classmethod
    def search_starts(cls, lut_inputs: int | None) -> list[dict[str, Any]]:
        return [{"structure": "ferns", "tables": 1, "table_inputs": lut_inputs or 6, "jitter": 0.5}]

    def search_choices(self, lut_inputs: int | None, columns: int) -> Grid:
        softer = [step for step in SHARPNESS_STEPS if step < self.sharpness]
        choices: Grid = {
            # Noisy data wants far less, and one step gains too little to show.
            "sharpness": (*softer[-2:-1], *beside(self.sharpness, SHARPNESS_STEPS)),
            "jitter": beside(self.jitter, (0.0, 0.5, 0.9)),
            "shift": (0.3,) if columns >= MIN_SHIFTED_COLUMNS else (),
            "bits": (1, 2),
        }
        if lut_inputs is None:  # block RAM has no natural table size, and a shared table is read only once
            choices |= {"table_inputs": beside(self.table_inputs, (6, 7, 8)), "shared_tables": (False, True)}
        return choices

    def class_choices(self, rows: "TrainingRows") -> Grid:
        counts = replace(self, uneven_tables=True).table_counts(rows)
        may_pay = max(counts) >= MIN_UNEVENNESS * min(counts) and not rows.with_strangers
        return {"uneven_tables": (False, True) if may_pay else (False,)}

    def free_tests_option(self, layout: "Layout") -> str | None:
        """Beyond the training range a bit wraps, where a threshold saturates."""
        from bnc_hw.learn.ferns.candidates import has_readable_bits  # with NumPy, which --help does without

        return "bit_tests" if any(map(has_readable_bits, layout.columns)) else None

    def tight_budget_choices(self) -> Grid:
        return {"shared_tables": (True,), "table_inputs": (4, 2, 1)}

    def full_choices(self, columns: int) -> Grid:
        """Noisy rows take longer to learn from, and longer training needs them more."""
        if self.jitter or self.shift:
            return {}
        return {"jitter": (0.5,), "shift": (0.3,) if columns >= MIN_SHIFTED_COLUMNS else ()}

    def shape(self, columns: int, classes: int) -> Shape:
        tests = min(self.comparator_limit(classes), TESTS_A_COLUMN * columns)
        return Shape(self.tables, self.table_inputs, self.shared_tables, self.bits, tests)

    def suited_size(self, size: int, lut_inputs: int | None) -> int:
        """In LUTs, a sum that just fills its bits is cheap, and a counter takes an odd number for free."""
        if lut_inputs is None or self.bits > 1 or size < 3:
            return size
        filling = (1 << (size + 1).bit_length() - 1) - 1
        is_one_width = self.shared_tables or not self.uneven_tables
        return filling if size <= 1.15 * filling and is_one_width else size - 1 + size % 2

    def implied_options(self, *, draft: bool) -> dict[str, Any]:
        return {"passes": 20} if draft else {}

    @classmethod
    def sweep_grid(cls, structure: str, *, classes: int, lut_inputs: int) -> Grid:
        # One less than a power of two, because so many one-bit entries just fill their sum's bits.
        counts = tuple(count for count in (3, 7, 15, 31, 63, 127) if count * classes <= MAX_SWEEP_TABLES)
        tables = counts if len(counts) > 1 else (1, 3)
        return {
            "tables": tables,
            "table_inputs": (lut_inputs,),
            "shared_tables": (False, True),
            "bits": (1, 2),
        }
