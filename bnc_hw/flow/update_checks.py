"""What speaks against a new model for a core in the field. Each check yields its objections, in words."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnc_hw.data import Dataset
from bnc_hw.data.names import listed
from bnc_hw.data.splitting.seen import seen_by
from bnc_hw.errors import InputError
from bnc_hw.export.facts import Facts
from bnc_hw.metrics import Evaluation, limits
from bnc_hw.metrics.evaluation import CONFIDENCE, HARDLY_EVER, evaluate_decisions, hash_of
from bnc_hw.metrics.paired import is_worse
from bnc_hw.model import QuantizedNetwork
from bnc_hw.model.stamps import same_rate
from bnc_hw.reports.accuracy import trained_split
from bnc_hw.stages.decision.guarantee import reasons_of
from bnc_hw.stages.decision.model import Decision

RISK = (1 - CONFIDENCE) / 2
# A loss does not count below a point of accuracy and a tenth of the earlier errors, however sure it is.
SMALL_LOSS, SMALL_SHARE_OF_ERRORS = 0.01, 0.1
LARGE_LOSS = 0.1  # counts even if the groups are too few to show it, or the rows favour the earlier model
ENOUGH_FAIR_ROWS = 100
ENOUGH_CLASS_ROWS = 10

Mask = NDArray[np.bool_]


def missing_classes(earlier: QuantizedNetwork, targets: NDArray[np.integer]) -> Iterator[str]:
    """Before training. `targets` are the class indices of the rows to learn from."""
    if lost := _lost_labels(earlier, ~np.isin(np.arange(len(earlier.classes)), targets)):
        yield f"no training row is of class {lost}, so the core would lose it. Give the old rows too"


def other_scale(earlier: QuantizedNetwork, rows: Dataset) -> Iterator[str]:
    """Before training. The firmware goes on sending the unit that the earlier model was trained on."""
    try:
        earlier.require_scale(rows.X)
    except InputError as error:
        yield f"the rows do not suit the core. {error}, for a new core"


def other_sensor(earlier: QuantizedNetwork, model: QuantizedNetwork) -> Iterator[str]:
    """The layout's hash leaves these out, but the device goes on sampling as it did."""
    old, new = earlier.layout.framing, model.layout.framing
    if old.rate and new.rate and not same_rate(new.rate, old.rate):
        yield (
            f"the new model is for {new.rate:,.10g} steps a second, and the core's for {old.rate:,.10g}. "
            "Train it on recordings at the core's rate"
        )
    old_bits, new_bits = (each.sensor and each.sensor.sample_bits for each in (old, new))
    if old_bits and new_bits and old_bits != new_bits:
        yield (
            f"the new model is for samples of {new_bits} bits, and the core's for {old_bits}. "
            "Give `update` the labelled recordings, which it scales"
        )


def lost_classes(earlier: QuantizedNetwork, model: QuantizedNetwork) -> Iterator[str]:
    """What the model shows by itself, with no rows."""
    unit = model.layout.framing.result_name
    if lost := _lost_labels(earlier, _is_untrained(model)):
        yield f"the new model was trained on no {unit} of class {lost}. Train it on the old {unit}s too"
    elif lost := _lost_labels(earlier, _never_wins(model)):
        yield (
            f"the new model gives the class {lost} for no input. "
            f"Train it with more --bits, more {unit}s of that class, or --class-weight balanced"
        )


def lost_rules(earlier: QuantizedNetwork, model: QuantizedNetwork) -> Iterator[str]:
    old, new = Decision.of(earlier), Decision.of(model)
    if (old.needs_lead or old.for_accuracy) and not (new.needs_lead or new.for_accuracy):
        yield "the new model lacks the earlier one's reject rule. Train it with --reject-for-accuracy"
    if old.rejects_unknown and not new.rejects_unknown:
        yield "the new model lacks the earlier one's rule for unknowns. Train it with --reject-unknown"
    if (old.normal is not None and new.normal is None) or (old.has_cost_sum and not new.has_cost_sum):
        yield (
            "the new model lacks the earlier one's limit on false alarms. "
            "Train it with --normal and --max-false-alarms"
        )


def _lost_labels(earlier: QuantizedNetwork, is_lacking: Mask) -> str:
    lost = np.flatnonzero(is_lacking & ~_is_untrained(earlier) & ~_never_wins(earlier))
    return listed([earlier.classes[index] for index in lost]) if len(lost) else ""


def _is_untrained(model: QuantizedNetwork) -> Mask:
    rows = model.provenance.get("class_rows")  # which no checksum covers, and an import lacks
    if isinstance(rows, list) and len(rows) == len(model.classes):
        return np.array([count == 0 for count in rows])
    return np.zeros(len(model.classes), dtype=bool)


def _never_wins(model: QuantizedNetwork) -> Mask:
    """The classes that another one beats in whichever row of each table a sample falls."""
    prior = model.prior.astype(np.int64)
    least_gaps = prior[:, np.newaxis] - prior  # of each class's sum over each other's
    for table in model.tables:
        entries = table.entries.astype(np.int64)
        others = np.setdiff1d(np.arange(len(prior)), table.classes)
        for index, column in zip(table.classes, entries.T, strict=True):
            least_gaps[index, list(table.classes)] += (column[:, np.newaxis] - entries).min(axis=0)
            least_gaps[index, others] += column.min()
            least_gaps[others, index] -= column.max()
    loses_a_tie = np.tri(len(prior), k=-1, dtype=np.int64)
    is_beaten = np.asarray(model.decision.contenders(least_gaps + loses_a_tie > 0).any(axis=1))
    is_beaten[-1] &= not model.decision.has_cost_sum
    return is_beaten


