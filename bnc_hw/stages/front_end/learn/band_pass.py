"""Band-pass filters without a multiplier: cascades of combs, `x[t] + x[t - d]` or `x[t] - x[t - d]`.

Frequencies are in cycles a step, from 0 to 0.5.
"""

from functools import cache
from itertools import pairwise

import numpy as np

Comb = tuple[str, int]  # a filter's operation and delay

COMBS = 5  # each costs two cycles and one bit of width
MAX_BANDS = 16
LOWEST_FREQUENCY = 0.01  # lower ones need long delays; sums over the parts of a window see them
_KNEE = 0.04  # bands are of equal width below this frequency, and of equal ratio above, as on the mel scale
_FREQUENCIES = np.linspace(0, 0.5, 1025)[1:]


@cache
def band_passes(window: int, bands: int) -> list[list[Comb]]:
    """Cascades whose bands together cover what a window can resolve."""
    lowest = min(0.25, max(1.5 / window, LOWEST_FREQUENCY))
    edges = np.geomspace(lowest + _KNEE, 0.5 + _KNEE, bands + 1) - _KNEE
    return [_cascade((low + high) / 2, high - low, window // 4) for low, high in pairwise(edges)]


def _cascade(centre: float, width: float, max_delay: int) -> list[Comb]:
    """Choose each comb in turn, the others given, for the least power outside the band."""
    delays = np.arange(1, max(2, min(max_delay, int(0.6 / width))) + 1)
    combs = [(operation, int(delay)) for operation in ("add", "subtract") for delay in delays]
    phases = np.pi * np.outer(delays, _FREQUENCIES)
    powers = np.concatenate([np.cos(phases), np.sin(phases)]) ** 2
    distance = (_FREQUENCIES - centre) / width
    inside = np.exp(-4 * distance**2)
    outside = np.minimum(distance**2, 9) / (_FREQUENCIES + _KNEE / 2)  # real signals are loudest low down

    chosen = [combs.index(("subtract", int(np.clip(round(0.5 / centre), 1, delays[-1]))))]
    for turn in range(1, 4 * COMBS + 1):
        place = turn % COMBS
        others = chosen[:place] + chosen[place + 1 :]
        rest = powers[others].prod(axis=0)
        leaks = (powers @ (rest * outside)) / (powers @ (rest * inside) + 1e-30)
        if all(combs[other][0] == "add" for other in others):
            leaks[: len(delays)] = np.inf  # one comb must subtract, to block a sensor's offset
        chosen[place : place + 1] = [int(leaks.argmin())]
    # In one order, cascades that have combs in common share their first filters.
    return sorted((combs[index] for index in chosen), key=lambda comb: comb[::-1])
