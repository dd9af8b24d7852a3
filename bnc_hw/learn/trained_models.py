"""An operating point for a model that is already trained, or was imported."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from bnc_hw.data.dataset import Dataset
from bnc_hw.data.reading.framings import result_rows
from bnc_hw.data.splitting.leaks import safe_splitter
from bnc_hw.data.splitting.seen import has_record, require_unseen
from bnc_hw.data.splitting.splitter import Indices
from bnc_hw.errors import BncWarning, InputError
from bnc_hw.learn.guard import Guard
from bnc_hw.model import Model, Place, QuantizedNetwork
from bnc_hw.operating_point.evidence import Sample, hold_out, rows_needed
from bnc_hw.operating_point.guarantee import Guarantee
from bnc_hw.operating_point.point import OperatingPoint
from bnc_hw.stages.decision.model import Decision
from bnc_hw.stages.front_end.learn.whole_signal import activity_columns

SHARE = 0.9  # of the rows, which set the thresholds. The rest plan the tests
SHARE_BESIDE_LEARNING = 0.65  # if the rest must also choose the widths, or teach a guard


def set_operating_point(
    model: QuantizedNetwork,
    X: Any,
    y: Any,
    *,
    reject_for_accuracy: float | None = None,
    reject_unknown: float | None = None,
    normal: Any = None,
    max_false_alarms: float | None = None,
    confidence: float | None = None,
    groups: Any = None,
    ordered: bool | None = None,
) -> QuantizedNetwork:
    """The model with a decision rule, set on labelled rows that neither training nor its widths have seen.

    By default, the rows are grouped or ordered as those of training were, or ordered if neighbours are alike.
    Raises `InputError` if the rows are too few or were trained on, and `CheckError` if no threshold will do.
    """
    if not isinstance(model, QuantizedNetwork):
        raise InputError("a decision rule needs a quantized model: use `bnc-hw quantize` or Network.quantize")
    rules = {
        "reject_for_accuracy": reject_for_accuracy,
        "reject_unknown": reject_unknown,
        "normal": normal,
        "max_false_alarms": max_false_alarms,
    }
    if (point := OperatingPoint.of({**rules, "confidence": confidence})) is None:
        raise InputError("give reject_for_accuracy, reject_unknown, or normal and max_false_alarms")
    X, y, groups = result_rows(model.layout, X, y, groups)
    require_unseen(model, Dataset(X, y, None), "Give rows that training never saw")
    return reserve_for(model, point, X, y, groups=groups, ordered=ordered)[0].set_on(model)


def reserve_for(
    model: Model,
    point: OperatingPoint,
    X: Any,
    y: Any,
    *,
    groups: Any,
    ordered: bool | None,
    chooses_widths: bool = False,
) -> tuple[Guarantee, Indices]:
    """A guarantee on most of the rows, and the indices of rows that may still choose the widths."""
    if model.layout.framing.background is not None:
        raise InputError("the threshold of events is set in training: train again with --max-false-alarms")
    if isinstance(model, QuantizedNetwork):
        _keep_earlier_rules(model, point)
    X, labels, groups = result_rows(model.layout, X, y, groups)
    codes, targets = model.codes_by_label(X), model.layout.class_indices(labels)
    if len(codes) != len(targets):
        raise InputError(f"a threshold needs a label for each row, not {len(targets)} for {len(codes)}")
    if not has_record(model) and len(targets) == model.provenance.get("training_rows"):
        message = (
            f"the model was trained on just as many rows as these {len(targets):,}. If they are the same, "
            "the guarantee is void: give rows that training never saw"
        )
        warnings.warn(message, BncWarning, stacklevel=3)
    split = model.provenance.get("split")
    split = split if isinstance(split, dict) else {}  # no checksum covers a provenance
    if groups is None and not ordered and isinstance(column := split.get("group"), str):
        if column not in getattr(X, "columns", ()):
            raise InputError(
                f"the model's rows come in groups by {column!r}, and these have none, so no threshold can be "
                f"trusted for new groups. Add that column, or name another with --group (groups= in Python)"
            )
        groups = X[column]
    if ordered is None and split.get("ordered") is True:
        ordered = True
    splitter = safe_splitter(codes, targets, 0, groups, ordered)
    layout = replace(model.layout, classes=model.classes[: len(model.classes) - model.decision.has_cost_sum])
    needs_guard = point.guards and model.decision.ceiling is None and not model.is_monitor
    share = SHARE_BESIDE_LEARNING if chooses_widths or needs_guard else SHARE
    if not chooses_widths:  # few rows go to the thresholds first
        rules = point.rules(layout)
        needed = (
            (rows_needed(rule.allowed, 1 - point.confidence) + 2) / max(1, rule.counts(targets).sum())
            for rule in rules
        )
        share = float(np.clip(len(rules) * max(needed), share, SHARE))
    guarantee, _ = Guarantee.reserve(point, layout, codes, splitter, share=share)
    others = hold_out(splitter, share)[0]
    if needs_guard:
        has_features = model.layout.framing.is_stream and not model.stages_at(Place.ON_SUMS)
        if (
            point.max_false_alarms is not None
            and has_features
            and not activity_columns(model.encoding.layout)
        ):
            message = (
                "this model has no feature that shows a stuck channel, and may call one normal. "
                "For one that alarms on it, give --normal and --max-false-alarms to `train` or `compile`"
            )
            warnings.warn(message, BncWarning, stacklevel=3)
        known = others[targets[others] >= 0]
        guarantee = replace(guarantee, guard=Guard(point, Sample(codes[known], targets[known]), seed=0))
    return guarantee, others


def _keep_earlier_rules(model: QuantizedNetwork, point: OperatingPoint) -> None:
    decision = Decision.of(model)
    if decision.rejects_unknown and point.reject_unknown is None:
        raise InputError(
            "the model rejects unknown samples, which must be set anew too: add --reject-unknown"
        )
    if (decision.needs_lead or decision.for_accuracy) and point.reject_for_accuracy is None:
        raise InputError("the model has a reject rule, which must be set anew too: add --reject-for-accuracy")
    if model.decision.normal is not None and point.max_false_alarms is None:
        raise InputError("the model limits false alarms, which must be set anew too: add --max-false-alarms")
