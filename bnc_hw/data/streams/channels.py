"""Which columns of a stream are channels, and the format of each."""

import math
import re
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnc_hw.data.files.sheets import Audio
from bnc_hw.data.formats import format_text
from bnc_hw.data.names import is_recording_name
from bnc_hw.data.streams.time_stamps import step_changes
from bnc_hw.data.suspects import keep_flag, warn
from bnc_hw.model import NumericColumn, limits
from bnc_hw.model.columns import MAX_FRACTION_BITS
from bnc_hw.model.recordings import run_lengths

Lengths = NDArray[np.intp]

_COUNTER_NAME = re.compile(r"(.*[ _.-])?(index|idx|counter|seq(uence)?|packet|frame)([ _.-].*)?", re.I)
_AXIS_NAME = re.compile(
    r"(?P<before>(.*[ _.-])?(a|g|m|(acc|grav|gyr|mag).*)?)[xyz](?P<after>[ _.(\[-].*)?", re.IGNORECASE
)
_AMBIENT_NAME = re.compile(r"t([ _(\[].*)?|.*(temp|batt|humid|baro|rssi).*", re.IGNORECASE)

_SHORTEST_RUN = 8  # steps, of one recording's number
_STILL = 0.25  # the spread within a recording, over that between recordings
_TURN = 0.03  # of gravity, which is a tilt of two degrees
_CHANCE = 1e-4  # that levels which have nothing to do with the class follow it as closely
_CLOSE = 0.05  # the variance of the levels within a class, over that of all
_HEADROOM_BITS = 2  # a real channel may reach at least four times its peak in training
_FINE_CODES = 32  # at least, from the median of a real channel's values to a typical one


def recording_numbers(steps: pd.DataFrame, labels: NDArray[Any], keep: Collection[str]) -> list[str]:
    """The columns that number the recordings, those that are named so first."""
    label_runs = run_lengths(len(steps), [labels])
    named, unnamed = [], []
    for name in steps.columns:
        column = steps[name]
        if name in keep or column.hasnans:
            continue
        runs = run_lengths(len(steps), [column])
        if len(runs) < 2 or np.median(runs) < _SHORTEST_RUN:
            continue
        values = column.iloc[np.cumsum(runs) - 1]
        if is_recording_name(name):
            named.append(name)
        elif (
            values.dtype.kind in "iuf"
            and values.is_unique
            and np.ptp(values) == len(values) - 1
            and not (values % 1).any()
            and len(runs) > len(pd.unique(labels))
            and np.isin(np.cumsum(label_runs), np.cumsum(runs)).all()
        ):
            unnamed.append(name)
    return named + unnamed if len(named + unnamed) < steps.shape[1] else []


def without_false_channels(
    steps: pd.DataFrame, labels: NDArray[Any], lengths: Lengths, keep: Collection[str]
) -> pd.DataFrame:
    """Leave out counters, and channels that only tell recordings apart."""
    numeric = [name for name in steps if steps[name].dtype.kind in "iuf"]
    # An oscilloscope writes infinity where the signal is out of range. It saturates, and shows no level.
    finite = steps[numeric].replace([np.inf, -np.inf], np.nan)
    reasons = {name: "counts the steps" for name in finite if _is_counter(finite[name], lengths)}
    for name in _telltales(finite.drop(columns=list(reasons)), labels, lengths):
        reasons[name] = "hardly moves within a recording, and tells the recordings apart"
    left_out = [name for name in reasons if name not in keep] if len(reasons) < steps.shape[1] else []
    for name in left_out:
        leave_out(name, reasons[name])
    return steps.drop(columns=left_out)


def leave_out(name: str, reason: str) -> None:
    warn(f"left out column {name!r}, which {reason}. If it is a channel, pass {keep_flag(name)}")


def _is_counter(column: pd.Series, lengths: Lengths) -> bool:
    changes = step_changes(column.to_numpy(np.float64), lengths)
    if _COUNTER_NAME.fullmatch(str(column.name)):  # that of packets stands still within one
        return bool(2 * np.sum(changes == 1) > np.count_nonzero(changes))
    return len(changes) >= _SHORTEST_RUN and bool(np.mean(changes == 1) >= 0.9)


