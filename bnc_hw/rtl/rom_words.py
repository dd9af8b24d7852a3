"""The content of a memory, as rows of named fields."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

from bnc_hw.rtl.binning_plan import bits_for


@dataclass(frozen=True)
class RomWords:
    """`fields` has the width of each part of a word, the lowest first. A row may omit those that are 0."""

    name: str
    fields: Mapping[str, int]
    rows: Sequence[Mapping[str, int]]

    @property
    def width(self) -> int:
        return sum(self.fields.values())

    @property
    def address_bits(self) -> int:
        return max(1, bits_for(len(self.rows)))

    @property
    def words(self) -> list[int]:
        places = list(zip(self.fields.items(), accumulate(self.fields.values(), initial=0), strict=False))
        return [sum(row.get(name, 0) % 2**bits << low for (name, bits), low in places) for row in self.rows]
