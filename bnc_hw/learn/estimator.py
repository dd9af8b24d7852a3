"""The scikit-learn estimator: raw rows in, a network out."""

from typing import Any, Self, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from bnc_hw.data.dataset import as_frame, has_names
from bnc_hw.data.normal_rows import with_normal_labels
from bnc_hw.data.screening.checks import confirm_scales
from bnc_hw.learn import inputs
from bnc_hw.learn.options import TrainingOptions
from bnc_hw.learn.row_options import RowOptions
from bnc_hw.learn.training import learn_model
from bnc_hw.metrics import Evaluation, evaluate
from bnc_hw.metrics.evaluation import evaluate_streams
from bnc_hw.model import Model
from bnc_hw.operating_point import OperatingPoint
from bnc_hw.options.data import ColumnOptions, ImageOptions, ReadingOptions, SamplingOptions, StreamOptions
from bnc_hw.options.group import parameters_of, takes
from bnc_hw.options.quantizing import PointOptions

_GROUPS = (
    TrainingOptions,
    SamplingOptions.only("class_weight"),
    ColumnOptions,
    ReadingOptions.only("keep"),
    ImageOptions,
    StreamOptions,
    PointOptions,
)
_DEFAULTS = {name: parameter.keyword_default for name, parameter in parameters_of(*_GROUPS).items()}


class BayesNetClassifier(ClassifierMixin, BaseEstimator):
    """A Bayesian network classifier over binned columns. docs/training.md describes the parameters.

    After `fit`, `network_` is the model: a `Network`, or with `bits`, ferns or a decision rule a
    `QuantizedNetwork`.
    """

    network_: Model

    @takes(*_GROUPS)
    def __init__(self, *, random_state: Any = SamplingOptions.seed, **parameters: Any) -> None:
        self.random_state = random_state
        for name, value in (_DEFAULTS | parameters).items():
            setattr(self, name, value)

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        groups: Any = None,
        ordered: bool | None = None,
    ) -> Self:
        """Learn the columns' formats, their bins and the network. A named `y` Series names the label.

        Where training holds rows out, it keeps each of `groups` whole, or with `ordered` takes the last.
        By default, a column that is named like a group gives the groups, and alike neighbours mean `ordered`.
        With `max_false_alarms` and no `y`, every row is normal: see docs/monitors.md.
        With `window`, or with `(recordings, channels, steps)`, `X` is a stream: see docs/streams.md.
        With `image`, or with `(images, height, width, channels)`, it is images: see docs/images.md.
        """
        # scikit-learn passes every parameter on, so one that has its default counts as not given.
        given = {
            name: value
            for name, default in _DEFAULTS.items()
            if not (np.isscalar(value := getattr(self, name)) and value == default)
        }
        given |= {"groups": groups, "ordered": ordered, "seed": inputs.as_seed(self.random_state)}
        options, point = RowOptions.of(given, X), OperatingPoint.of(given, alone=True)
        if y is None and "normal" in options.reading:
            X, y = with_normal_labels((X, None), options.reading["normal"], options.reading.get("keep", ()))
        self._reads_table = options.framing.frame is None
        if self._reads_table:
            X = inputs.as_table(X)
            validate_data(self, X, y, skip_check_array=True)
            y = pd.Series(inputs.as_labels(y, X), name=getattr(y, "name", None))
        training = TrainingOptions.of(given).given
        self.network_, _ = learn_model((X, y), options, training, point, sample_weight=sample_weight)
        self.classes_ = self.network_.layout.labels(np.arange(len(self.network_.classes)))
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
        """The accuracy; a rejected row is wrong. For a stream it counts windows, and `y` is as in `fit`.

        For events it is the share found, less the false events as a share of those to find.
        """
        check_is_fitted(self, "network_")
        if self.network_.layout.framing.background is not None:
            events = evaluate_streams(self.network_, X, y)
            return (events.events - 2 * events.false_events) / max(1, events.true_events)
        labels = self.network_.layout.framing.result_labels(X, y)
        if self.network_.reject_index is None and not self.network_.decision.has_cost_sum:
            return float(super().score(X, labels, sample_weight))
        return float(
            np.average(
                cast(Evaluation, evaluate(self.network_, self._checked(X), labels)).right,
                weights=sample_weight,
            )
        )

    def _checked(self, X: Any) -> Any:
        check_is_fitted(self, "network_")
        if not self._reads_table:
            return X
        X = validate_data(self, inputs.as_table(X), reset=False, skip_check_array=True)
        frame, names = as_frame(X).copy(deep=False), self.network_.layout.names
        if not has_names(X):  # training may have left columns out, so an array takes the names of `fit`
            is_whole = frame.shape[1] == len(names)
            frame.columns = names if is_whole else getattr(self, "feature_names_in_", frame.columns)
        confirm_scales(frame, self.get_params()["keep"])
        return frame

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags
