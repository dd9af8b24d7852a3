"""One sample whose bits are variables, what a source may offer of it, and what a core made of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.tools.proofs.design import Design, Net
from bnc_hw.tools.proofs.symbolic.terms import Terms, Word, X, resized


class Offer(NamedTuple):
    """The input's ports in one cycle. An empty word is unknown."""

    valid: Word = (0,)
    last: Word = ()
    data: Word = ()

    @property
    def cuts_short(self) -> bool:
        return self.last == (1,)


class Sample:
    """It may be any sample in the stream. All others are X, so a result that reads them is X too."""

    def __init__(self, spec: CoreSpec, terms: Terms) -> None:
        self._spec = spec
        self.bits, self.last = terms.variables(8 * spec.sample_bytes), terms.variables(1)

    def offers(self, beat: int, *, is_this: bool = True) -> Iterator[Offer]:
        """This beat of this sample or of another, and the beat of a sample that it cuts short."""
        size, is_final = 8 * self._spec.beat_bytes, beat == self._spec.beats - 1
        data = resized(self.bits[beat * size : (beat + 1) * size], size, X) if is_this else ()
        yield Offer((1,), (self.last if is_this else ()) if is_final else (0,), data)
        if not is_final:
            yield Offer((1,), (1,))


def input_ports(design: Design) -> dict[str, list[Net]]:
    return {name: design.port_nets(f"s_axis_t{name}") for name in Offer._fields}


def output_ports(design: Design) -> dict[str, list[Net]]:
    return {f"m_{name}": design.port_nets(f"m_axis_t{name}") for name in Offer._fields}


def is_cut_short(seen: dict[str, Word]) -> bool:
    """Whether the output is valid and all ones."""
    return {*seen["m_valid"], *seen["m_last"], *seen["m_data"]} == {1}


@dataclass(frozen=True)
class Outcome:
    """What a core gives for a `Sample`, whatever came before, came after, or stalled.

    `sums` has the word in which each class's entries were added up, or None where there is no such word.
    With `sticky`, its bits above the model's largest sum only remember that a carry was lost.
    """

    sample: Sample
    data: Word
    last: Word
    sums: list[Word | None]
    sticky: bool = False
