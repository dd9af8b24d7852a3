"""The scikit-learn estimator: raw rows in, a network out."""

import inspect
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from bnc_hw.data.streams import framing_of
from bnc_hw.learn import inputs
from bnc_hw.learn.loading import RowOptions
from bnc_hw.learn.registry import PARAMETERS
from bnc_hw.learn.training import learn_model
from bnc_hw.metrics import evaluate
from bnc_hw.model import Model
from bnc_hw.operating_point import POINT_OPTIONS, OperatingPoint
from bnc_hw.stages.front_end.learn import STREAM_OPTIONS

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
        point = OperatingPoint.of(options, alone=True)
        training = {
            name: options[name] for name in PARAMETERS if options[name] not in (None, _DEFAULTS[name])
        }
        framing = framing_of(options["layout"], X, **{name: options[name] for name in STREAM_OPTIONS})
        if not framing:
            X = inputs.as_table(X)
            validate_data(self, X, y, skip_check_array=True)
            y = pd.Series(inputs.as_labels(y, X), name=getattr(y, "name", None))
        row_options = RowOptions(
            reading={"keep": options["keep"]},
            columns={name: options[name] for name in ("layout", "formats", "nullable", "categorical")},
            framing=framing,
            groups=groups,
            ordered=ordered,
            class_weight=options["class_weight"],
            seed=options["random_state"],
        )
        self.network_, rows = learn_model((X, y), row_options, training, point, sample_weight=sample_weight)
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
