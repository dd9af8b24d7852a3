"""What a density's tables imitate: a floating-point judge of how strange a row is, and rows to ask it about.

The judge adds two views that fail in different ways: the distance to the nearest normal rows, and the cost
under a mixture of Gaussians, which sees a row that is off the columns' correlations.
"""

import warnings
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

from bnc_hw.model import CategoryColumn, Layout

Codes = NDArray[np.integer]
Points = NDArray[np.float32]

_TINY = 1e-6
FOLDS = 4
NEIGHBOURS = 5
MAX_REFERENCE_ROWS = 2000
MAX_MODES = 8
ROWS_A_MODE = 3  # for each dimension
BLUR = 0.005  # a variance that every Gaussian has in each direction, of a column's
TAIL = 0.01
MAX_DEVIATIONS = 50
MAX_DIMENSIONS = 48
MAX_CATEGORIES = 24  # the rarer ones share a dimension
STEEPNESS = 2.0  # nats for each standard deviation of the normal rows' strangeness
EDGE = 0.85  # the share of the normal rows that are more likely normal than not
NOISE = 0.5  # the median size of a move, in standard deviations
INWARD = 0.7  # the most of the way to another row that a row moves


class _Change(IntEnum):
    """How a row is made from a normal one."""

    NONE = 0
    ALONG = 1  # the columns' correlations, and towards another row
    NOISE = 2
    OUTWARD = 3
    SWAP = 4  # some columns come from another row


_CHANGE_SHARES = (0.1, 0.4, 0.1, 0.1, 0.3)


