"""Rows set aside for an operating point, and the thresholds that they show to meet it."""

import math
import warnings
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from bnc_hw.data.splits import MAX_VALIDATION_ROWS, VALIDATION_SHARE, Indices, Split, Splitter
from bnc_hw.errors import BncWarning, CheckError, InputError
from bnc_hw.model import Decision, Layout, QuantizedNetwork
from bnc_hw.operating_point.evidence import Sample, rows_needed
from bnc_hw.operating_point.false_alarms import FalseAlarmRule
from bnc_hw.operating_point.point import OperatingPoint, Rule

MAX_SHARE = 0.5  # of the rows; training keeps the rest
MAX_OTHER_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Forecast:
    """What validation rows say of a model at the operating point. It guarantees nothing."""

    score: float
    thresholds: tuple[tuple[Rule, int], ...]

    def applied(self, model: QuantizedNetwork) -> QuantizedNetwork:
        """With the likely thresholds, so that its core takes the area that it will in the end."""
        for rule, threshold in self.thresholds:
            model = rule.applied(model, threshold)
        return model


@dataclass(frozen=True, eq=False)
class Guarantee:
    """Each rule has `unseen` rows of its own, which nothing else may learn from or choose on.

    `others` are some of the remaining rows. `is_grouped` says that the rows are not independent.
    """

    point: OperatingPoint
    unseen: dict[Rule, Sample]
    others: Sample
    is_grouped: bool
    risk: float

    @classmethod
    def reserve(
        cls,
        point: OperatingPoint,
        layout: Layout,
        codes: NDArray[np.integer],
        splitter: Splitter,
        *,
        share: float | None = None,
        risk_share: float = 1,
    ) -> tuple[Self, Indices]:
        """Set rows aside, and give those that are left. By default it takes what the rules have use for.

        A caller that sets thresholds on several models gives each only a `risk_share`.
        """
        rules, risk = point.rules(layout), (1 - point.confidence) * risk_share
        rows = Sample(codes, splitter.targets, _groups(splitter))
        most = share or MAX_SHARE
        for rule in rules:
            _check_enough(rule, int(rule.counts(rows.targets).sum()), risk, most / len(rules))
        share = share or min(most, len(rules) * max(_wanted_share(rule, rows, risk) for rule in rules))
        held_out = hold_out(splitter, share)[1]
        parts = [held_out]
        if len(rules) > 1:
            halves = Splitter(rows.targets[held_out], splitter.seed, rows.take(held_out).groups).hold_out(0.5)
            parts = [held_out[half] for half in halves]
        parts = [part[rule.counts(rows.targets[part])] for rule, part in zip(rules, parts, strict=True)]
        # Rare classes keep all their rows for training, unless those would give away their group.
        kept = np.setdiff1d(np.arange(len(rows)), np.concatenate(parts) if rows.groups is None else held_out)
        unseen = {
            rule: _evidence(rule, rows.take(part), risk) for rule, part in zip(rules, parts, strict=True)
        }
        others = rows.take(kept[splitter.take(kept).sample(MAX_OTHER_ROWS)])
        return cls(point, unseen, others, rows.groups is not None, risk), kept

    def class_weight(self, layout: Layout, targets: NDArray[np.integer]) -> dict[str, float] | None:
        """What to train these rows with, if the user gives no class weights."""
        for rule in self.unseen:
            if isinstance(rule, FalseAlarmRule):
                factors = (float(f"{factor:.4g}") for factor in rule.class_weights(targets))
                return dict(zip(map(str, layout.classes), factors, strict=True))
        return None

    def rows_to_forecast(self, targets: NDArray[np.integer]) -> int:
        """So many rows like these hold enough allowed errors to tell models apart at the operating point."""
        return max(
            math.ceil(rule.wanted_errors / rule.allowed * len(targets) / max(1, rule.counts(targets).sum()))
            for rule in self.unseen
        )

    def forecast(self, sums: NDArray[np.int64], targets: NDArray[np.integer]) -> Forecast:
        """From a model's sums on validation rows. Of the unseen rows, it reads only how many there are."""
        each = {rule: rule.forecast(sums, targets, rows, self.risk) for rule, rows in self.unseen.items()}
        score = math.prod(score for score, _ in each.values())
        return Forecast(score, tuple((rule, threshold) for rule, (_, threshold) in each.items()))

    def outline(self, model: QuantizedNetwork) -> QuantizedNetwork:
        """With some small threshold for each rule, so that an untrained model takes about the right area."""
        return Forecast(0, tuple((rule, 3) for rule in self.unseen)).applied(model)

    def set_for_measuring(self, model: QuantizedNetwork) -> QuantizedNetwork:
        """For a model that is measured and never delivered. If it misses the target, it gets the nearest."""
        with suppress(CheckError):
            return self.set_on(model)
        for rule, rows in self.unseen.items():
            model = rule.applied(model, rule.forecast(rows.sums(model), rows.targets, rows, self.risk)[1])
        return model

    def set_on(self, model: QuantizedNetwork, *, risk_share: float = 1) -> QuantizedNetwork:
        """The model with its thresholds, and the reasons in its provenance. May raise `CheckError`."""
        model, reasons = replace(model, decision=Decision()), {}
        for rule, rows in self.unseen.items():
            _check_held_out(rule, len(rows), self.risk * risk_share)
            model, chosen, curve = rule.choose(model, rows, self.others, self.risk * risk_share)
            reasons[rule.name] = {
                "allowed": rule.allowed,
                "confidence": self.point.confidence,
                "rows": len(rows),
                "groups": rows.n_groups,
                "holds_for_groups": rows.groups is not None if self.is_grouped else None,
                **asdict(chosen),
                "curve": [asdict(each) for each in curve],
            }
        # The hash keeps a model that is made from this one from inheriting its guarantee.
        return replace(
            model, provenance={**model.provenance, "operating_point": {"model_hash": model.hash, **reasons}}
        )


