"""A stream's time stamps: they are no channel, and they show its rate and dropped steps."""

import warnings
from collections.abc import Collection

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnc_hw.data.suspects import keep_flag, warn
from bnc_hw.errors import BncWarning
from bnc_hw.model.stamps import TIME_NAME, Stamps

_FEW_STEPS = 100  # fewer may all rise by chance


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
        elif len(changes) >= _FEW_STEPS and (changes > 0).all():
            warn(
                f"left out column {name!r}, which rises like a time stamp. "
                f"If it is a channel, pass {keep_flag(name)}"
            )
            rising.append(stamps)
    # The first tells the most: a time in a known unit, before any time, before a count of the rows.
    return sorted(named, key=lambda stamps: (stamps.counts_steps, stamps.unit is None)) + rising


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
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # pandas warns when it has to guess the format
        try:
            return Stamps.of(str(column.name), pd.to_datetime(column.astype(str), utc=True))
        except (ValueError, OverflowError):
            return None


def step_changes(values: NDArray[np.float64], lengths: NDArray[np.intp]) -> NDArray[np.float64]:
    """From each step to the next of its recording."""
    return np.delete(np.diff(values), np.cumsum(lengths)[:-1] - 1)
