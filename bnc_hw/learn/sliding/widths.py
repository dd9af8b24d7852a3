"""The entries' width, which the measured bound chooses against the floating-point model."""

import logging
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from bnc_hw.bounds.narrowed import SPENT_SHARE, harms_a_class, holds_for_groups, keeps_budget
from bnc_hw.data.suspects import warn
from bnc_hw.learn.rows import TrainingRows
from bnc_hw.model import Model, QuantizedNetwork
from bnc_hw.operating_point.evidence import units_of
from bnc_hw.options.quantizing import WidthOptions

logger = logging.getLogger(__name__)

WIDTHS = (6, 4, 3, 2, 1)
WIDTH_WITHOUT_BOUND = 4


def narrowest_model(
    floating: Model, rounded: Callable[[int], QuantizedNetwork], rows: TrainingRows
) -> QuantizedNetwork:
    """The last of the `WIDTHS` before one fails. Training must not have seen the rows."""
    max_loss, risk, groups = WidthOptions.max_loss, 1 - WidthOptions.confidence, units_of(rows.splitter)

    def is_right(model: Model) -> NDArray[np.bool_]:
        return np.equal(model.costs_of_codes(rows.codes).argmin(axis=1), rows.targets)

    passed = None
    float_right = is_right(floating) if len(rows) else np.zeros(0, dtype=bool)
    can_show = len(rows) and keeps_budget(float_right, float_right, groups, max_loss=max_loss, risk=risk)
    for bits in WIDTHS if can_show else ():
        right = is_right(model := rounded(bits))
        logger.info(
            "%d-bit entries: %.2f%%, and %.2f%% in floats", bits, *100 * np.mean([right, float_right], 1)
        )
        rise = float_right.astype(np.int64) - right
        is_sparing = max(rise.mean(), np.average(rise, weights=rows.weights)) <= SPENT_SHARE * max_loss
        is_sparing = is_sparing and not harms_a_class(float_right, right, rows.targets)
        if not (is_sparing and keeps_budget(float_right, right, groups, max_loss=max_loss, risk=risk)):
            break
        passed = model, right
    if passed is None:
        warn(
            f"{len(rows):,} held-out images or windows do not show that any width costs less than "
            f"{100 * max_loss:g} point, so entries have {WIDTH_WITHOUT_BOUND} bits. --bits sets another width"
        )
        return rounded(WIDTH_WITHOUT_BOUND)

    model, right = passed
    reasons: dict[str, object] = {
        "bound": "measured",
        "note": None,
        "max_loss": max_loss,
        "confidence": WidthOptions.confidence,
        "validation_rows": len(rows),
        "loss_bound": max_loss,
        "lost_rows": int((float_right & ~right).sum()),
        "won_rows": int((right & ~float_right).sum()),
        "float_error": float(np.mean(~float_right)),
        "error": float(np.mean(~right)),
        "certified": None,
        "picks": {},
    }
    if groups is not None:
        reasons["validation_groups"] = len(np.unique(groups))
        reasons["holds_for_groups"] = holds_for_groups(groups, max_loss=max_loss, risk=risk)
    return replace(model, provenance={**model.provenance, "widths": reasons})
