"""What `fit` and `predict` accept, checked as scikit-learn's contract asks."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from bnc_hw.errors import InputError
from bnc_hw.model.number_format import check_width


def as_table(X: Any) -> Any:
    """A DataFrame as it is, with the type of each column; anything else as a 2-D array."""
    if isinstance(X, pd.DataFrame):
        if X.empty:
            raise InputError(f"X needs at least one row and one column, not the shape {X.shape}")
        return X
    table = check_array(X, dtype=None, ensure_all_finite=False)
    # NumPy turns the numbers and NaNs of a list into text when a category stands beside them.
    return np.array(X, dtype=object) if table.dtype.kind in "US" and isinstance(X, list | tuple) else table


def as_labels(y: Any, X: Any) -> NDArray[Any]:
    labels = column_or_1d(y, warn=True)
    check_consistent_length(X, labels)
    missing = pd.isna(labels)
    if missing.any():
        raise InputError(f"y has no label (NaN) in row {missing.argmax() + 1}. Leave out such rows")
    if labels.dtype.kind == "f":
        check_classification_targets(labels)
    return labels


def as_weights(sample_weight: Any, n_rows: int) -> NDArray[np.float64]:
    if sample_weight is None:
        return np.ones(n_rows)
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (n_rows,):
        raise InputError(f"{n_rows} rows need one sample_weight each, not the shape {weights.shape}")
    if weights.min() < 0:
        raise InputError(f"sample_weight cannot be negative, and one is {weights.min()}")
    if not weights.any():
        raise InputError("every sample_weight is zero, which leaves no row to learn from")
    return weights


def as_seed(random_state: Any) -> int:
    """A number that can be recorded: the one given, or one drawn as scikit-learn's convention asks."""
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(check_random_state(random_state).randint(2**31 - 1))
    return check_width("the seed", random_state, least=0, most=2**63 - 1)
