"""Rows set aside for an operating point, and the thresholds that they show to meet it.

Rows of too few groups guarantee nothing. Their thresholds are an estimate, from folds where that can be.
"""

import math
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from bnc_hw.data.splitting.splitter import MAX_VALIDATION_ROWS, VALIDATION_SHARE, Indices, Split, Splitter
from bnc_hw.errors import BncWarning, CheckError, InputError
from bnc_hw.model import Layout, QuantizedNetwork
from bnc_hw.operating_point.evidence import Sample, hold_out, rows_needed, units_of
from bnc_hw.operating_point.false_alarms import FalseAlarmRule, monitor_ceiling
from bnc_hw.operating_point.point import OperatingPoint, Rule
from bnc_hw.stages.decision.model import Decision

MAX_SHARE = 0.5  # of the rows; training keeps the rest
MAX_OTHER_ROWS = 20_000
FOLDS = 5

AddsGuard = Callable[[QuantizedNetwork], QuantizedNetwork]


@dataclass(frozen=True, eq=False)
class Forecast:
    """What validation rows say of a model at the operating point. It guarantees nothing."""

    score: float
    thresholds: tuple[tuple[Rule, int], ...]
    guard: AddsGuard | None = None

    def applied(self, model: QuantizedNetwork) -> QuantizedNetwork:
        """With the likely thresholds, so that its core takes the area that it will in the end."""
        model = self.guard(model) if self.guard else model
        for rule, threshold in self.thresholds:
            model = rule.applied(model, threshold)
        return model


@dataclass(frozen=True, eq=False)
class Folds:
    """Every row, and the splits that hold each group out once."""

    rows: Sample
    splitter: Splitter
    splits: list[Split]


