"""Scatter charts as plain geometry, which the template turns into SVG.

Places are percentages of the plot's width and height. So a chart fills any screen, while its text and marks
keep their size.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import itemgetter

from bnc_hw.explore.baselines import family_of
from bnc_hw.explore.pareto import pareto_front
from bnc_hw.explore.report.wording import Record, details

_LABEL_WIDTH = 17  # what a label of the x axis takes of a phone's plot, in percent


@dataclass(frozen=True)
class Tick:
    """A narrow chart has no room for the label of a `minor` tick."""

    place: float
    label: str
    minor: bool


@dataclass(frozen=True)
class Mark:
    x: float
    y: float
    id: str
    classes: str
    details: str


@dataclass(frozen=True)
class Chart:
    """`lines` hold SVG paths by their class. The last of the `marks` is drawn on top."""

    name: str
    x_title: str
    y_title: str
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    lines: dict[str, str]
    marks: list[Mark]


class _Axis:
    """Maps values onto the places from `start` to `end`, with a little room at both ends."""

    def __init__(self, values: Sequence[float], start: float, end: float, *, log: bool) -> None:
        self._log, self._start, self._end = log, start, end
        low, high = self._warp(min(values)), self._warp(max(values))
        room = 0.05 * (high - low) or 0.3
        self._low, self._high = low - room, high + room

    def _warp(self, value: float) -> float:
        return math.log10(value) if self._log else value

    def __call__(self, value: float) -> float:
        share = (self._warp(value) - self._low) / (self._high - self._low)
        return round(self._start + share * (self._end - self._start), 2)

    def ticks(self, label: Callable[[float], str], limit: float = math.inf) -> list[Tick]:
        span = self._high - self._low
        if self._log and span > 0.5:
            steps = (1,) if span > 3 else (1, 2, 5) if span > 0.9 else (1, 1.5, 2, 3, 4, 5, 6, 8)
            decades = range(math.floor(self._low), math.ceil(self._high))
            values = [step * 10.0**decade for decade in decades for step in steps]
        else:  # a short logarithmic axis is nearly linear, and might hold none of the steps above
            low, high = (10**self._low, 10**self._high) if self._log else (self._low, self._high)
            strides = (step * 10.0**decade for decade in itertools.count(-4) for step in (1, 2, 5))
            stride = next(stride for stride in strides if 8 * stride > high - low)
            values = [n * stride for n in range(math.ceil(low / stride), math.ceil(high / stride))]
        ticks, last_major = [], -math.inf
        for value in values:
            if self._low <= self._warp(value) <= self._high and round(value, 6) <= limit:
                minor = abs(self(value) - last_major) < _LABEL_WIDTH
                last_major = last_major if minor else self(value)
                ticks.append(Tick(self(value), label(value), minor))
        return ticks


def _count(value: float) -> str:
    return f"{value / 1e6:g}M" if value >= 1e6 else f"{value / 1e3:g}k" if value >= 1e4 else f"{value:,g}"


def _chart(
    records: Sequence[Record],
    key: str,
    titles: tuple[str, str],
    *,
    percent: Callable[[Record], float],
    log_y: bool,
    lines: dict[str, list[Record]],
    classes: Callable[[Record], str],
) -> Chart:
    costs = {record["id"]: max(record[key], 1) for record in records}
    x = _Axis(list(costs.values()), 0, 100, log=True)
    y = _Axis([percent(record) for record in records], 100, 0, log=log_y)
    places = {record["id"]: (x(costs[record["id"]]), y(percent(record))) for record in records}
    paths = {}
    for name, line in lines.items():
        # In steps, because nothing is known to lie between two points.
        corners = [places[record["id"]] for record in line]
        paths[name] = "".join(
            f"{'H' if n else 'M'}{a}{'V' if n else ' '}{b}" for n, (a, b) in enumerate(corners)
        )
    marks = [
        Mark(*places[record["id"]], record["id"], classes(record), details(record)) for record in records
    ]
    marks.sort(key=lambda mark: ("front" in mark.classes, "pick" in mark.classes))
    y_ticks = y.ticks(lambda value: f"{value:g}%", limit=100)
    return Chart(key, *titles, x.ticks(_count), y_ticks, paths, marks)


def accuracy_chart(points: Sequence[Record], pick: str | None, key: str, x_title: str) -> Chart:
    """Validation accuracy against `key`. The front is that of area, so only there is it also a line."""

    def classes(point: Record) -> str:
        flags = {"front": point["pareto"], "pick": point["id"] == pick, "excluded": point["status"] != "ok"}
        return " ".join([family_of(point), point["arch"], point["source"], *filter(flags.get, flags)])

    front = sorted((point for point in points if point["pareto"]), key=itemgetter("area"))
    return _chart(
        points,
        key,
        (x_title, "validation accuracy"),
        percent=lambda point: 100 * point["validation_accuracy"],
        log_y=False,
        lines={"all": front} if key == "area" else {},
        classes=classes,
    )


def error_chart(records: Sequence[Record], key: str, x_title: str, rows: int) -> Chart:
    """Test error on so many `rows` against `key`, with the front that validation chose for each family."""
    fronts = {
        family: pareto_front(
            (record for record in records if family_of(record) == family),
            itemgetter(key),
            itemgetter("validation_accuracy"),
        )
        for family in dict.fromkeys(map(family_of, records))
    }
    return _chart(
        records,
        key,
        (x_title, "test error"),
        percent=lambda record: 100 * max(1 - record["accuracy"], 0.5 / rows),  # a log scale has no zero
        log_y=True,
        lines=fronts,
        classes=lambda record: family_of(record) + (" front" if record in fronts[family_of(record)] else ""),
    )
