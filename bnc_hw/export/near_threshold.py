"""Made-up samples that test a decision rule: ties, and leads on and just below its threshold."""

import numpy as np
from numpy.typing import NDArray

from bnc_hw.model import Decision, QuantizedNetwork
from bnc_hw.model.decision import half_leads

MAX_SAMPLES = 48
MAX_ROUNDS = 20
VARIANTS = 24  # of each sample, in each round
CHANGED_COLUMNS = 2  # on average


def with_edge_cases(
    model: QuantizedNetwork, codes: NDArray[np.int64], rng: np.random.Generator
) -> NDArray[np.int64]:
    """`codes`, with up to half of them moved to those leads. A model without a rule leaves them as they are.

    Wide sums seldom land there by chance, so a sample borrows columns from the others while that helps.
    """
    if model.decision == Decision():
        return codes

    def leads_of(samples: NDArray[np.int64]) -> NDArray[np.int64]:
        return half_leads(model.sums_of_bins(model.encoding.bins_of_codes(samples)))

    count, columns = min(MAX_SAMPLES, len(codes) // 2), codes.shape[1]
    least, codes = round(2 * max(1, model.decision.min_lead)), codes.copy()
    moved = codes[len(codes) - count :]
    wanted = np.resize([least, least - 1, 1, least + 1, least - 2], count).clip(1)  # a tie is half a unit
    misses = abs(leads_of(moved) - wanted)
    for _ in range(MAX_ROUNDS):
        if not len(rows := np.flatnonzero(misses)):
            break
        shape = (len(rows), VARIANTS, columns)
        borrowed = codes[rng.integers(len(codes), size=shape), np.arange(columns)]
        variants = np.where(rng.random(shape) < CHANGED_COLUMNS / columns, borrowed, moved[rows, np.newaxis])
        new_misses = abs(
            leads_of(variants.reshape(-1, columns)).reshape(shape[:2]) - wanted[rows, np.newaxis]
        )
        best = new_misses.argmin(axis=1)
        helps = new_misses.min(axis=1) <= misses[rows]
        moved[rows[helps]], misses[rows[helps]] = variants[helps, best[helps]], new_misses[helps, best[helps]]
    return codes
