"""The false-alarm rule: the least bias towards the normal class that is shown to keep alarms rare enough."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv
from scipy.stats import binom

from bnc_hw.errors import CheckError
from bnc_hw.metrics.monitors import past_fences
from bnc_hw.model import QuantizedNetwork
from bnc_hw.operating_point.evidence import MAX_CURVE_POINTS, Outcome, Sample, priors_of, with_priors
from bnc_hw.operating_point.guard_ceiling import (
    ESTIMATE_MARGIN,
    allowed_alarms,
    guard_ceiling,
    highest_ceiling,
    margin_above,
)
from bnc_hw.stages.decision.model import Decision

# A class with fewer rows counts for less. In a search, luck with one row of it would outweigh a true gain.
FEW_ROWS, FEW_ROWS_TO_RANK = 20, 100


@dataclass(frozen=True)
class FalseAlarmRule:
    """An error is a normal row that gets another class. The gain is the mean recall of the other classes.

    The bias is a cost that is added to the other classes' priors. A whole unit of one-bit sums can double
    the alarms, so the classes take their turns: a bias of `steps` is `steps / (classes - 1)` on average.
    `classes` leaves out a guard's anomaly, whose alarms count against the same allowance.
    """

    normal: int
    allowed: float
    classes: int

    name = "false_alarms"
    rows_name = "normal rows"
    wanted_errors = 15  # rows for this many allowed errors let a threshold use about half of its allowance

    def __str__(self) -> str:
        return f"--max-false-alarms {self.allowed:g}"

    def counts(self, targets: NDArray[np.integer]) -> NDArray[np.bool_]:
        """The rows that can be errors."""
        return np.equal(targets, self.normal)

    def class_weights(self, targets: NDArray[np.integer]) -> NDArray[np.float64]:
        """A factor for each class's rows, so that training aims at this rule and needs little bias.

        The other classes count alike, as in their mean recall. The normal class outweighs them all by the
        trade-off's slope at the allowed share. That lies between about 1 and one over the share, so the
        geometric mean of the two stands in for it.
        """
        rows = np.bincount(targets, minlength=self.classes)
        is_other = np.arange(self.classes) != self.normal
        factors = 1 / (rows + FEW_ROWS)
        factors[self.normal] = self.allowed**-0.5 * (factors @ (rows * is_other)) / rows[self.normal]
        return np.asarray(factors * rows.sum() / (factors @ rows))

    def applied(self, model: QuantizedNetwork, steps: int) -> QuantizedNetwork:
        prior = priors_of(model)
        prior[: self.classes] += self._costs(steps)
        if model.sum_bits is None:
            prior[: self.classes] -= prior[: self.classes].min()
        return with_priors(model, prior).with_stages(replace(Decision.of(model), normal=self.normal))

    def steps(self, threshold: float) -> int:
        """What `applied` takes, for an outcome's threshold."""
        return round(threshold * (self.classes - 1))

    def choose(
        self, model: QuantizedNetwork, unseen: Sample, others: Sample, risk: float
    ) -> tuple[QuantizedNetwork, Outcome, list[Outcome]]:
        """The model with its bias, what that gives, and the trade-off. `others` only give the recall.

        More bias never adds an alarm, so testing from the strictest bias down spends the risk only once.
        """
        exact = replace(model, sum_bits=None)
        of_normal, of_others = unseen.sums(exact), others.sums(exact)
        has_others = np.any((others.targets >= 0) & (others.targets != self.normal))
        largest = None if model.sum_bits is None else (1 << model.sum_bits) - 1
        # Where sums saturate, only whole units are sure never to add an alarm.
        biases = self._biases(exact.max_score, whole=largest is not None)

        def winners(sums: NDArray[np.int64], steps: int) -> NDArray[np.intp]:
            return np.asarray((sums[:, : self.classes] + self._costs(steps)).clip(0, largest).argmin(axis=1))

        is_spent = is_unknown = np.zeros(len(unseen), dtype=bool)
        if model.decision.has_cost_sum:
            costs, seen_costs = of_normal[:, -1], of_others[self.counts(others.targets), -1]
            count = allowed_alarms(costs, unseen, risk, self.allowed)
            ceiling, is_spent = guard_ceiling(
                costs,
                seen_costs,
                highest_ceiling(model),
                allowed_alarms=count,
                is_estimate=unseen.is_estimate,
            )
            model, is_unknown = (
                model.with_stages(replace(Decision.of(model), ceiling=ceiling)),
                costs > ceiling,
            )

        def alarms(steps: int) -> NDArray[np.bool_]:
            return np.not_equal(winners(of_normal, steps), self.normal) | is_unknown

        def limit(steps: int) -> float:
            return unseen.limit(alarms(steps) | is_spent, risk)

        def outcome(steps: int) -> Outcome:
            recall = (
                self._mean_recall(winners(of_others, steps), others.targets, few_rows=0)
                if has_others
                else None
            )
            return Outcome(steps / (self.classes - 1), float(alarms(steps).mean()), limit(steps), recall)

        steps = _first(biases, lambda steps: limit(steps) <= self.allowed)
        if model.is_monitor and unseen.is_estimate and not alarms(steps).any():
            room = highest_ceiling(model) - monitor_ceiling(self.applied(model, steps))
            steps += max(0, min(margin_above(of_normal[:, 0], ESTIMATE_MARGIN), room))
        chosen, model = outcome(steps), self.applied(model, steps)
        if (is_unknown.any() and unseen.limit(is_unknown, risk) > self.allowed) or (
            model.is_monitor and monitor_ceiling(model) > highest_ceiling(model)
        ):
            odd = "" if model.encoding.layout.made_by else past_fences(model, unseen.codes)
            raise CheckError(
                f"no ceiling can be shown to meet {self}: too many held-out normal rows are stuck, or unlike "
                f"all those of training{odd and f' ({odd})'}. If they are faults, remove them. Otherwise "
                "give normal rows of more conditions, or allow more false alarms"
            )
        if chosen.limit > self.allowed or chosen.gain == 0:
            raise CheckError(
                f"no bias can be shown to meet {self} and still finds another class: the model cannot tell "
                "them from the normal one. Allow more false alarms, or give more rows or a larger model, "
                "such as one with more --bins or --structure ferns"
                + ("" if largest is None else ", or more --sum-bits")
            )
        shares = np.linspace(0, min(1, 6 * self.allowed), MAX_CURVE_POINTS // 2)
        shown = {_first(biases, lambda at, most=share: alarms(at).mean() <= most) for share in shares}  # type: ignore[misc]
        return model, chosen, [outcome(each) for each in sorted({steps, *shown})]

    def forecast(
        self, sums: NDArray[np.int64], targets: NDArray[np.integer], unseen: Sample, risk: float
    ) -> tuple[float, int]:
        """From validation rows: the mean recall that `choose` is likely to give, and its likely bias."""
        rows = round(np.log(1 / risk) / unseen.least_limit(risk))
        failing_count = max(1, binom.ppf(risk, rows, self.allowed))
        # The bias stops at that many alarms, where their true share is an order statistic of so many rows.
        shares = betaincinv(failing_count, rows + 1 - failing_count, [0.1, 0.3, 0.5, 0.7, 0.9])
        of_normal, biases = sums[self.counts(targets)], self._biases(int(sums.max()), whole=False)

        def least_bias(share: float) -> int:
            def is_enough(steps: int) -> bool:
                alarms = (of_normal + self._costs(steps)).argmin(axis=1) != self.normal
                return bool(alarms.sum() <= share * len(alarms))

            return _first(biases, is_enough)

        likely = [least_bias(share) for share in shares]
        winners = ((sums + self._costs(steps)).argmin(axis=1) for steps in likely)
        recall = np.mean([self._mean_recall(each, targets, few_rows=FEW_ROWS_TO_RANK) for each in winners])
        return float(recall), likely[len(likely) // 2]

    def _biases(self, max_sum: int, *, whole: bool) -> range:
        """In steps, from where the normal class never wins to where it always does."""
        reach = (max_sum + 1) * (self.classes - 1)
        return range(-reach, reach + 1, self.classes - 1 if whole else 1)

    def _costs(self, steps: int) -> NDArray[np.int64]:
        others = self.classes - 1
        costs = np.insert((steps + np.arange(others)) // others, self.normal, 0)
        return np.asarray(costs - costs.min())

    def _mean_recall(self, winners: NDArray[np.intp], targets: NDArray[np.integer], few_rows: int) -> float:
        is_other = (targets >= 0) & (targets != self.normal)
        rows = np.bincount(targets[is_other], minlength=self.classes)
        found = np.bincount(targets[is_other & (winners == targets)], minlength=self.classes)
        per_row = (rows > 0) / np.maximum(rows + few_rows, 1)
        return float(per_row @ found / (per_row @ rows)) if rows.any() else 0.0


def monitor_ceiling(model: QuantizedNetwork) -> int:
    """A model of normal rows alone has its bias as the ceiling for what its tables add."""
    normal, anomaly = priors_of(model)
    return int(anomaly - normal)


def _first(biases: range, is_enough: Callable[[int], bool]) -> int:
    """The least bias that is enough, or else the strictest."""
    return biases[min(bisect_left(biases, True, key=is_enough), len(biases) - 1)]