@dataclass(frozen=True, eq=False)
class Guarantee:
    """Each rule has `unseen` rows of its own, which nothing else may learn from or choose on.

    `others` are some of the remaining rows. With `folds`, training keeps every row, and the thresholds can
    be set only `with_fold_sums`. `learn.guard` gives the `guard`, which every model then gets.
    """

    point: OperatingPoint
    unseen: dict[Rule, Sample]
    others: Sample
    risk: float
    folds: Folds | None = None
    guard: AddsGuard | None = None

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

        A caller that sets thresholds on several models gives each only a `risk_share`. One that gives a
        `share` has its model already, and can train no folds.
        """
        rules, risk = point.rules(layout), (1 - point.confidence) * risk_share
        rows = Sample(codes, splitter.targets, units_of(splitter))
        # Rows that a learned stage gave hold noisy copies, and it has seen all but those that it kept aside.
        has_fixed_split = bool(layout.made_by)
        if splitter.n_groups == 1:
            raise InputError(
                f"all the rows are one group, which says nothing of {rules[0]} for another. "
                "Give more groups, or --ordered in place of --group"
            )
        for rule in () if has_fixed_split else rules:
            _check_enough(rule, int(rule.counts(rows.targets).sum()), risk, (share or MAX_SHARE) / len(rules))
        wanted = min(MAX_SHARE, len(rules) * max(_wanted_share(rule, rows, risk) for rule in rules))
        held_out = hold_out(splitter, share or wanted)[1]
        parts, folds = _parts(rules, rows, held_out, splitter.seed), None
        unseen = {rule: rows.take(part) for rule, part in parts.items()}
        # Rare classes keep all their rows for training, unless those would give away their group.
        taken = np.concatenate(list(parts.values())) if rows.groups is None else held_out
        kept = np.setdiff1d(np.arange(len(rows)), taken)

        if short := [rule for rule in rules if not _can_guarantee(rule, unseen[rule], risk)]:
            if share is None and splitter.groups is not None and not (splitter.ordered or has_fixed_split):
                folds = Folds(replace(rows, is_estimate=True), splitter, list(splitter.folds(FOLDS)))
                kept = held_out = np.arange(len(rows))
            unseen = _for_each(rules, replace(rows, is_estimate=True).take(held_out))
            risk = 1 - point.confidence
        for rule in rules:
            _check_held_out(rule, len(unseen[rule]), risk)
        if short:
            _warn_of_estimate(short[0], unseen[short[0]], (1 - point.confidence) * risk_share)
        others = rows.take(kept[splitter.take(kept).sample(MAX_OTHER_ROWS)])
        return cls(point, unseen, others, risk, folds), kept

    def with_fold_sums(self, sums: NDArray[np.int64]) -> Self:
        """`sums` are the `Sample.fold_sums` of all the rows."""
        assert self.folds is not None
        rows = replace(self.folds.rows, fold_sums=sums)
        return replace(self, unseen=_for_each(list(self.unseen), rows))

    def class_weight(self, layout: Layout, targets: NDArray[np.integer]) -> dict[str, float] | None:
        """What to train these rows with, if the user gives no class weights."""
        for rule in self.unseen:
            if isinstance(rule, FalseAlarmRule) and not rule.counts(targets).all():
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
        return Forecast(score, tuple((rule, threshold) for rule, (_, threshold) in each.items()), self.guard)

    def outline(self, model: QuantizedNetwork) -> QuantizedNetwork:
        """With some small threshold for each rule, so that an untrained model takes about the right area."""
        return Forecast(0, tuple((rule, 3) for rule in self.unseen), self.guard).applied(model)

    def guarded(self, model: QuantizedNetwork) -> QuantizedNetwork:
        """With the guard's tables, if the rules take any, and without an earlier rule's least lead."""
        decision = model.decision
        kept = (
            Decision() if decision.ceiling is None else Decision(0, decision.normal, None, decision.ceiling)
        )
        return Forecast(0, (), self.guard).applied(model.with_stages(kept))

    def set_for_measuring(self, model: QuantizedNetwork) -> QuantizedNetwork:
        """For a model that is measured and never delivered. If it misses the target, it gets the nearest."""
        with suppress(CheckError):
            return self.set_on(model)
        model = self.guarded(model)
        for rule, rows in self.unseen.items():
            sums = model.decision.contenders(rows.sums(model))
            model = rule.applied(model, rule.forecast(sums, rows.targets, rows, self.risk)[1])
        return model

    def set_on(self, model: QuantizedNetwork, *, risk_share: float = 1) -> QuantizedNetwork:
        """The model with its thresholds, and the reasons in its provenance. May raise `CheckError`."""
        model, reasons = self.guarded(model), {}
        for rule, rows in self.unseen.items():
            assert self.folds is None or rows.fold_sums is not None, "the model has seen these rows"
            risk = self.risk * (1 if rows.is_estimate else risk_share)
            _check_held_out(rule, len(rows), risk)
            model, chosen, curve = rule.choose(model, rows, self.others, risk)
            reasons[rule.name] = {
                "allowed": rule.allowed,
                "confidence": self.point.confidence,
                "rows": len(rows),
                "groups": rows.n_groups,
                "holds_for_groups": None if rows.groups is None else not rows.is_estimate,
                "estimate": rows.is_estimate,
                "folds": len(self.folds.splits) if self.folds else None,
                **asdict(chosen),
                **_ceiling_of(rule, model),
                "curve": [asdict(each) for each in curve],
            }
        # The hash keeps a model that is made from this one from inheriting its guarantee.
        return replace(
            model, provenance={**model.provenance, "operating_point": {"model_hash": model.hash, **reasons}}
        )


def _ceiling_of(rule: Rule, model: QuantizedNetwork) -> dict[str, int]:
    if not isinstance(rule, FalseAlarmRule):
        return {}
    if model.is_monitor:
        return {"ceiling": monitor_ceiling(model), "is_monitor": True}
    return {} if model.decision.ceiling is None else {"ceiling": model.decision.ceiling}


def _parts(rules: list[Rule], rows: Sample, held_out: Indices, seed: int | None) -> dict[Rule, Indices]:
    """Of the held-out rows, those that are each rule's own."""
    parts = [held_out] * len(rules)
    if len(rules) > 1 and len(held_out):
        halves = Splitter(rows.targets[held_out], seed, rows.take(held_out).groups).hold_out(0.5)
        parts = [held_out[half] for half in halves]
    return {rule: part[rule.counts(rows.targets[part])] for rule, part in zip(rules, parts, strict=True)}


def _for_each(rules: list[Rule], rows: Sample) -> dict[Rule, Sample]:
    """An estimate has no risk to keep apart, so its rules share the rows."""
    return {rule: rows.take(rule.counts(rows.targets)) for rule in rules}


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


def _can_guarantee(rule: Rule, rows: Sample, risk: float) -> bool:
    """Whether the rows are independent, or of enough groups. That is decided before any error is seen."""
    return rows.groups is None or 0 < len(rows) == rows.n_groups or rows.least_limit(risk) <= rule.allowed / 2


def _warn_of_estimate(rule: Rule, rows: Sample, risk: float) -> None:
    message = (
        f"{rule} gets an estimate and no guarantee: its {len(rows):,} {rule.rows_name} come from "
        f"{rows.n_groups:,} groups or blocks. "
    )
    if (rows.n_groups or 0) < (needed := _groups_needed(rule, risk)):
        message += f"A guarantee takes {needed:,} or more, set aside from training"
    else:
        message += "Of those, too few can be set aside for a guarantee, or they differ too much in size"
    warnings.warn(message, BncWarning, stacklevel=3)
