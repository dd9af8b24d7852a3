"""Class weights, as training and the choice of widths both take them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnc_hw.errors import InputError
from bnc_hw.model import Layout


def class_factors(
    class_weight: Any, layout: Layout, targets: NDArray[np.integer], weights: NDArray[np.float64]
) -> NDArray[np.float64]:
    """What `class_weight` multiplies the rows of each class by."""
    factors = np.ones(len(layout.classes))
    if class_weight == "balanced":
        present, totals = np.unique(targets), np.bincount(targets, weights=weights)
        factors[present] = totals[present].sum() / (len(present) * totals[present])
    elif isinstance(class_weight, dict):
        for (label, factor), index in zip(
            class_weight.items(), layout.class_indices(class_weight), strict=True
        ):
            if index < 0:
                raise InputError(f"class_weight names the class {label!r}, which the data does not have")
            if not 0 < factor < np.inf:
                raise InputError(f"the weight of class {label!r} must be above zero, not {factor!r}")
            factors[index] = factor
    elif class_weight is not None:
        raise InputError(f"class_weight must be 'balanced' or a dict by label, not {class_weight!r}")
    return factors
