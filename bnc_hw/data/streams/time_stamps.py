"""A stream's time stamps: they are no channel, and they show its rate and dropped steps."""

import warnings
from collections.abc import Collection
from contextlib import suppress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnc_hw.data.suspects import keep_flag, warn
from bnc_hw.errors import BncWarning
from bnc_hw.model.stamps import TIME_NAME, Stamps

_FEW_STEPS = 100  # fewer may all rise by chance
_FEW_BURSTS = 32
_EVEN = 4  # the longest burst of steps with one stamp, over their mean


def time_stamps(steps: pd.DataFrame, lengths: NDArray[np.intp], keep: Collection[str]) -> list[Stamps]:
    """Columns that are named like a time and hardly ever fall, and then those that always rise."""
    named, rising = [], []
    for name in steps.columns:
        stamps = None if name in keep else as_stamps(steps[name])
        if stamps is None or not len(changes := step_changes(stamps.times, lengths)):
            continue
        # Steps that change nothing do not count: a channel that is mostly still also hardly ever falls.
        if TIME_NAME.fullmatch(name) and np.sum(changes < 0) < 0.05 * np.count_nonzero(changes):
            if "time" not in name.casefold() and np.mean(changes > 0) < 0.5:
                warn(f"left out column {name!r} as a time stamp. If it is a channel, pass {keep_flag(name)}")
            named.append(stamps)
        elif _always_rises(changes):
            warn(
                f"left out column {name!r}, which rises like a time stamp. "
                f"If it is a channel, pass {keep_flag(name)}"
            )
            rising.append(stamps)
    # The first tells the most: a time in a known unit, before any time, before a count of the rows.
    named.sort(key=lambda stamps: stamps.unit is None)
    return sorted(named + rising, key=lambda stamps: stamps.counts_steps)


def _always_rises(changes: NDArray[np.float64]) -> bool:
    """At every step, or from each burst of steps to the next, but never after a long rest."""
    rises = np.flatnonzero(changes > 0)
    if len(changes) < _FEW_STEPS or len(rises) < _FEW_BURSTS or not (changes >= 0).all():
        return False
    if len(rises) < len(changes) and (changes[rises] == 1).all():  # a slow channel climbs count by count
        return False
    return bool(np.diff(rises, prepend=-1, append=len(changes)).max() <= _EVEN * len(changes) / len(rises))


def file_stamps(steps: pd.DataFrame) -> list[Stamps]:
    """Those of one recording, for a caller that needs its time and chooses no channels."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", BncWarning)
        return time_stamps(steps, np.array([len(steps)]), ())


def warn_of_gaps(stamps: Stamps, lengths: NDArray[np.intp]) -> None:
    back = np.setdiff1d(np.flatnonzero(np.diff(stamps.times) < 0) + 1, np.cumsum(lengths))
    if len(back):
        warn(
            f"the time in {stamps.name!r} goes back in {len(back):,} places, first at step {back[0] + 1:,}"
            ". If a new recording starts there, name the recordings' column with --recording"
        )
    dropped = stamps.dropped_steps(lengths)
    if len(places := np.flatnonzero(dropped)):
        warn(
            f"the time in {stamps.name!r} shows about {dropped.sum():,.0f} dropped steps in {len(places):,} "
            f"places, first before step {places[0] + 1:,}. Windows close over them, as they will in the core"
        )


def as_stamps(column: pd.Series) -> Stamps | None:
    if pd.api.types.is_numeric_dtype(column):
        return Stamps.of(str(column.name), column.to_numpy(dtype=np.float64, na_value=np.nan))
    dates = as_dates(column)
    return None if dates is None else Stamps.of(str(column.name), dates)


def as_dates(column: pd.Series) -> pd.Series | None:
    # Some loggers write [10:15:00.020] or 10:15:00:020, and Python leaves out a fraction that is zero.
    text = column.astype(str).str.strip("[]").str.replace(r"(:\d\d:\d\d):", r"\1.", regex=True)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # pandas warns when it has to guess the format
        for form in None, "ISO8601":
            with suppress(ValueError, OverflowError):
                return pd.to_datetime(text, utc=True, format=form)
    return None


def step_changes(values: NDArray[np.float64], lengths: NDArray[np.intp]) -> NDArray[np.float64]:
    """From each step to the next of its recording."""
    return np.delete(np.diff(values), np.cumsum(lengths)[:-1] - 1)
