"""Two models on the same rows. Only the rows on which they differ tell them apart."""

import math

import numpy as np
from scipy import special

from bnc_hw.metrics.limits import GroupNumbers, Hits, binomial_limit


def is_worse(right: Hits, earlier_right: Hits, groups: GroupNumbers = None, *, risk: float) -> bool:
    """Whether a model is right less often than the earlier one. Of an equal one, that is said with `risk`.

    Over rows this is McNemar's exact test. Over groups it is also a paired t-test of their net losses.
    """
    lost, won = earlier_right & ~right, right & ~earlier_right
    if binomial_limit(int(won.sum()), int((won | lost).sum()), risk=risk) >= 0.5:
        return False
    if groups is None:
        return True
    losses = np.bincount(np.unique(groups, return_inverse=True)[1], weights=lost.astype(int) - won)
    count = len(losses)
    if count < 2:
        return False
    return bool(losses.mean() > special.stdtrit(count - 1, 1 - risk) * losses.std(ddof=1) / math.sqrt(count))
