"""The scikit-learn estimator: raw rows in, a network out."""

import inspect
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from bnc_hw.data.streams import array_options, framing_of, read_segments
from bnc_hw.errors import InputError
from bnc_hw.learn import inputs
from bnc_hw.learn.registry import HOLDOUT, PARAMETERS, make_learner, warn_of_idle
from bnc_hw.learn.rows import ROW_OPTIONS, TrainingRows
from bnc_hw.learn.training import at_operating_point, train
from bnc_hw.metrics import evaluate
from bnc_hw.model import Model
from bnc_hw.operating_point import POINT_OPTIONS, OperatingPoint
from bnc_hw.stages.front_end.learn import STREAM_OPTIONS
from bnc_hw.stages.front_end.learn.rows import feature_rows

_DEFAULTS = {
    **{name: parameter.default for name, parameter in PARAMETERS.items()},
    "class_weight": None,
    "layout": None,
    "formats": None,
    "nullable": (),
    "categorical": (),
    "keep": (),
    **dict.fromkeys(STREAM_OPTIONS),
    "clips": False,
    **dict.fromkeys((*POINT_OPTIONS, "confidence")),
    "random_state": 0,
}
# scikit-learn reads an estimator's parameters from its signature, and ours come from the learners' records.
_SIGNATURE = inspect.Signature(
    [inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)]
    + [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=value)
        for name, value in _DEFAULTS.items()
    ]
)


class BayesNetClassifier(ClassifierMixin, BaseEstimator):
    """A Bayesian network classifier over binned columns. docs/training.md describes the parameters.

    After `fit`, `network_` is the model: a `Network`, or with `bits`, ferns or a decision rule a
    `QuantizedNetwork`.
    """

    network_: Model

    def __init__(self, **parameters: Any) -> None:
        _SIGNATURE.bind(self, **parameters)  # refuses an unknown keyword
        for name, value in (_DEFAULTS | parameters).items():
            setattr(self, name, value)

    __init__.__signature__ = _SIGNATURE  # type: ignore[attr-defined]

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, ordered: bool | None = None
    ) -> Self:
        """Learn the columns' formats, their bins and the network. A named `y` Series names the label.

        Where training holds rows out, it keeps each of `groups` whole, or with `ordered` takes the last.
        By default, a column that is named like a group gives the groups, and alike neighbours mean `ordered`.
        With `window`, or with `(recordings, channels, steps)`, `X` is a stream: see docs/streams.md.
        """
        options = self.get_params(deep=False)
        learner, holdout = make_learner(options), HOLDOUT.check("holdout", options["holdout"])
        warn_of_idle(
            {name: options[name] for name in PARAMETERS if options[name] not in (None, _DEFAULTS[name])}
        )
        point = OperatingPoint.of(options, alone=True)
        if point and sample_weight is not None:
            raise InputError("an operating point counts every row once: use class_weight, not sample_weight")
        of_rows = {name: options[name] for name in ROW_OPTIONS}
        of_stream = {name: options[name] for name in STREAM_OPTIONS}
        of_stream |= array_options(X, options["window"], options["layout"])
        seed, split = inputs.as_seed(options["random_state"]), {"groups": groups, "ordered": ordered}
        if framing := framing_of(options["layout"], **of_stream):
            if sample_weight is not None:
                raise InputError("a stream takes no sample_weight: use class_weight")
            class_weight, reading = of_rows.pop("class_weight"), {"keep": of_rows.pop("keep")}
            segments = read_segments((X, y), framing, reading=reading, columns=of_rows, **split)
            layout, table, splitter = feature_rows(
                segments, seed=seed, validation=holdout != "auto", reserve=point is not None
            )
            X, y, of_rows = table.X, table.y, {"layout": layout, "class_weight": class_weight}
            split = {"groups": splitter}
        else:
            X = inputs.as_table(X)
            validate_data(self, X, y, skip_check_array=True)
        rows = TrainingRows.of(X, y, seed=seed, sample_weight=sample_weight, **of_rows, **split)
        rows, guarantee = rows.reserve(point) if point else (rows, None)
        model = train(learner, rows, holdout)
        self.network_ = at_operating_point(model, guarantee) if guarantee else model
        self.classes_ = rows.layout.labels(np.arange(len(rows.layout.classes)))
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The label for each row, or for each window of a stream. A rejected one gets None."""
        X = self._checked(X)
        return self.network_.predict(X)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The posterior of each class, in the order of `classes_`."""
        X = self._checked(X)
        return self.network_.predict_proba(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy; a rejected row is wrong. For a stream it counts windows, and `y` is as in `fit`."""
        check_is_fitted(self, "network_")
        labels = self.network_.layout.result_labels(X, y)
        if self.network_.reject_index is None:
            return float(super().score(X, labels, sample_weight))
        return float(
            np.average(evaluate(self.network_, self._checked(X), labels).right, weights=sample_weight)
        )

    def _checked(self, X: Any) -> Any:
        check_is_fitted(self, "network_")
        if self.network_.windows is not None:
            return X
        return validate_data(self, inputs.as_table(X), reset=False, skip_check_array=True)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags


def classifier_for(*, seed: int = 0, **given: Any) -> BayesNetClassifier:
    """The estimator for the options that a user gave to a command."""
    # `fit` warns of idle options too, but cannot tell a default that was given from one that was not.
    warn_of_idle({name: value for name, value in given.items() if value == _DEFAULTS[name]}, beside=given)
    return BayesNetClassifier(**given, random_state=seed)
