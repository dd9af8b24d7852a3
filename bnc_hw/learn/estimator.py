"""The scikit-learn estimator: raw rows in, a network out."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from bnc_hw.data import learn_encoding, learn_layout
from bnc_hw.learn import inputs
from bnc_hw.learn.bayes.training import learn_network
from bnc_hw.learn.ferns import learn_ferns
from bnc_hw.learn.options import Options, warn_of_idle
from bnc_hw.learn.rows import Rows
from bnc_hw.model import Layout, Model

Integers = NDArray[np.integer]
Weights = NDArray[np.float64]


class BayesNetClassifier(ClassifierMixin, BaseEstimator):
    """A Bayesian network classifier over binned columns. docs/training.md describes the parameters.

    After `fit`, `network_` is the model: a `Network`, or with `bits` or ferns a `QuantizedNetwork`.
    """

    network_: Model

    def __init__(
        self,
        *,
        structure: str = "chow-liu",
        objective: str = "hybrid",
        bins: int = 8,
        binning: str = "quantile",
        bits: int | None = None,
        size_penalty: float = 0.0,
        free_entries: bool = False,
        smoothing: float = 1.0,
        margin: float | None = None,
        learning_rate: float | None = None,
        epochs: int | None = None,
        search: bool = True,
        tables: int | None = None,
        table_inputs: int = 6,
        shared_tables: bool = False,
        class_weight: str | dict[Any, float] | None = None,
        layout: Layout | str | Path | None = None,
        formats: Mapping[str, str] | None = None,
        nullable: Sequence[str] = (),
        categorical: Sequence[str] = (),
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.structure = structure
        self.objective = objective
        self.bins = bins
        self.binning = binning
        self.bits = bits
        self.size_penalty = size_penalty
        self.free_entries = free_entries
        self.smoothing = smoothing
        self.margin = margin
        self.learning_rate = learning_rate
        self.epochs = epochs
        self.search = search
        self.tables = tables
        self.table_inputs = table_inputs
        self.shared_tables = shared_tables
        self.class_weight = class_weight
        self.layout = layout
        self.formats = formats
        self.nullable = nullable
        self.categorical = categorical
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the columns' formats, their bins and the network. A named `y` Series names the label."""
        options = Options(**{field.name: getattr(self, field.name) for field in fields(Options)})
        warn_of_idle(self._changed_parameters(), structure=self.structure, objective=self.objective)
        seed = inputs.as_seed(self.random_state)
        layout, codes, targets, weights = self._wire_rows(X, y, sample_weight)
        if self.structure == "ferns":
            model = self._learn_ferns(layout, codes, targets, weights, seed)
        else:
            encoding = learn_encoding(
                layout, codes, targets, bins=self.bins, binning=self.binning, weights=weights
            )
            model = learn_network(
                Rows(encoding, encoding.bins_of_codes(codes), targets, weights), options, seed
            )
            model = replace(
                model, provenance={"bins": int(self.bins), "binning": self.binning, **model.provenance}
            )
        facts = {"structure": self.structure, "seed": seed, "training_rows": len(targets)}
        self.network_ = replace(model, provenance={**facts, **model.provenance})
        self.classes_ = layout.labels(np.arange(len(layout.classes)))
        return self

    def _changed_parameters(self) -> list[str]:
        defaults = BayesNetClassifier().get_params()
        return [
            name for name, default in defaults.items() if not np.array_equal(getattr(self, name), default)
        ]

    def _wire_rows(self, X: Any, y: Any, sample_weight: Any) -> tuple[Layout, Integers, Integers, Weights]:
        """The layout, and the codes, class indices and weights of the rows that have any weight."""
        label = y.name if isinstance(getattr(y, "name", None), str) else None
        X = inputs.as_table(X)
        validate_data(self, X, y, skip_check_array=True)
        labels = inputs.as_labels(y, X)
        weights = inputs.as_weights(sample_weight, len(labels))
        if not weights.all():
            X, labels, weights = X[weights > 0], labels[weights > 0], weights[weights > 0]
        columns = {name: getattr(self, name) for name in ("layout", "formats", "nullable", "categorical")}
        layout = learn_layout(X, labels, label=label, **columns)
        targets = layout.class_indices(labels)
        factors = inputs.class_factors(self.class_weight, layout, targets, weights)
        return layout, layout.codes(X), targets, weights * factors[targets]

    def _learn_ferns(
        self, layout: Layout, codes: Integers, targets: Integers, weights: Weights, seed: int
    ) -> Model:
        model = learn_ferns(
            layout,
            codes,
            targets,
            weights=weights,
            tables=self.tables,
            table_inputs=self.table_inputs,
            shared=self.shared_tables,
            bits=self.bits or 1,
            seed=seed,
        )
        facts = {"objective": "conditional", "trained_for_width": True, "free_entries": True}
        return replace(model, provenance={**facts, **model.provenance})

    def predict(self, X: Any) -> NDArray[Any]:
        """The label for each row."""
        X = self._checked(X)
        return self.network_.predict(X)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The posterior of each class, in the order of `classes_`."""
        X = self._checked(X)
        return self.network_.predict_proba(X)

    def _checked(self, X: Any) -> Any:
        check_is_fitted(self, "network_")
        return validate_data(self, inputs.as_table(X), reset=False, skip_check_array=True)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags
