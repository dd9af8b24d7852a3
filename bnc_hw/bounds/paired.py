"""An exact test that one model's error exceeds another's by less than a budget, from the same rows.

Unlike a limit on the rows that are lost, it credits the rows that are won. It orders the outcomes by Tango's
score, and sums their trinomial probabilities at the worst share of won rows that those rows leave plausible.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from bnc_hw.metrics.limits import binomial_limit

_PLAUSIBILITY_SHARE = 0.01  # of the risk, for a true share of won rows above its limit
_SHARES_TRIED = 64


def shows_loss_within(lost: int, won: int, rows: int, *, max_loss: float, risk: float) -> bool:
    """If the error truly rises by `max_loss` or more, this is true with a chance of `risk` at most."""
    if lost - won >= max_loss * rows:
        return False
    spare = risk * _PLAUSIBILITY_SHARE
    most = min(binomial_limit(won, rows, risk=spare), (1 - max_loss) / 2)
    shares = most * np.linspace(0, 1, _SHARES_TRIED)[:, np.newaxis] ** 2
    wins = np.arange(int(stats.binom.isf(1e-12, rows, most)) + 1)
    losses = _most_losses(wins, _score(lost, won, rows, max_loss), rows, max_loss)
    of_the_others = np.minimum((shares + max_loss) / (1 - shares), 1)
    as_good = stats.binom.pmf(wins, rows, shares) * stats.binom.cdf(losses, rows - wins, of_the_others)
    return bool(as_good.sum(axis=1).max() + spare <= risk)


def _score(lost: ArrayLike, won: ArrayLike, rows: int, loss: float) -> NDArray[np.float64]:
    """By how many standard errors the counts lie above a true rise of `loss`."""
    lost, won = np.asarray(lost, dtype=np.float64), np.asarray(won, dtype=np.float64)
    linear = (2 * rows - lost + won) * loss - lost - won
    likeliest_won = (np.sqrt(linear**2 + 8 * rows * won * loss * (1 - loss)) - linear) / (4 * rows)
    return (lost - won - rows * loss) / np.sqrt(rows * (2 * likeliest_won + loss * (1 - loss)))


def _most_losses(wins: NDArray[np.integer], score: ArrayLike, rows: int, loss: float) -> NDArray[np.integer]:
    """For each count of won rows, the most lost ones that score no higher, or -1."""
    low, high = np.full(len(wins), -1), rows - wins
    while (low < high).any():
        middle = (low + high + 1) // 2
        is_within = _score(middle.clip(0), wins, rows, loss) <= np.add(score, 1e-9)
        low, high = np.where(is_within, middle, low), np.where(is_within, high, np.maximum(middle - 1, low))
    return low
