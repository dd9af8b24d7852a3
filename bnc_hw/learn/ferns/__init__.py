"""Ferns: small tables over learned one-bit tests, with free entries of a bit or two.

`learner` runs the steps: `candidates` lists the tests, `jitter` adds noisy rows, and `wiring` gives each
table its tests and entries.
"""

from dataclasses import dataclass
from typing import Any

from bnc_hw.learn.learner import Grid, Learner
from bnc_hw.learn.parameters import Parameter

MAX_SWEEP_TABLES = 1000  # over all classes; that keeps a default sweep's largest synthesis near a minute


@dataclass(frozen=True, kw_only=True)
class Ferns(Learner):
    STRUCTURES = ("ferns",)
    FIT = "bnc_hw.learn.ferns.learner:learn_ferns"
    SIZE = "tables"
    SIZES = range(1, 512)
    CALIBRATED = True

    # 31 is the most whose one-bit entries add up in five bits.
    tables: int = Parameter(int, 31, "Ferns: the tables that score each class.", 1, 4096, axis=True).field()
    table_inputs: int = Parameter(  # an address is a byte
        int, 6, "Ferns: the tests of a table; 4 suits LUT4 chips.", 1, 8, axis=True
    ).field()
    shared_tables: bool = Parameter(bool, False, "Ferns: every table scores all classes.", axis=True).field()
    bits: int = Parameter(int, 1, "The width of an entry.", 1, 16, axis=True).field()
    # A test is taken only if each LUT of its comparator gains this share of what a typical table gains.
    test_price: float = Parameter(
        float, 0.05, "Ferns: the penalty on a comparator's LUTs. More gives fewer comparators.", axis=True
    ).field()
    jitter: float = Parameter(
        float, 0.0, "Ferns: add noisy copies of the rows. 0.4 often helps small data.", most=100, axis=True
    ).field()
    passes: int = 8  # over the grown tables, to improve their tests. Only a draft takes fewer

    @property
    def id(self) -> str:
        extras = ["shared"] * self.shared_tables
        extras += [f"p{self.test_price:.12g}"] * (self.test_price != Ferns.test_price)
        extras += [f"j{self.jitter:.12g}"] * bool(self.jitter)
        return "-".join(["ferns", f"{self.tables}x{self.table_inputs}", *extras, f"{self.bits}bit"])

    def __str__(self) -> str:
        tables = f"{self.tables} {'shared tables' if self.shared_tables else 'tables a class'}"
        extras = f"test price {self.test_price:g}" + ", jittered rows" * bool(self.jitter)
        return f"ferns, {tables} of {self.table_inputs} tests, {self.bits}-bit, {extras}"

    @classmethod
    def search_starts(cls, lut_inputs: int | None) -> list[dict[str, Any]]:
        return [{"structure": "ferns", "tables": 4, "table_inputs": lut_inputs or 6}]

    def search_choices(self, lut_inputs: int | None) -> Grid:
        return {
            "test_price": (0.05, 0.2),
            "bits": (1, 2),
            "table_inputs": () if lut_inputs else (6, 7, 8),  # block RAM has no natural table size
            "shared_tables": (False, True),
            "jitter": (0.0, 0.4),
        }

    def tight_budget_choices(self) -> Grid:
        return {"test_price": (1.0,), "shared_tables": (True,), "table_inputs": (4, 2, 1)}

    def implied_options(self, *, draft: bool) -> dict[str, Any]:
        return {"passes": 2} if draft else {}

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
