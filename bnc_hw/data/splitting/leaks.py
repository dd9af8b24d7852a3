"""The default split. Rows held out at random flatter a model if they have near copies among the others."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnc_hw.data.splitting.copies import MEASUREMENT_VALUES, copied_rows, row_hashes
from bnc_hw.data.splitting.groups import group_name
from bnc_hw.data.splitting.splitter import Splitter

MIN_ROWS = 200  # fewer can resemble their neighbours by chance
MAX_PAIRS = 2000
MAX_COLUMNS = 4096  # of more, as in a large image, evenly spaced ones are compared
ALIKE = 0.7  # a neighbour distance below this means that neighbours share over half of their variance
ALIKE_IF_DISCRETE = 0.3  # a sorted list of cases, such as a game's positions, comes close to `ALIKE` too

Codes = NDArray[np.integer]


def safe_splitter(codes: Codes, targets: Codes, seed: int, groups: Any, ordered: bool | None) -> Splitter:
    """Without `groups`, rows that resemble their neighbours are `ordered`, and copies stay together."""
    splitter = Splitter.of(targets, seed, groups, bool(ordered))
    if groups is not None or ordered:
        return splitter
    if ordered is None and resemble_neighbours(codes, targets):
        return replace(splitter, ordered=True)
    hashes = row_hashes(codes, targets)
    if (copied := copied_rows(codes, targets, hashes)).any():
        originals = np.where(copied, pd.factorize(hashes)[0], len(hashes) + np.arange(len(hashes)))
        return replace(splitter, groups=pd.factorize(originals)[0])
    return splitter


def seen_groups(training_groups: Any, test_groups: Any) -> int:
    """How many groups of the test rows are in the training rows too."""
    names = {group_name(training_groups), group_name(test_groups)} - {None}
    if training_groups is None or test_groups is None or "file" in names or len(names) > 1:
        return 0
    return len(
        set(map(str, pd.Series(test_groups).unique())) & set(map(str, pd.Series(training_groups).unique()))
    )


def resemble_neighbours(codes: Codes, targets: Codes) -> bool:
    """Whether a row is much nearer to the next of its class than to any of its class.

    Independent rows are not, even if they are sorted by class or by a column. Distances are between ranks,
    and the median column counts, so outliers do not decide it.
    """
    rng, codes = np.random.default_rng(0), codes[:, :: -(-codes.shape[1] // MAX_COLUMNS)]
    in_order, shuffled = np.argsort(targets, kind="stable"), np.lexsort((rng.random(len(targets)), targets))
    places = np.flatnonzero(np.diff(targets[in_order]) == 0)
    if len(places) < MIN_ROWS:
        return False
    places = rng.permutation(places)[:MAX_PAIRS]
    pairs = [in_order[places], in_order[places + 1]]
    is_sorted = _sorted_columns(codes[pairs[0]], codes[pairs[1]])
    if is_sorted.any():  # neighbours then share all that follows that column, but so do rows a little apart
        class_ends = np.searchsorted(targets[in_order], targets[pairs[0]], side="right")
        lags = np.maximum(2, np.bincount(targets - targets.min())[targets[pairs[0]] - targets.min()] // 20)
        pairs += [pairs[0], in_order[np.minimum(places + lags, class_ends - 1)]]
    else:
        pairs += [shuffled[places], shuffled[places + 1]]
    rows = np.concatenate(pairs)
    sample = pd.DataFrame(codes[rows])
    row, next_row, one, other = np.split(sample.rank().to_numpy(), 4)
    near, far = np.abs(row - next_row).mean(axis=0), np.abs(one - other).mean(axis=0)
    varied = (one != other).sum(axis=0) >= MIN_ROWS / 4  # a column that hardly varies gives only noise
    varied &= ~is_sorted
    is_measured = (sample.nunique().to_numpy()[varied] >= MEASUREMENT_VALUES).any()
    limit = ALIKE if is_measured else ALIKE_IF_DISCRETE
    return bool(varied.any() and np.median(near[varied] / far[varied]) < limit)


def _sorted_columns(rows: Codes, next_rows: Codes) -> NDArray[np.bool_]:
    """Those that only rise, or only fall, and do so often."""
    rises, falls = (rows < next_rows).sum(axis=0), (rows > next_rows).sum(axis=0)
    return np.asarray((np.minimum(rises, falls) == 0) & (rises + falls >= MEASUREMENT_VALUES))