def lessons(
    layout: Layout, codes: Codes, count: int, rng: np.random.Generator
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Made-up rows in and around the normal ones, and for each the log-odds that it is an anomaly.

    Each is judged without the row that it was made from, as a new row would be.
    """
    space = _Space(layout, codes, rng)
    points, folds = space.points(codes), rng.permutation(len(codes)) % FOLDS
    sources = np.resize(rng.permutation(len(codes)), count)
    changes = rng.choice(len(_Change), count, p=_CHANGE_SHARES)
    rows, is_real = _changed(layout, codes, sources, changes[:, np.newaxis], rng), changes == _Change.NONE
    views = np.zeros((count, 2))
    for fold in np.unique(folds[sources]):
        is_asked, others = folds[sources] == fold, rng.permutation(np.flatnonzero(folds != fold))
        known, asked = points[others[:MAX_REFERENCE_ROWS]], space.points(rows[is_asked])
        with threadpool_limits(1):  # on matrices so small, threads only wait for each other
            views[is_asked] = np.column_stack([_distances(known, asked), _mixture_costs(known, asked, rng)])
    # As logarithms, so that a few very strange rows do not set the views' scales.
    views -= views.min(axis=0)
    views = np.log(views + np.maximum(views[is_real].mean(axis=0), views.mean(axis=0) / 100).clip(_TINY))
    strangeness = (views / views.std(axis=0).clip(_TINY)).mean(axis=1)
    spread = max(strangeness[is_real].std(), strangeness.std() / 4, _TINY)  # real rows may be all alike
    return rows, STEEPNESS * (strangeness - np.quantile(strangeness[is_real], EDGE)) / spread


class _Space:
    """Rows as points. Numbers are in standard deviations. A category or a missing value is a dimension."""

    def __init__(self, layout: Layout, codes: Codes, rng: np.random.Generator) -> None:
        self._layout, self._marks = layout, []
        for column, values in zip(layout.columns, codes.T, strict=True):
            seen, counts = np.unique(values, return_counts=True)
            if isinstance(column, CategoryColumn):
                self._marks.append(seen[np.argsort(-counts, kind="stable")][:MAX_CATEGORIES])
            else:
                self._marks.append(seen[seen > column.max_value_code])
        self._means, self._spreads = _moments(layout, codes)
        self._axes = None
        if (points := self.points(codes)).shape[1] > MAX_DIMENSIONS:
            seed = int(rng.integers(2**31))
            self._axes = PCA(min(MAX_DIMENSIONS, len(points) // 2), random_state=seed).fit(points)

    def points(self, codes: Codes) -> Points:
        parts = []
        for index, (column, marks) in enumerate(zip(self._layout.columns, self._marks, strict=True)):
            values = codes[:, [index]]
            parts.append(is_mark := values == marks)
            if isinstance(column, CategoryColumn):
                parts.append(~is_mark.any(axis=1, keepdims=True))
            else:
                scaled = (values - self._means[index]) / self._spreads[index]
                parts.append(
                    np.where(values > column.max_value_code, 0, scaled.clip(-MAX_DEVIATIONS, MAX_DEVIATIONS))
                )
        points = np.hstack(parts, dtype=np.float32)
        if self._axes is None:
            return points
        along = self._axes.transform(points)
        off = np.linalg.norm(points - self._axes.inverse_transform(along), axis=1)
        return np.column_stack([along, off])


def _moments(layout: Layout, codes: Codes) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each column's mean and standard deviation, without its missing values.

    The tails are pulled in, or one glitch in a log would make every other change of that column look small.
    """
    moments = np.zeros((2, len(layout.columns)))
    for index, column in enumerate(layout.columns):
        if len(values := codes[codes[:, index] <= column.max_value_code, index]):
            bulk = values.clip(*np.quantile(values, [TAIL, 1 - TAIL]))
            moments[:, index] = bulk.mean(), bulk.std() or values.std()
    return moments[0], moments[1].clip(0.2)  # a step of one code is then much for a constant


def _changed(
    layout: Layout, codes: Codes, sources: NDArray[np.intp], changes: Codes, rng: np.random.Generator
) -> NDArray[np.int64]:
    """A row for each source. A category or a missing value cannot move, so it is swapped or drawn anew."""
    count, columns = len(sources), layout.columns
    rows, other, third = codes[sources], *codes[rng.integers(len(codes), size=(2, count))]
    means, spreads = _moments(layout, codes)
    sizes = NOISE * rng.lognormal(0, 0.8, (count, 1))
    # One column, or a few, or most of them.
    shares = np.exp(rng.uniform(np.log(1 / len(columns)), 0, (count, 1)))
    draws = rng.random(rows.shape, dtype=np.float32)
    is_chosen = draws <= np.maximum(shares, draws.min(axis=1, keepdims=True))
    inward = INWARD * rng.random((count, 1)) * np.subtract(other, rows, dtype=float)
    moves = np.select(
        [changes == _Change.ALONG, changes == _Change.NOISE, changes == _Change.OUTWARD],
        [
            sizes * np.subtract(other, third, dtype=float) / 2**0.5 + inward,
            sizes * rng.standard_normal(rows.shape, dtype=np.float32) * spreads * is_chosen / shares**0.5,
            sizes * (rows - means) * (is_chosen | (draws < 0.5)),
        ],
    )
    least, most = np.array([(column.min_code, column.max_value_code) for column in columns]).T
    is_category = np.array([isinstance(column, CategoryColumn) for column in columns])
    can_move = (rows <= most) & ~is_category
    can_move &= (changes != _Change.ALONG) | (np.maximum(other, third) <= most)
    moved = np.where(can_move, np.rint(rows + moves).clip(least, most), rows).astype(np.int64)
    is_swapped = is_chosen & ((changes == _Change.SWAP) | (~can_move & (changes != _Change.NONE)))
    moved = np.where(is_swapped, other, moved)
    for index, column in enumerate(columns):
        if isinstance(column, CategoryColumn):  # rare and unseen categories as often as common ones
            is_drawn = is_chosen[:, index] & (changes[:, 0] == _Change.NOISE)
            moved[is_drawn, index] = rng.integers(column.unknown_code + 1, size=is_drawn.sum())
    return moved


def _distances(known: Points, asked: Points) -> NDArray[np.float32]:
    """The mean distance to the nearest known points."""
    nearest, lengths, found = min(NEIGHBOURS, len(known)), (known**2).sum(axis=1), []
    for block in np.array_split(asked, -(-len(asked) // 512)):
        squares = np.partition(lengths - 2 * block @ known.T, nearest - 1, axis=1)[:, :nearest]
        found.append(np.sqrt((squares + (block**2).sum(axis=1, keepdims=True)).clip(0)).mean(axis=1))
    return np.concatenate(found)


def _mixture_costs(known: Points, asked: Points, rng: np.random.Generator) -> NDArray[np.float64]:
    modes = int(np.clip(len(known) // (ROWS_A_MODE * known.shape[1]), 1, MAX_MODES))
    mixture = GaussianMixture(modes, reg_covar=BLUR, max_iter=8, random_state=int(rng.integers(2**31)))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # a few rounds are enough
        return np.asarray(-mixture.fit(known.astype(float)).score_samples(asked.astype(float)))
