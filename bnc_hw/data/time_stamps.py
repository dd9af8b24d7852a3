"""A stream's time stamps: they are no channel, and they show dropped steps."""

import re
import warnings
from collections.abc import Collection

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnc_hw.data.suspects import warn

_TIME_NAME = re.compile(
    r"(.*[ _.-])?(time([ _.-]?stamp)?|date(time)?|seconds(_elapsed)?|millis|micros|ticks?)([ _.(\[-].*)?"
    r"|(t|ts)([ _(\[]+[mµun]?s(ec)?[)\]]?)?|[mµu]s|secs?|step|sample|index|n",
    re.IGNORECASE,
)
_FEW_STEPS = 100  # fewer may all rise by chance
_LATE = 1.5  # times the usual interval


def time_columns(steps: pd.DataFrame, lengths: NDArray[np.intp], keep: Collection[str]) -> list[str]:
    """Columns that are named like a time and hardly ever fall, and then those that always rise."""
    named, rising = [], []
    for name in steps.columns:
        times = None if name in keep else _as_times(steps[name])
        if times is None or not len(intervals := _intervals(times, lengths)):
            continue
        # Steps that change nothing do not count: a channel that is mostly still also hardly ever falls.
        if _TIME_NAME.fullmatch(name) and np.sum(intervals < 0) < 0.05 * np.count_nonzero(intervals):
            if "time" not in name.casefold() and np.mean(intervals > 0) < 0.5:
                warn(f"left out column {name!r} as a time stamp. If it is a channel, pass --keep")
            named.append(name)
        elif len(intervals) >= _FEW_STEPS and (intervals > 0).all():
            warn(f"left out column {name!r}, which rises like a time stamp. If it is a channel, pass --keep")
            rising.append(name)
    # Of a time and a count of the rows, only the time can show a dropped step.
    return sorted(named, key=lambda name: name.casefold() in ("step", "sample", "index", "n")) + rising


def warn_of_dropped_steps(stamps: pd.Series, lengths: NDArray[np.intp]) -> None:
    times = _as_times(stamps)
    if times is None or not len(intervals := _intervals(times, lengths)):
        return
    rows = np.delete(np.arange(2, len(times) + 1), np.cumsum(lengths)[:-1] - 1)  # of each interval's end
    if (back := intervals < 0).any():
        warn(
            f"the time in {stamps.name!r} goes back in {back.sum():,} places, first at step {rows[back][0]:,}"
            ". If a new recording starts there, name the recordings' column with --recording"
        )
    # Stamps that are coarser than the steps repeat, and then only a skipped tick shows a loss.
    usual = np.median(intervals[intervals > 0]) if (intervals > 0).any() else np.inf
    if (late := intervals > _LATE * usual).any():
        dropped = np.rint(intervals[late] / usual - 1).sum() / np.mean(intervals != 0)
        warn(
            f"the time in {stamps.name!r} shows about {dropped:,.0f} dropped steps in {late.sum():,} places, "
            f"first before step {rows[late][0]:,}. Windows close over them, as they will in the core"
        )


def _as_times(column: pd.Series) -> NDArray[np.float64] | None:
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # pandas warns when it has to guess the format
        try:
            times = pd.to_datetime(column.astype(str), utc=True)
        except (ValueError, OverflowError):
            return None
    return np.asarray((times - times.min()).dt.total_seconds())


def _intervals(times: NDArray[np.float64], lengths: NDArray[np.intp]) -> NDArray[np.float64]:
    """From each step to the next of its recording."""
    return np.delete(np.diff(times), np.cumsum(lengths)[:-1] - 1)