class Comparison:
    """Both models on the same labelled rows. `facts` are those of the earlier model's data sheet.

    `is_test` says that the user gave the rows as test rows. Otherwise they come from the training data.
    """

    def __init__(
        self,
        earlier: QuantizedNetwork,
        model: QuantizedNetwork,
        rows: Dataset,
        facts: Facts,
        *,
        is_test: bool,
    ) -> None:
        self._model, self._is_test = model, is_test
        # Another target for the reject rule gives up answers on purpose.
        same_rule = _reject_targets(earlier) == _reject_targets(model)
        self._earlier, self._new = (_evaluation(each, rows, rejecting=same_rule) for each in (earlier, model))
        self._winners = _evaluation(model, rows, rejecting=False)
        self.earlier_accuracy = _evaluation(earlier, rows, rejecting=True).accuracy
        self._stated_low = facts.get("accuracy_interval", [1])[0]
        if overlap := seen_by(earlier, rows):
            self._is_fair = ~overlap.rows
        else:  # it has no record of its rows
            is_new = is_test and hash_of(earlier.layout, rows) != facts.get("training_data_hash")
            self._is_fair = np.full(len(self._new), is_new)

    @property
    def favours_earlier(self) -> bool:
        """Whether the earlier model was, or may have been, trained on some of the rows."""
        return not self._is_fair.all()

    def objections(self) -> Iterator[str]:
        yield from self._worse()
        yield from self._lost_classes()
        yield from self._no_better_than_chance()

    def _worse(self) -> Iterator[str]:
        new, earlier, is_fair = self._new, self._earlier, self._is_fair
        if _is_weighted(self._model) and new.balanced_accuracy >= earlier.balanced_accuracy:
            return  # it was asked to trade accuracy for a class
        if is_fair.any() and self._loses(is_fair, fairly=True):
            yield f"{self._accuracies(is_fair)}. Check the labels, and give the old rows too"
        elif self.favours_earlier and is_fair.sum() < ENOUGH_FAIR_ROWS:
            every_row = np.ones_like(is_fair)
            if self._loses(every_row, fairly=False) and new.accuracy_interval[1] <= self._stated_low:
                yield (
                    f"{self._accuracies(every_row)}. The earlier one may have been trained on them: "
                    "give --test rows that neither has seen"
                )

    def _loses(self, rows: Mask, *, fairly: bool) -> bool:
        right, earlier_right, units = self._new.right[rows], self._earlier.right[rows], self._new.units
        loss = earlier_right.mean() - right.mean()
        if loss >= LARGE_LOSS:
            return is_worse(right, earlier_right, risk=RISK)
        matters = loss >= min(SMALL_LOSS, SMALL_SHARE_OF_ERRORS * (1 - earlier_right.mean()))
        groups = None if units is None else units[rows]
        return bool(fairly and matters and is_worse(right, earlier_right, groups, risk=RISK))

    def _accuracies(self, rows: Mask) -> str:
        new, earlier = (each.right[rows].mean() for each in (self._new, self._earlier))
        return (
            f"the new model is clearly worse: it is right on {new:.2%} of {rows.sum():,} "
            f"{self._model.layout.framing.result_name}s, and the earlier one on {earlier:.2%}"
        )

    def _lost_classes(self) -> Iterator[str]:
        for index, label in enumerate(self._new.classes):
            found, earlier = (each.right[each.truth == index] for each in (self._new, self._earlier))
            if found.sum() < HARDLY_EVER * earlier.sum() and is_worse(found, earlier, risk=RISK):
                yield (
                    f"the new model loses the class {label!r}: of {len(found):,}, it finds {found.sum():,} "
                    f"and the earlier one {earlier.sum():,}. Give more {self._new.unit}s of it, "
                    "or --class-weight balanced"
                )

    def _no_better_than_chance(self) -> Iterator[str]:
        """Labels that are noise make both models look alike on rows of the same data."""
        new = self._winners
        class_rows = np.array(new.class_rows)
        if self._is_test or (class_rows >= ENOUGH_CLASS_ROWS).sum() < 2:
            return
        chance = class_rows @ np.bincount(new.decisions, minlength=len(class_rows)) / len(new) ** 2
        if limits.lower_limit(new.right, risk=RISK) <= chance and 1 - new.accuracy > (1 - chance) / 2:
            yield (
                f"the new model is right on {new.accuracy:.2%}, where guessing gives {chance:.2%}. "
                "Check the labels, or give --test rows to compare it with the earlier one"
            )


def _reject_targets(model: QuantizedNetwork) -> tuple[float | None, float | None]:
    return Decision.of(model).for_accuracy, reasons_of(model).get("unknown", {}).get("allowed")


def _evaluation(model: QuantizedNetwork, rows: Dataset, *, rejecting: bool) -> Evaluation:
    decision = Decision.of(model)
    if not rejecting:
        decision = replace(decision, min_lead=0, ceiling=decision.ceiling if decision.has_cost_sum else None)
    ordered = trained_split(model).get("ordered") is True or None
    return evaluate_decisions(model, decision.results(model.sums(rows.X)), rows, ordered)


def class_weight_of(model: QuantizedNetwork) -> Any:
    training = model.provenance.get("training")
    return training.get("class_weight") if isinstance(training, dict) else None


def _is_weighted(model: QuantizedNetwork) -> bool:
    return class_weight_of(model) is not None or model.decision.normal is not None
