"""Confidence limits on a share of rows, such as an accuracy or a rate of false alarms."""

import numpy as np
from numpy.typing import NDArray
from scipy import special

Hits = NDArray[np.bool_]  # for each row, whether it counts towards the share
GroupNumbers = NDArray[np.integer] | None


def binomial_limit(count: int, rows: int, *, risk: float) -> float:
    """The exact (Clopper-Pearson) upper limit on a share, which is too low with a chance of `risk`."""
    return float(special.betainccinv(count + 1, rows - count, risk)) if count < rows else 1.0


def upper_limit(hits: Hits, groups: GroupNumbers = None, *, risk: float) -> float:
    """The most that the share is on new rows, or on new groups. It is too low with a chance of `risk`.

    Clopper-Pearson's limit is a quantile of the Beta distribution of the rows and one more that is a hit.
    Here a whole group of hits is added, for the kind of group that the sample may have missed, and the
    Beta distribution gets the variance between the groups. With one row in each, the two are the same.
    """
    if groups is None or hits.all():
        return binomial_limit(int(hits.sum()), len(hits), risk=risk)
    numbers = np.unique(groups, return_inverse=True)[1]
    sizes, counts = np.bincount(numbers).astype(np.float64), np.bincount(numbers, weights=hits)
    added = (sizes**2).sum() / sizes.sum()  # the size of the group that a random row is in
    sizes, counts = np.append(sizes, added), np.append(counts, added)
    mean = counts.sum() / sizes.sum()
    variance = ((counts - mean * sizes) ** 2).sum() / sizes.sum() ** 2 * len(sizes) / (len(sizes) + 1)
    scale = max(mean * (1 - mean) / variance - 1, 1.0)
    return float(special.betainccinv(mean * scale, (1 - mean) * scale, risk))


def lower_limit(hits: Hits, groups: GroupNumbers = None, *, risk: float) -> float:
    return 1 - upper_limit(~hits, groups, risk=risk)


def interval(hits: Hits, groups: GroupNumbers = None, *, confidence: float) -> tuple[float, float]:
    risk = (1 - confidence) / 2
    return lower_limit(hits, groups, risk=risk), upper_limit(hits, groups, risk=risk)
