"""When one kind of model replaces another on the word of quick drafts, which are only a rough guide."""

import math

import numpy as np
from numpy.typing import NDArray

CLEAR_GAIN, STANDARD_ERRORS = 0.03, 2  # in accuracy. A draft must lead by both
HELD_OUT_SHARE = 0.3
MIN_HELD_OUT = 50  # fewer rows could show no lead that is worth the drafts

Hits = NDArray[np.bool_]  # for each held-out row, whether a draft is right


def is_clear_gain(hits: Hits, earlier: Hits, groups: NDArray[np.integer] | None = None) -> bool:
    """Rows of one group err together. A few groups may agree by luck, so single rows set a floor."""
    gains = hits.astype(float) - earlier
    variance = gains.var() / len(gains)
    if groups is not None:
        by_group = np.bincount(np.unique(groups, return_inverse=True)[1], gains - gains.mean())
        count = len(by_group)
        variance = max(variance, (by_group**2).sum() / len(gains) ** 2 * count / max(count - 1, 1))
    return bool(gains.mean() > max(CLEAR_GAIN, STANDARD_ERRORS * math.sqrt(variance)))


def can_be_beaten(hits: Hits, groups: NDArray[np.integer] | None = None) -> bool:
    """Whether a perfect draft would be a clear gain."""
    return is_clear_gain(np.ones_like(hits), hits, groups)
