"""The structure for images where no option and no search chooses it.

Sliding tables see a pattern anywhere, but hardly know where it lies. If single pixels tell the class, ferns
do better. Drafts of both show which it is.
"""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from bnc_hw.learn.clear_gain import HELD_OUT_SHARE, MIN_HELD_OUT, Hits, can_be_beaten, is_clear_gain
from bnc_hw.learn.ferns import Ferns
from bnc_hw.learn.learner import Learner
from bnc_hw.learn.options import TrainingOptions
from bnc_hw.learn.rows import TrainingRows
from bnc_hw.learn.sliding import SIDES, Sliding
from bnc_hw.model import limits

logger = logging.getLogger(__name__)

SLIDING = Sliding(structure="sliding", tables=4, table_inputs=7, bits=3, patch=SIDES[1])
FERNS = Ferns(structure="ferns")
MAX_ROWS = 5000
_OF_SLIDING_TABLES = ("ram_tables", "max_loss", "confidence")


def leaves_structure_open(keywords: Mapping[str, Any]) -> bool:
    """Whether ferns would take all that a command was given."""
    return not TrainingOptions.of(keywords).given and all(
        keywords.get(name) is None for name in _OF_SLIDING_TABLES
    )


def with_best_structure(rows: TrainingRows) -> TrainingRows:
    """With ferns among their training options, if those are clearly better."""
    sample = rows.sample(MAX_ROWS)
    kept, held_out = map(sample.take, sample.splitter.hold_out(HELD_OUT_SHARE))
    if len(held_out) < MIN_HELD_OUT or len(rows.layout.columns) > limits.COLUMNS.most:
        return rows

    def hits(learner: Learner) -> Hits:
        model = learner.for_search((), draft=True).fit(kept, calibrate=False)
        return np.equal(model.costs_of_codes(held_out.codes).argmin(axis=1), held_out.targets)

    logger.info("Drafting models on %s images, to choose a structure", f"{len(kept):,}")
    if not can_be_beaten(sliding := hits(SLIDING)) or not is_clear_gain(ferns := hits(FERNS), sliding):
        return rows
    logger.info(
        "Taking ferns: %.1f%%, against %.1f%% with sliding tables", 100 * ferns.mean(), 100 * sliding.mean()
    )
    return replace(rows, training={"structure": "ferns"})
