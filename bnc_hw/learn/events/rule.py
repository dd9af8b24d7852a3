"""The rule of events and its threshold, from streams that the tables never saw."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bnc_hw.data.streams.segments import Segments
from bnc_hw.errors import CheckError
from bnc_hw.metrics.evaluation import data_hash
from bnc_hw.metrics.event_trials import EventTrials, decision_at
from bnc_hw.metrics.events import ENOUGH_GROUPS, Outcome, hours_of
from bnc_hw.model import Layout, QuantizedNetwork
from bnc_hw.operating_point import OperatingPoint
from bnc_hw.operating_point.evidence import priors_of, with_priors
from bnc_hw.operating_point.false_alarms import monitor_ceiling
from bnc_hw.operating_point.guard_ceiling import highest_ceiling
from bnc_hw.stages.decision.model import Decision
from bnc_hw.stages.events.model import Events

SHAPE_THRESHOLDS, THRESHOLDS = 10, 100  # that are tried for each shape of the rule, and for the chosen one
MAX_STEPS_OF_A_COUNT = 12
LASTING_WINDOWS = 4  # a state may have to win, or to be gone, for as long as so many windows are


@dataclass(frozen=True, eq=False)
class Forecast:
    """A search ranks models by their accuracy on windows, and sizes them with some rule."""

    score: float
    guarantee: "EventGuarantee"

    def applied(self, model: QuantizedNetwork) -> QuantizedNetwork:
        return self.guarantee.outline(model)


@dataclass(frozen=True, eq=False)
class EventGuarantee:
    """It stands in for a `Guarantee`. `kinds` is a rule of which only the classes' kinds count.

    The threshold is set on `unseen`. A limit holds only if nothing else was chosen on those streams, so with
    one, the rule's counts are chosen on `others`: some of the streams that the tables learn from.
    A `guard` gives a model a last class for anomalies.
    """

    point: OperatingPoint
    kinds: Events
    unseen: Segments
    others: Segments
    guard: Callable[[QuantizedNetwork], QuantizedNetwork] | None = None
    folds: None = None

    @classmethod
    def of(cls, point: OperatingPoint, kinds: Events, unseen: Segments, learned: Segments) -> Self:
        if not point.false_events_per_hour:
            return cls(point, kinds, unseen, unseen)
        # Every so many stretches of them, with about as many steps as `unseen` has.
        stretches = learned.recordings.firsts // (100 * learned.framing.window)
        period = max(1, len(learned.recordings.codes) // len(unseen.recordings.codes))
        return cls(point, kinds, unseen, learned.cut(np.flatnonzero(stretches % period == 0)))

    @property
    def data_hash(self) -> str:
        return data_hash(self.unseen.recordings.codes, self.unseen.targets)

    def class_weight(self, layout: Layout, targets: NDArray[np.integer]) -> None:
        return None

    def rows_to_forecast(self, targets: NDArray[np.integer]) -> int:
        return 0

    def forecast(self, sums: NDArray[np.int64], targets: NDArray[np.integer]) -> Forecast:
        """Background that is taken for other background is no error."""
        winners, background = sums.argmin(axis=1), self.kinds.background
        is_right = (winners == targets) | np.isin(winners, background) & np.isin(targets, background)
        return Forecast(float(is_right.mean()), self)

    def outline(self, model: QuantizedNetwork) -> QuantizedNetwork:
        """With a rule that takes about as much area as the chosen one will."""
        (model, kinds), longest = self._guarded(model), self.unseen.framing.open_windows + 1
        return _with_threshold(model, replace(kinds, wins=longest, hold_off=longest), 3)

    def _guarded(self, model: QuantizedNetwork) -> tuple[QuantizedNetwork, Events]:
        model = replace(model.without(self.kinds), sum_bits=None)  # saturation would cut leads short
        if self.guard is None:
            return model, self.kinds
        model = self.guard(model)
        return model, replace(self.kinds, lasting=tuple({*self.kinds.lasting, len(model.classes) - 1}))

    def set_for_measuring(self, model: QuantizedNetwork) -> QuantizedNetwork:
        return self.set_on(model)

    def set_on(self, model: QuantizedNetwork, *, risk_share: float = 1) -> QuantizedNetwork:
        """The model with its rule, and the reasons in its provenance. May raise `CheckError`."""
        (model, kinds), allowed = self._guarded(model), self.point.false_events_per_hour
        trials, risk = EventTrials(model, self.unseen, kinds), (1 - self.point.confidence) * risk_share
        overlap = self.unseen.framing.open_windows
        if trials.is_monitor:  # it has no fault to choose by
            rule = replace(kinds, wins=-(-overlap // 2), release=LASTING_WINDOWS * overlap)
        else:
            others = trials if self.others is self.unseen else EventTrials(model, self.others, kinds)
            rule = best_counts(others, kinds, overlap)

        thresholds = trials.thresholds(THRESHOLDS)
        if trials.watches:
            ceiling = monitor_ceiling(model) if trials.is_monitor else model.decision.ceiling
            thresholds = [min(each, highest_ceiling(model) - (ceiling or 0) + 1) for each in thresholds]
        tried: Iterable[Any] = ((each, trials.outcome(rule, each)) for each in thresholds)
        if allowed:  # testing from the strictest threshold down spends the risk only once
            tried = takewhile(lambda each: each[1].false_rate_limits(risk)[1] <= allowed, tried)
        outcomes = dict(tried)
        found = {
            each: _worth(outcome, is_limited=bool(allowed), of_states=not kinds.brief)
            for each, outcome in outcomes.items()
        }
        if not found or (max(found.values())[0] <= 0 and not trials.is_monitor):
            limit = (
                f" and can be shown to keep to {allowed:g} false ones an hour"
                if allowed
                else " more than it makes up"
            )
            raise CheckError(
                f"in {hours_of(self.unseen):.3g} held-out hours, no threshold finds events{limit}. "
                f"Give more recordings or a larger model{', or allow more' if allowed else ''}"
            )
        threshold = min(found) if trials.watches else _middle_of_best(found)
        model = _with_threshold(model, rule, threshold)
        reasons = {
            "model_hash": model.hash,
            "hours": hours_of(self.unseen),
            "events_found": outcomes[threshold].share_found,
            "false_events_per_hour": outcomes[threshold].false_rate,
        }
        if allowed:
            limit = outcomes[threshold].false_rate_limits(risk)[1]
            reasons |= {"allowed": allowed, "confidence": self.point.confidence, "limit": limit}
            groups = len(np.unique(self.unseen.groups))
            if self.unseen.group_values is not None and groups < ENOUGH_GROUPS:
                reasons["few_groups"] = groups
        return replace(model, provenance={**model.provenance, "events": reasons})


def _worth(outcome: Outcome, *, is_limited: bool, of_states: bool) -> tuple[float, ...]:
    """Within a limit, the events found come first. A strict threshold can make a state come late."""
    found = int(outcome.is_found.sum()) if is_limited else outcome.gain
    return found, -outcome.false_events, -(outcome.delay or 0) * of_states


def best_counts(trials: EventTrials, kinds: Events, overlap: int) -> Events:
    """One count at a time. `overlap` is how many windows hold one step.

    A brief class's `wins` and `hold_off` together last no longer than a window, so that the same word can
    come again after one.
    """
    thresholds = trials.thresholds(SHAPE_THRESHOLDS)

    def gain(rule: Events) -> int:
        """At its three best thresholds, as one alone may be luck."""
        return sum(sorted(trials.outcome(rule, each).gain for each in thresholds)[-3:])

    def best(rules: list[Events]) -> Events:
        """Of those within an event of the best, the least is close to failing, and the most is slow."""
        gains = {rule: gain(rule) for rule in rules}
        good = [rule for rule in rules if gains[rule] >= max(gains.values()) - 3]
        return good[len(good) // 3]

    longest = LASTING_WINDOWS * overlap
    counts = _some(1, overlap if kinds.brief else longest)
    rule = best(
        [
            replace(kinds, wins=wins, hold_off=(overlap - wins) * bool(kinds.brief), release=wins)
            for wins in counts
        ]
    )
    if kinds.brief:  # of equals, the longest is the safest from a second event
        rule = max((replace(rule, hold_off=count) for count in _some(0, overlap - rule.wins)[::-1]), key=gain)
    if kinds.lasting and kinds.background:
        return best([replace(rule, release=count) for count in _some(rule.wins, longest)])
    return replace(rule, release=1)


def _some(least: int, most: int) -> list[int]:
    """Whole numbers that lie closer together at the low end."""
    return (
        np.unique(np.rint(least + (most - least) * np.linspace(0, 1, MAX_STEPS_OF_A_COUNT) ** 1.3))
        .astype(int)
        .tolist()
    )


def _middle_of_best(scores: dict[int, Any]) -> int:
    """Of several that tie, the middle one is the farthest from failing."""
    most = max(scores.values())
    best = [key for key, score in scores.items() if score == most]
    return best[(len(best) - 1) // 2]


def _with_threshold(model: QuantizedNetwork, rule: Events, threshold: int) -> QuantizedNetwork:
    """`EventTrials` says what a threshold is."""
    if not model.is_monitor:
        return model.with_stages(decision_at(Decision.of(model), threshold), rule)
    priors = priors_of(model) + np.array([0, threshold - 1])
    return with_priors(model, priors - priors.min()).with_stages(Decision(normal=0), rule)
