"""Area in plain numbers. An estimate guides a search; only synthesis gives the real figure."""

from dataclasses import dataclass
from operator import add


@dataclass(frozen=True)
class Area:
    luts: int
    ffs: int
    brams: int


@dataclass(frozen=True)
class Cost:
    """A block's estimated share of the area. `lut_rams` are LUT RAM cells, which are not among the `luts`.

    `lutless_cells` are an iCE40's logic cells that hold only a flip-flop or a carry.
    """

    luts: float = 0
    ffs: float = 0
    brams: int = 0
    lut_rams: int = 0
    lutless_cells: float = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(*map(add, vars(self).values(), vars(other).values()))
