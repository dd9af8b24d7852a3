"""The tree of features with the highest likelihood (Chow and Liu 1968; Friedman et al. 1997)."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from bnc_hw.learn.bayes.binned import Rows
from bnc_hw.learn.bayes.counts import SMALLER_MODEL, Family
from bnc_hw.model import limits

_BLOCK_COUNTS = 2**19  # pairs of bins are counted about so many at a time


def chow_liu_families(features: list[int], information: NDArray[np.float64]) -> list[Family]:
    """One family for each feature, in column order. The first feature is the root."""
    _, parents = spanning_tree(information)
    return [
        (child,) if parent < 0 else (features[parent], child)
        for child, parent in zip(features, parents, strict=True)
    ]


def spanning_tree(gains: NDArray[np.float64]) -> tuple[list[int], list[int]]:
    """Prim's tree of the highest total gain: the order in which nodes join, and each one's parent or -1."""
    parents = np.full(len(gains), -1)
    best = np.full(len(gains), -np.inf)
    outside = np.ones(len(gains), dtype=bool)
    order = []
    while outside.any():
        node = int(np.flatnonzero(outside)[best[outside].argmax()])
        order.append(node)
        outside[node] = False
        better = outside & (gains[node] > best)
        best[better], parents[better] = gains[node, better], node
    return order, parents.tolist()


def conditional_information(rows: Rows) -> NDArray[np.float64]:
    """The mutual information, given the class, of every two of `rows.features`, in nats."""
    features = rows.features
    sizes = np.array(rows.encoding.shape(features), dtype=np.int64)
    pairs = max(int(sizes.max(initial=0) * sizes.sum()), len(features) ** 2)
    limits.PAIR_COUNTS.check(pairs, "the search for a tree", SMALLER_MODEL)
    information = np.zeros((len(features), len(features)))
    for target in np.unique(rows.targets):
        members = np.flatnonzero(rows.targets == target)
        _add_class_information(rows.bins[members][:, features], rows.weights[members], sizes, information)
    upper = np.triu(information, 1)
    # Rounding keeps the order of a sum from deciding between edges that are equally good.
    return np.round((upper + upper.T) / rows.weights.sum(), 11)


def _add_class_information(
    bins: NDArray[np.unsignedinteger],
    weights: NDArray[np.float64],
    sizes: NDArray[np.int64],
    information: NDArray[np.float64],
) -> None:
    """Add one class's weight times its mutual information to the upper triangle.

    The bins of all features are numbered in one run. Pairs with a feature's most common bin are not
    counted but found by subtraction, which skips 96% of the work on MNIST.
    """
    by_feature = [np.bincount(own, weights, size) for own, size in zip(bins.T, sizes, strict=True)]
    totals, starts = np.concatenate(by_feature), np.concatenate([[0], np.cumsum(sizes)])
    commonest = np.array([counts.argmax() for counts in by_feature])
    modes = starts[:-1] + commonest
    row, feature = np.nonzero(bins != commonest)
    uncommon = sparse.csc_array(
        (np.sqrt(weights)[row], (row, starts[feature] + bins[row, feature])), shape=(len(bins), starts[-1])
    )
    alone = np.add.reduceat(_n_log_n(totals), starts[:-1])
    information += _n_log_n(weights.sum(keepdims=True)) - alone - alone[:, np.newaxis]

    block = max(_BLOCK_COUNTS // int(sizes.max() * starts[-1]), 1)
    for first in range(0, len(sizes), block):
        last = min(first + block, len(sizes))
        begin, end = starts[first], starts[last]
        row_starts, column_starts = starts[first:last] - begin, starts[first:-1] - begin
        joint = (uncommon[:, begin:end].T @ uncommon[:, begin:]).toarray(order="C")
        counted = np.add.reduceat(joint, column_starts, axis=1)
        joint[:, modes[first:] - begin] = totals[begin:end, np.newaxis] - counted
        joint[modes[first:last] - begin] = 0
        joint[modes[first:last] - begin] = totals[begin:] - np.add.reduceat(joint, row_starts)
        together = np.add.reduceat(_n_log_n(joint), row_starts)
        information[first:last, first:] += np.add.reduceat(together, column_starts, axis=1)


def _n_log_n(counts: NDArray[np.number]) -> NDArray[np.float64]:
    """Subtraction can leave an empty cell just below zero."""
    return counts * np.log(np.maximum(counts, 1e-30))
