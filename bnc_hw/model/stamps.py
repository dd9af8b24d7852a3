"""Time stamps: the step rate that they show, and the steps that were dropped."""

import re
import warnings
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

TIME_NAME = re.compile(
    r"(.*[ _.-])?(time([ _.-]?stamp)?|date(time)?|seconds(_elapsed)?|millis|micros|ticks?)([ _.(\[-].*)?"
    r"|(t|ts)([ _(\[]+[mµun]?s(ec)?[)\]]?)?|[mµu]s|secs?|step|sample|index|n",
    re.IGNORECASE,
)
_COUNT_NAME = re.compile(r"step|sample|index|n", re.IGNORECASE)
_UNITS = {  # in seconds
    1.0: r"s|secs?|seconds?",
    1e-3: r"ms(ec)?|millis(econds?)?",
    1e-6: r"[µμu]s(ec)?|micros(econds?)?",
    1e-9: r"ns(ec)?|nanos(econds?)?",
}
_UNIX_TIMES = (1e9, 2.5e9)  # the years 2001 to 2049
_RATE_TOLERANCE = 1.15  # a sensor's own oscillator may be a tenth off
_FEW_STEPS = 8
_LONGEST_PACKET = 64  # steps
_PAUSE = 2.5  # times the usual interval


def same_rate(one: float, other: float) -> bool:
    return max(one, other) <= _RATE_TOLERANCE * min(one, other)


@dataclass(frozen=True, eq=False)
class Stamps:
    """A time for each step. `unit` is in seconds, where the column's name or its values tell it."""

    name: str
    times: NDArray[np.float64]
    unit: float | None

    @classmethod
    def of(cls, name: str, column: Any) -> Self | None:
        """None unless the column holds numbers or dates."""
        values = np.asarray(column)
        if values.dtype.kind in "iuf":
            times = values.astype(np.float64)
            return cls(name, times, _unit(name, times[0]))
        with suppress(ValueError, TypeError), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # NumPy warns that it turns a time zone into UTC
            dates = values if values.dtype.kind == "m" else np.asarray(column, dtype="datetime64[ns]")
            return cls(name, (dates - dates[0]) / np.timedelta64(1, "s"), 1.0)
        return None

    @property
    def counts_steps(self) -> bool:
        """Whether it numbers the steps, which tells nothing of their rate."""
        return bool(_COUNT_NAME.fullmatch(self.name))

    def intervals(self, lengths: NDArray[np.intp]) -> NDArray[np.float64]:
        """Each recording's time from step to step, or NaN where it has too few stamps to tell."""
        return np.array([_interval(times) for times in np.split(self.times, np.cumsum(lengths)[:-1])])

    def rate(self, interval: float, expected: float | None) -> float | None:
        """Steps a second. Stamps without a unit are read in the one that comes nearest to `expected`."""
        if self.unit is not None:
            return 1 / (interval * self.unit)
        if expected is None or "tick" in self.name.casefold() or not TIME_NAME.fullmatch(self.name):
            return None
        rates = [1 / (interval * unit) for unit in _UNITS]
        return None if interval == 1 else min(rates, key=lambda rate: abs(np.log(rate / expected)))

    def dropped_steps(self, lengths: NDArray[np.intp]) -> NDArray[np.float64]:
        """How many are missing before each step."""
        dropped, firsts = np.zeros(len(self.times)), np.cumsum(lengths) - lengths
        for first, times in zip(firsts, np.split(self.times, firsts[1:]), strict=True):
            ends, steps, durations = _spans(times)
            if len(ends):
                excess = durations / np.median(durations / steps) - steps
                # No loss makes a stamp early, so the earliest shows how far off the others may be.
                lost = excess > 0.5 * steps - 1.5 * excess.min() + 1e-6
                dropped[first + ends[lost]] = np.rint(excess[lost])
        return dropped


def _unit(name: str, first: float) -> float | None:
    words = re.findall(r"[^\W\d_]+", name.casefold())
    named = [unit for unit, word in _UNITS.items() if any(re.fullmatch(word, each) for each in words)]
    since_1970 = [unit for unit in _UNITS if _UNIX_TIMES[0] < first * unit < _UNIX_TIMES[1]]
    # A count of microseconds since power-up passes through the range of Unix time in seconds.
    return next(iter(named + [unit for unit in since_1970 if unit < 1 or first % 1]), None)


def _spans(times: NDArray[np.float64]) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.float64]]:
    """From each tick of the clock to the next: the step at its end, its steps, and its duration.

    Steps that come in a packet, or share a coarse stamp, make one span.
    """
    lag = max(1, min(_LONGEST_PACKET, len(times) // 2))
    rough = np.median(times[lag:] - times[:-lag]) / lag if len(times) > 1 else 0
    ticks = np.flatnonzero(np.diff(times) > max(rough / 2, 0)) + 1
    durations = np.diff(times[ticks])
    onward = durations > 0
    return ticks[1:][onward], np.diff(ticks)[onward], durations[onward]


def _interval(times: NDArray[np.float64]) -> float:
    _, steps, durations = _spans(times)
    if steps.sum() < _FEW_STEPS:
        return np.nan
    usual = np.median(durations / steps)
    running = durations < _PAUSE * usual * steps.max()
    mean = durations[running].sum() / steps[running].sum()
    # The median ignores a few dropped steps, and the mean evens out stamps that are rounded or late.
    return float(usual if abs(mean / usual - 1) < 0.02 else mean)
