"""What a stage's golden model is, and what passes from one stage to the next.

samples -> [BEFORE_TABLES] -> tables -> [ON_SUMS] -> argmin or [DECISION] -> [AFTER_DECISION] -> results
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from enum import IntEnum
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from bnc_hw.model.layout import Layout
from bnc_hw.model.recordings import Recordings


class Place(IntEnum):
    """Where a stage is in the chain, and so what the `values` of its traces are."""

    BEFORE_TABLES = 0  # codes in, and codes out: `(rows, columns)`
    ON_SUMS = 1  # sums in, and sums out: `(rows, classes)`. The lowest wins, also in a float network
    DECISION = 2  # sums in, and class indices out: `(rows,)`
    AFTER_DECISION = 3  # class indices in, and class indices out


@dataclass(frozen=True, eq=False)
class Trace:
    """All the rows that pass one point of the chain, in order, during a run of samples.

    Attributes:
        values: One for each row. `Place` says what they are.
        samples: For each row, the number of the sample on the wire that brings it.
        ends: The last sample of each recording, or of each packet of a table's rows. TLAST marks it, and
            a stage with state starts afresh after it.
        sums: From the decision on, the sums that each row was decided on.
    """

    values: NDArray[Any]
    samples: NDArray[np.intp]
    ends: NDArray[np.intp]
    sums: NDArray[Any]

    @classmethod
    def of(cls, samples: Recordings) -> Self:
        """The samples on the wire."""
        count = len(samples.codes)
        return cls(samples.codes, np.arange(count), samples.lengths.cumsum() - 1, np.empty((count, 0)))

    @classmethod
    def joined(cls, pieces: Sequence[Self]) -> Self:
        """Pieces of one run, in their order."""
        if len(pieces) == 1:
            return pieces[0]
        names = ("values", "samples", "sums")
        return replace(
            pieces[0], **{name: np.concatenate([getattr(each, name) for each in pieces]) for name in names}
        )

    def __len__(self) -> int:
        return len(self.values)

    @property
    def lengths(self) -> NDArray[np.intp]:
        """How many rows each recording has here. It may have none."""
        return np.diff(np.searchsorted(self.samples, self.ends, side="right"), prepend=0)

    def recordings(self) -> Iterator[NDArray[Any]]:
        """The values of each recording."""
        for stop, length in zip(self.lengths.cumsum(), self.lengths, strict=True):
            yield self.values[stop - length : stop]

    def take(self, rows: NDArray[Any] | slice) -> Self:
        """Some rows, by a mask or by rising numbers. A number that repeats makes several rows of one."""
        return replace(self, values=self.values[rows], samples=self.samples[rows], sums=self.sums[rows])

    def with_values(self, values: NDArray[Any]) -> Self:
        assert len(values) == len(self)
        return replace(self, values=values)


class Addends(NamedTuple):
    """Each output is `count` rows in a run from one of the `firsts`, plus each class's constant."""

    firsts: NDArray[np.intp]
    count: int  # type: ignore[assignment]
    constants: Any = 0


class Stage(ABC):
    """A frozen dataclass with a `key`, a `place` and `apply`. The rest has defaults."""

    key: ClassVar[str]  # in the model's file. A model has at most one stage of each key
    place: ClassVar[Place]
    order: ClassVar[int] = 0  # among the stages of one place, the lowest comes first
    format_version: ClassVar[int] = 3  # of a file with this stage. A release that lacks it must refuse that

    @abstractmethod
    def apply(self, trace: Trace) -> Trace:
        """The golden function. To change the rate, `take` the rows that complete each output."""

    def pieces(self, trace: Trace) -> Iterator[Trace]:
        """Just before the tables: what `apply` gives, in one or more pieces, so that memory stays bounded.

        Each goes by itself as far as the decision, so it must hold all the rows of its results.
        """
        yield self.apply(trace)

    @classmethod
    def position(cls) -> tuple[int, int, str]:
        """What sorts stages into a chain."""
        return cls.place, cls.order, cls.key

    @property
    def is_default(self) -> bool:
        """Whether a model is the same without this stage, and so leaves it out."""
        return False

    def input_layout(self, output: Layout) -> Layout:
        """Before the tables: the columns and the framing that it reads, given those that it gives."""
        return output

    def output_layout(self, source: Layout) -> Layout:
        """The inverse of `input_layout`."""
        return source

    def column_words(self, source: Layout) -> list[str]:
        """Before the tables: what each column that it gives measures, for the reasons of an answer."""
        return self.output_layout(source).names

    def place_words(self, place: int, values: Mapping[int, int]) -> str:
        """Just before the tables: where the row lies that has this place among those of one result.

        `values` are those that a table read there, by their columns.
        """
        return f"row {place}"

    def addends(self, trace: Trace) -> Addends | None:
        """On the sums: what it adds up, if that is all that it does."""
        return None

    def max_sum(self, max_input: int) -> int:
        """On the sums: no sum that it gives is above this."""
        return max_input

    def check(self, layout: Layout) -> None:  # noqa: B027
        """Raise `InputError` if the stage does not suit a model with this layout on the wire."""

    def to_json(self) -> dict[str, Any]:
        return asdict(self)  # type: ignore[call-overload]

    @classmethod
    def from_json(cls, document: dict[str, Any], source: Layout) -> Self:
        """`source` is what the stages before it give, or the wire's layout if there are none."""
        return cls(**document)


class Argmin(Stage):
    """The decision of a model that has no rule: the lowest sum wins, and the lowest index wins a tie.

    A decision rule is a subclass.
    """

    key = "decision"
    place = Place.DECISION
    normal: int | None = None  # the index of the class whose false alarms were limited
    ceiling: int | None = None  # the highest cost of a sample that the model knows

    @property
    def rejects(self) -> bool:
        """Whether any sums are rejected."""
        return False

    @property
    def has_reject_index(self) -> bool:
        """Whether the index after the last class is part of the core's interface."""
        return self.rejects

    @property
    def has_cost_sum(self) -> bool:
        """Whether the last class is an anomaly, whose sum is a cost and takes no part in the argmin."""
        return self.normal is not None and self.ceiling is not None

    def contenders(self, sums: NDArray[Any]) -> NDArray[Any]:
        """The sums that take part in the argmin."""
        return sums[..., :-1] if self.has_cost_sum else sums

    def costs(self, sums: NDArray[Any]) -> NDArray[Any]:
        """What a ceiling is held against in each row: the anomaly's sum, or else the winner's own."""
        return sums[:, -1] if self.has_cost_sum else sums.min(axis=1)

    def is_unknown(self, sums: NDArray[Any]) -> NDArray[np.bool_]:
        return np.greater(self.costs(sums), np.inf if self.ceiling is None else self.ceiling)

    def results(self, sums: NDArray[Any]) -> NDArray[np.intp]:
        """The index that a core gives for each row of sums."""
        return sums.argmin(axis=1)

    def apply(self, trace: Trace) -> Trace:
        return replace(trace, values=self.results(trace.values), sums=trace.values)