def _telltales(steps: pd.DataFrame, labels: NDArray[Any], lengths: Lengths) -> list[str]:
    """Channels with a level for each recording, where nothing shows that the level belongs to the class."""
    if len(lengths) < 2:  # one file may hold a recording of each class, one after the other
        lengths = run_lengths(len(steps), [labels])
    if len(lengths) < 2:
        return []
    recording = np.repeat(np.arange(len(lengths)), lengths)
    by_recording = steps.groupby(recording)
    within, between = by_recording.std().quantile(0.9, interpolation="higher"), by_recording.mean().std()
    still = [name for name in steps if within[name] < _STILL * between[name]]
    if len(still) in (0, steps.shape[1]):  # where no channel moves, the levels are what was measured
        return []
    levels = steps.groupby([recording, pd.factorize(labels)[0]]).mean()
    axes = {*filter(_AXIS_NAME.fullmatch, still), *_turning_axes(levels)}
    return [name for name in still if name not in axes and not _follows_class(levels[name])]


def _turning_axes(levels: pd.DataFrame) -> Iterator[str]:
    """Gravity moves between neighbouring channels and keeps its size, whatever their names."""
    for count in (2, 3):
        for first in range(levels.shape[1] - count + 1):
            vector = levels.iloc[:, first : first + count]
            sizes, changes = np.linalg.norm(vector, axis=1), vector.max() - vector.min()
            turning = changes.index[changes > max(_TURN * sizes.mean(), 2 * np.ptp(sizes))]
            if len(turning) > 1:
                yield from turning


def _follows_class(levels: pd.Series) -> bool:
    """Whether the recordings of each class agree on a level. The index is `(recording, class)`."""
    from scipy.special import fdtrc

    by_class = levels.groupby(level=1)
    classes, repeats = by_class.ngroups, len(levels) - by_class.ngroups
    # A temperature drifts, so a few recordings that were made one after the other agree on it anyway.
    least = 4 if _AMBIENT_NAME.fullmatch(str(levels.name)) else 2
    if classes < 2 or by_class.size().median() < least:
        return False
    means = by_class.transform("mean")
    within = ((levels - means) ** 2).sum() / repeats
    between = ((means - levels.mean()) ** 2).sum() / (classes - 1)
    return bool(within < _CLOSE * levels.var() or fdtrc(classes - 1, repeats, between / within) < _CHANCE)


def default_formats(steps: pd.DataFrame, audio: Audio | None) -> dict[str, str]:
    """Signed formats with room for what the sensor may do later. A column that none suits is left out."""
    numeric = [name for name in steps if steps[name].dtype.kind in "iuf" and not steps[name].hasnans]
    distinct = {name: pd.unique(steps[name]).astype(np.float64) for name in numeric}
    finite = {name: values[np.isfinite(values)] for name, values in distinct.items()}
    sensors = {name: _sensor_of(name) for name, values in finite.items() if len(values)}
    formats = {}
    for name, sensor in sensors.items():
        # When a sensor turns, each of its axes may read what another did.
        axes = np.concatenate([finite[other] for other in sensors if sensors[other] == sensor])
        if text := _format(finite[name], axes.min(), axes.max(), audio):
            formats[name] = text
    return formats


def _sensor_of(name: str) -> object:
    """The same for ax, ay and az."""
    axis = _AXIS_NAME.fullmatch(name)
    return axis.group("before", "after") if axis else name


def _format(values: NDArray[np.float64], low: float, high: float, audio: Audio | None) -> str | None:
    whole = not (values % 1).any() and low % 1 == high % 1 == 0
    spread = np.median(np.abs(values - np.median(values)))
    widest = limits.CHANNEL_BYTES.most

    def signed(size: int, fraction_bits: int = 0) -> str:
        return format_text(NumericColumn(name="", bytes=size, signed=True, fraction_bits=fraction_bits))

    def holds(size: int) -> bool:
        return bool(-(2 ** (8 * size - 1)) <= low and high < 2 ** (8 * size - 1))

    if audio and holds(size := math.ceil(audio.bits / 8)) and (whole or spread >= _FINE_CODES):
        return signed(min(size, widest), 8 * min(0, widest - size))
    if whole and not audio:
        # Counts that reach both ends of a byte are an 8-bit sensor's. Others may be a wider one's at rest.
        sizes = range(1 if low <= -127 and high == 127 else 2, widest + 1)
        return next((signed(size) for size in sizes if holds(size)), None)
    for size in range(2, widest + 1):
        fraction_bits = 8 * size - 1 - _HEADROOM_BITS - math.frexp(max(-low, high))[1]
        if abs(fraction_bits) <= MAX_FRACTION_BITS and not 0 < spread * 2.0**fraction_bits < _FINE_CODES:
            return signed(size, fraction_bits)
    return None
