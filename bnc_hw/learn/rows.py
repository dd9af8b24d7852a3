"""Labelled rows as every learner and search takes them. `loading` makes them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray

from bnc_hw.data import Dataset
from bnc_hw.data.splitting.splitter import Indices, Splitter
from bnc_hw.data.weights import class_factors
from bnc_hw.learn.events.rule import EventGuarantee
from bnc_hw.model import Layout
from bnc_hw.operating_point import Guarantee, OperatingPoint

NO_VALIDATION_ROWS = "give more, as a search chooses on validation rows"
TEST_FOLDS = 5


@dataclass(frozen=True, eq=False)
class TestSplit:
    """The raw rows that only report, and where they come from, in words.

    With `in_folds` they are the training rows too, and `TrainingRows.test_folds` gives the accuracy.
    """

    rows: Dataset
    origin: str
    training_data_hash: str  # of all the data, before any was set aside
    ordered: bool | None  # as the user gave it
    is_given: bool = False
    in_folds: bool = False


@dataclass(frozen=True, eq=False)
class TrainingRows:
    """What the tables learn from: a table's rows, images, or a stream's windows.

    Attributes:
        layout: The columns of `codes`. Its `made_by` are the stages that a model needs before its tables.
        splitter: Each row's class and group, and how rows are held out.
        class_weight: As the model's provenance keeps it. `factors` has what it comes to for each class.
        source: The raw rows. These are those at `places`, or all of them.
        with_validation: If a learned stage has seen every row, learns it again without the validation rows.
        with_strangers: Whether the winner's sum should tell unknown rows. See `learn.strangers`.
        copies: `[row, copy]`: the codes of each row, and then of distorted copies that a stage made of it.
        training: The training options that loading settled. They bind a search too.
        sizes: Those that suit the rows where no search chooses. With them, a serial core fits a UP5K.
        path_reason: For a stream, the path that validation chose and why, in words.
        events: For a model of events, the streams that were held out to set its rule.
    """

    layout: Layout
    codes: NDArray[np.integer]
    splitter: Splitter
    seed: int
    sample_weight: NDArray[np.float64] | None = None
    class_weight: str | dict[str, float] | None = None
    factors: NDArray[np.float64] | None = None
    source: Dataset | None = None
    places: Indices | None = None
    test: TestSplit | None = None
    with_validation: Callable[[], "TrainingRows"] | None = None
    with_strangers: bool = False
    copies: NDArray[np.integer] | None = None
    training: Mapping[str, Any] = field(default_factory=dict)
    sizes: Mapping[str, Any] = field(default_factory=dict)
    path_reason: str | None = None
    events: EventGuarantee | None = None

    def __len__(self) -> int:
        return len(self.splitter)

    @property
    def targets(self) -> NDArray[np.integer]:
        return self.splitter.targets

    @property
    def wire(self) -> Layout:
        """That of the samples which the core takes."""
        return self.layout.made_by[0].input_layout(self.layout) if self.layout.made_by else self.layout

    @property
    def weights(self) -> NDArray[np.float64]:
        """A weight of 1 is one observation."""
        weights = np.ones(len(self)) if self.sample_weight is None else self.sample_weight
        return weights if self.factors is None else weights * self.factors[self.targets]

    @property
    def dataset(self) -> Dataset:
        """These rows as raw values in the columns of `layout`, with their labels and groups."""
        assert self.source is not None
        return self.source if self.places is None else self.source.take(self.places)

    def options(self, given: Mapping[str, Any], *, searching: bool = False) -> dict[str, Any]:
        """The training options that the user has `given`, and those that follow from these rows."""
        return {**self.training, **({} if searching else self.sizes), **given}

    def weighted(self, class_weight: Any) -> Self:
        """With this `class_weight` in place of any other."""
        factors = class_factors(class_weight, self.layout, self.targets, replace(self, factors=None).weights)
        if isinstance(class_weight, dict):
            class_weight = {str(name): float(factor) for name, factor in class_weight.items()}
        return replace(self, factors=factors, class_weight=class_weight)

    def rebalanced(self) -> Self:
        """`take` keeps each row's weight. This makes "balanced" true of the rows that are left."""
        return self.weighted(self.class_weight)

    def reserve(self, point: OperatingPoint, *, risk_share: float = 1) -> tuple[Self, Guarantee]:
        """The rows left to learn from, weighted for the operating point, and its guarantee on the rest."""
        if self.events is not None:
            return self, cast(Guarantee, self.events)
        guarantee, kept = Guarantee.reserve(
            point, self.layout, self.codes, self.splitter, risk_share=risk_share
        )
        rows = self.take(kept)
        if rows.class_weight is None:
            rows = rows.weighted(guarantee.class_weight(rows.layout, rows.targets))
        return rows, guarantee

    def take(self, rows: Indices) -> Self:
        return replace(
            self,
            codes=np.asfortranarray(self.codes[rows]),
            copies=None if self.copies is None else self.copies[rows],
            splitter=self.splitter.take(rows),
            sample_weight=None if self.sample_weight is None else self.sample_weight[rows],
            places=rows if self.places is None else self.places[rows],
        )

    def sample(self, max_rows: int) -> Self:
        return self if len(self) <= max_rows else self.take(self.splitter.sample(max_rows))

    def validation_split(self) -> tuple[Self, Self]:
        """The rows to train on, and those to choose on."""
        kept, held_out = self.splitter.validation(NO_VALIDATION_ROWS)
        return self.take(kept), self.take(held_out)

    def test_folds(self) -> Iterator[tuple[Self, Self]]:
        """For each fold, the rows to learn from and those that judge the result."""
        for kept, held_out in self.splitter.folds(TEST_FOLDS):
            yield self.take(kept).rebalanced(), self.take(held_out)
