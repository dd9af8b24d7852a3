"""Confidence limits on a share of rows, such as an accuracy or a rate of false alarms."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import special

Hits = NDArray[np.bool_]  # for each row, whether it counts towards the share
GroupNumbers = NDArray[np.integer] | None


def blocks(rows: int) -> NDArray[np.intp]:
    """Rows in the order of time resemble their neighbours, so √N blocks of them stand in for groups."""
    return np.arange(rows) * math.isqrt(rows) // rows


def binomial_limit(count: float, rows: float, *, risk: float) -> float:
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
    sizes, counts = _by_group(hits, groups)
    added = _missed_size(sizes)
    sizes, counts = np.append(sizes, added), np.append(counts, added)
    mean = counts.sum() / sizes.sum()
    variance = ((counts - mean * sizes) ** 2).sum() / sizes.sum() ** 2 * len(sizes) / (len(sizes) + 1)
    scale = max(mean * (1 - mean) / variance - 1, 1.0)
    return float(special.betainccinv(mean * scale, (1 - mean) * scale, risk))


def estimated_limit(hits: Hits, groups: GroupNumbers = None, *, risk: float) -> float:
    """For groups that are too few for `upper_limit`. It promises nothing: groups of another kind may exist.

    It is Clopper-Pearson's limit for as many independent rows as would vary as much as the groups do.
    """
    rows, share = float(len(hits)), hits.sum() / max(1, len(hits))
    if groups is not None and (error := standard_error(hits, groups)):
        rows = min(rows, share * (1 - share) / error**2)
    return binomial_limit(share * rows, rows, risk=risk)


def standard_error(values: NDArray[np.integer | np.bool_], groups: NDArray[np.integer]) -> float:
    """Of the mean of the rows' values, from how the groups differ. One group gives 0."""
    sizes, sums = _by_group(values, groups)
    if len(sizes) < 2:
        return 0.0
    return math.sqrt(((sums - values.mean() * sizes) ** 2).sum() * len(sizes) / (len(sizes) - 1)) / len(
        values
    )


def lower_limit(hits: Hits, groups: GroupNumbers = None, *, risk: float) -> float:
    return 1 - upper_limit(~hits, groups, risk=risk)


def interval(hits: Hits, groups: GroupNumbers = None, *, confidence: float) -> tuple[float, float]:
    risk = (1 - confidence) / 2
    return lower_limit(hits, groups, risk=risk), upper_limit(hits, groups, risk=risk)


def _by_group(
    values: NDArray[np.integer | np.bool_], groups: NDArray[np.integer]
) -> tuple[NDArray[np.floating], NDArray[np.floating]]:
    """Each group's number of rows, and the sum of their values."""
    numbers = np.unique(groups, return_inverse=True)[1]
    return np.bincount(numbers).astype(np.float64), np.bincount(numbers, weights=values).astype(np.float64)


def _missed_size(sizes: NDArray[np.floating]) -> float:
    """The size of a group that the sample may have missed: the largest, and more if sizes have a long tail.

    The tail index is Hill's estimate from the √N largest groups. It is 0 if they are all of one size.
    The next larger group exceeds the largest by about that share. Among many groups the added one weighs
    less, and must be stretched further: by one index for 100 groups, and by two for 1,000.
    """
    largest = np.sort(sizes)[::-1][: math.isqrt(len(sizes)) + 1]
    tail_index = np.log(largest / largest[-1]).sum() / max(1, len(largest) - 1)
    return float(largest[0] * (1 + max(0, math.log10(len(sizes)) - 1) * tail_index))