def hold_out(splitter: Splitter, share: float) -> Split:
    """At least one group, if there are two."""
    return splitter.hold_out(max(share, 1 / max(2, splitter.n_groups or len(splitter))))


def _groups(splitter: Splitter) -> NDArray[np.integer] | None:
    """Rows in the order of time resemble their neighbours, so blocks of them stand in for groups."""
    if splitter.groups is None and splitter.ordered:
        return np.arange(len(splitter)) * math.isqrt(len(splitter)) // len(splitter)
    return splitter.groups


def _wanted_share(rule: Rule, rows: Sample, risk: float) -> float:
    counted = rows.take(rule.counts(rows.targets))
    groups = counted.n_groups or 0
    units = groups if MAX_SHARE * groups >= _groups_needed(rule, risk) else len(counted)
    return max(rule.wanted_errors / rule.allowed / units, min(VALIDATION_SHARE, MAX_VALIDATION_ROWS / units))


def _groups_needed(rule: Rule, risk: float) -> int:
    """With barely enough groups to show the target, a threshold would have to allow no error at all."""
    return rows_needed(rule.allowed / 2, risk)


def _check_enough(rule: Rule, rows: int, risk: float, share: float) -> None:
    needed = rows_needed(rule.allowed, risk)
    if rows < (in_all := math.ceil((needed + 1) / share)):
        raise InputError(
            f"{rows:,} {rule.rows_name} are too few for {rule}. It takes {needed:,} that nothing else sees, "
            f"and so {in_all:,} in all, beside any test rows. "
            "Give more, or ask for less, or lower --confidence"
        )


def _check_held_out(rule: Rule, rows: int, risk: float) -> None:
    if rows < (needed := rows_needed(rule.allowed, risk)):
        raise InputError(
            f"{rows:,} {rule.rows_name} could be set aside for {rule}, and it takes {needed:,}. "
            "Give more, or ask for less, or lower --confidence"
        )


def _evidence(rule: Rule, rows: Sample, risk: float) -> Sample:
    """The rows in their groups, if there are enough of those. That is decided before any error is seen."""
    _check_held_out(rule, len(rows), risk)
    if rows.n_groups in (None, len(rows)) or rows.least_limit(risk) <= rule.allowed / 2:
        return rows
    message = (
        f"the guarantee of {rule} does NOT hold for new groups or later rows: it takes the {len(rows):,} "
        f"held-out {rule.rows_name} as independent, though they are {rows.n_groups:,} groups or blocks. "
        f"To hold for those, it takes {_groups_needed(rule, risk):,} or more of like size, held out"
    )
    warnings.warn(message, BncWarning, stacklevel=2)
    return replace(rows, groups=None)
