"""Labelled rows as every learner takes them."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bnc_hw.data import learn_layout
from bnc_hw.data.leaks import for_training, safe_splitter
from bnc_hw.data.named_groups import without_named_group
from bnc_hw.data.splits import Indices, Splitter
from bnc_hw.data.weights import class_factors
from bnc_hw.learn import inputs
from bnc_hw.model import Layout
from bnc_hw.operating_point import Guarantee, OperatingPoint

ROW_OPTIONS = ("class_weight", "layout", "formats", "nullable", "categorical", "keep")  # for every learner
NO_VALIDATION_ROWS = "give more, as a search chooses on validation rows"


@dataclass(frozen=True, eq=False)
class TrainingRows:
    """Wire codes, class indices and weights. A weight of 1 is one observation.

    `class_weight` is in `weights` already, and is kept for the model's provenance.
    """

    layout: Layout
    codes: NDArray[np.integer]
    targets: NDArray[np.integer]
    weights: NDArray[np.float64]
    splitter: Splitter
    seed: int
    class_weight: str | dict[str, float] | None = None

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any,
        *,
        seed: Any,
        sample_weight: Any = None,
        class_weight: Any = None,
        groups: Any = None,
        ordered: bool | None = None,
        keep: Any = (),
        **columns: Any,
    ) -> Self:
        """From a user's table, without the rows of no weight. `columns` go to `learn_layout`."""
        label = y.name if isinstance(getattr(y, "name", None), str) else None
        X, seed = inputs.as_table(X), inputs.as_seed(seed)
        labels = inputs.as_labels(y, X)
        if not isinstance(groups, Splitter):  # else the caller has seen to the columns
            X, groups = without_named_group(X, labels, groups, {**columns, "keep": keep})
        weights = inputs.as_weights(sample_weight, len(labels))
        n_given, used = len(labels), np.flatnonzero(weights)
        if len(used) < n_given:
            X, labels, weights = X[weights > 0], labels[weights > 0], weights[weights > 0]
        layout = learn_layout(X, labels, label=label, **columns)
        targets = layout.class_indices(labels)
        codes = layout.codes(X)
        if len(used) < n_given and groups is not None:
            given_targets = np.zeros(n_given, dtype=targets.dtype)
            given_targets[used] = targets
            groups = Splitter.of(given_targets, seed, groups, bool(ordered)).take(used)
        splitter = for_training(safe_splitter(codes, targets, seed, groups, ordered), codes)
        return cls(layout, codes, targets, weights, splitter, seed).weighted(class_weight)

    def weighted(self, class_weight: Any) -> Self:
        """With a user's `class_weight` in the weights."""
        factors = class_factors(class_weight, self.layout, self.targets, self.weights)
        if isinstance(class_weight, dict):
            class_weight = {str(name): float(factor) for name, factor in class_weight.items()}
        return replace(self, weights=self.weights * factors[self.targets], class_weight=class_weight)

    def reserve(self, point: OperatingPoint, *, risk_share: float = 1) -> tuple[Self, Guarantee]:
        """The rows left to learn from, weighted for the operating point, and its guarantee on the rest."""
        guarantee, kept = Guarantee.reserve(
            point, self.layout, self.codes, self.splitter, risk_share=risk_share
        )
        rows = self.take(kept)
        if rows.class_weight is None:
            rows = rows.weighted(guarantee.class_weight(rows.layout, rows.targets))
        return rows, guarantee

    def __len__(self) -> int:
        return len(self.targets)

    def take(self, rows: Indices) -> Self:
        return replace(
            self,
            codes=np.asfortranarray(self.codes[rows]),
            targets=self.targets[rows],
            weights=self.weights[rows],
            splitter=self.splitter.take(rows),
        )

    def sample(self, max_rows: int) -> Self:
        return self if len(self) <= max_rows else self.take(self.splitter.sample(max_rows))

    def validation_split(self) -> tuple[Self, Self]:
        """The rows that a search trains on, and those that it chooses on."""
        kept, held_out = self.splitter.validation(NO_VALIDATION_ROWS)
        return self.take(kept), self.take(held_out)
