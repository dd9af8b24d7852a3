"""A model's sums on labelled streams, on which any rule and threshold can be tried without the tables."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnc_hw.data import Dataset
from bnc_hw.data.streams.event_streams import EventRows, spliced
from bnc_hw.data.streams.segments import Segments
from bnc_hw.metrics.events import EventEvaluation, Outcome, Truth
from bnc_hw.model import Model, Trace
from bnc_hw.stages.decision.model import Decision, half_leads
from bnc_hw.stages.events.model import Events

MOST_IN_ALARM = 0.05  # of a monitor's normal windows. An alarm that never ends would be just one false event
CURVE_THRESHOLDS = 24


class EventTrials:
    """A threshold is the least lead of a winner, in half units. A window with less is rejected.

    A model that `watches` for anomalies has a ceiling on their cost instead. Its threshold is the least by
    which an alarm's cost is above the present ceiling.
    """

    def __init__(self, model: Model, streams: Segments, rule: Events) -> None:
        self.is_monitor, self._decision, self._rule = model.is_monitor, Decision.of(model), rule
        self.watches = self.is_monitor or self._decision.has_cost_sum
        self._windows = model.without(rule).run(streams.joined())
        self.truth = Truth.of(streams, rule, anomaly=len(model.classes) - 1 if self.watches else None)
        self._results: dict[int, NDArray[np.intp]] = {}

    @property
    def events(self) -> Trace:
        """With the model's own rule and threshold."""
        return self._rule.apply(self._windows)

    def thresholds(self, count: int, most_in_alarm: float = MOST_IN_ALARM) -> list[int]:
        """Up to so many that differ on these streams, from the strictest."""
        shares, sums = np.linspace(0, 1, count - 1), self._decision.contenders(self._windows.sums)
        is_reported = np.isin(sums.argmin(axis=1), self._rule.reported)
        if self.watches:
            excess = self._excess() if self.is_monitor or is_reported.all() else self._excess()[~is_reported]
            tried = np.quantile(excess, 1 - most_in_alarm * shares**2, method="higher") + 1
            return sorted(set(tried.tolist()), reverse=True)
        tried = np.quantile(np.append(half_leads(sums)[is_reported], 0), shares**1.5, method="higher") + 1
        return sorted({0, *tried.tolist()} - {1}, reverse=True)  # every lead is a half or more

    def _excess(self) -> NDArray[np.int64]:
        sums = self._windows.sums.astype(np.int64)
        return sums[:, 0] - sums[:, 1] if self.is_monitor else sums[:, -1] - (self._decision.ceiling or 0)

    def _results_at(self, threshold: int) -> NDArray[np.intp]:
        if self.is_monitor:
            return (self._excess() >= threshold).astype(np.intp)
        return decision_at(self._decision, threshold).results(self._windows.sums)

    def outcome(self, rule: Events, threshold: int) -> Outcome:
        if threshold not in self._results:
            self._results[threshold] = self._results_at(threshold)
        events = rule.apply(self._windows.with_values(self._results[threshold]))
        return self.truth.judge(events.values, events.samples)

    def curve(self, own: Outcome) -> list[tuple[float, float]]:
        """Pairs of a false rate and a share found, rising. A threshold that another beats is left out."""
        outcomes = [own, *(self.outcome(self._rule, each) for each in self.thresholds(CURVE_THRESHOLDS, 1))]
        points: list[tuple[float, float]] = []
        for rate, missed in sorted((each.false_rate, -(each.share_found or 0)) for each in outcomes):
            if -missed > (points[-1][1] if points else 0):
                points.append((rate, -missed))
        return points


def decision_at(decision: Decision, threshold: int) -> Decision:
    """For any model but a monitor, whose ceiling is a prior."""
    if decision.ceiling is not None:
        return replace(decision, ceiling=max(0, decision.ceiling + threshold - 1))
    return replace(decision, min_lead=threshold / 2)


def as_streams(model: Model, rows: Dataset) -> Dataset:
    """For a model of events, labelled clips end to end. All other rows stay as they are."""
    rule = Events.of(model)
    if rule is None or not isinstance(rows, EventRows):
        return rows
    streams = spliced(rows.segments, rule.brief, rule.background)
    return rows if streams is rows.segments else EventRows.of(streams)


def evaluate_events(
    model: Model, streams: Dataset, decisions: Any = None, *, confidence: float
) -> EventEvaluation:
    """`decisions` are a core's events for these streams. Whatever ran it has checked when each came."""
    rule = Events.of(model)
    assert rule is not None
    assert isinstance(streams, EventRows)
    trials = EventTrials(model, streams.segments, rule)
    events = trials.events
    outcome = trials.truth.judge(
        events.values if decisions is None else np.asarray(decisions), events.samples
    )
    return outcome.evaluation(model.classes, trials.curve(outcome), confidence)
