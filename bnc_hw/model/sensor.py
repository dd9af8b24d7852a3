"""What a stream model knows of the data that it learned from, and the checks that new data is like it."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bnc_hw.errors import BncWarning, InputError
from bnc_hw.model.columns import NumericColumn
from bnc_hw.model.stamps import Stamps, same_rate
from bnc_hw.shell import command_line

Lengths = NDArray[np.intp]

_LISTED = 8
_FAR_BEYOND = 2  # times the width of a channel's range in training, from its middle
_OTHER_UNIT = 32  # times the peak of all channels, as a sensor that turns moves gravity into a quiet one
# Values between two codes are in a larger unit if they are far below training's peak and its quietest window.
_BELOW_COUNTS = 32  # times, where training had whole counts
_FEW_COUNTS = 4  # rounding loses much of a signal below this, however quiet training was
_BELOW_REALS = 256  # times, where it had real numbers
_BELOW_QUIETEST = 8


@dataclass(frozen=True)
class ChannelRange:
    """Of the training values. `quietest` is the lowest peak magnitude of a window that is not all zeros."""

    low: float
    high: float
    quietest: float
    whole: bool

    @classmethod
    def of(cls, values: NDArray[Any], window: int) -> Self:
        values = values[np.isfinite(values)].astype(np.float64)
        peaks = np.maximum.reduceat(np.abs(values), np.arange(0, max(1, len(values) - window + 1), window))
        quietest = peaks[peaks > 0].min(initial=peaks.max())
        return cls(float(values.min()), float(values.max()), float(quietest), not (values % 1).any())

    @property
    def peak(self) -> float:
        return max(-self.low, self.high)

    def far_from(self, values: NDArray[np.float64]) -> NDArray[np.bool_]:
        return np.abs(values - (self.low + self.high) / 2) > _FAR_BEYOND * (self.high - self.low)

    @property
    def too_small(self) -> float:
        if self.whole:
            return min(self.peak / _BELOW_COUNTS, max(self.quietest / 2, _FEW_COUNTS))
        return min(self.peak / _BELOW_REALS, self.quietest / _BELOW_QUIETEST)


@dataclass(frozen=True)
class Sensor:
    """`ranges` are those of the model's channels. The data had `columns` in all, with any that were left out.

    `stamp_interval` is from step to step, in the unit of the time stamps. `sample_bits` is for WAV files.
    `gravity` is what `gravity_of` found, which tells an accelerometer's unit.
    """

    ranges: tuple[ChannelRange, ...]
    columns: int
    stamp_interval: float | None = None
    sample_bits: int | None = None
    gravity: float | None = None

    def to_json(self) -> dict[str, Any]:
        document = asdict(self) | {"ranges": list(map(asdict, self.ranges))}
        if self.gravity is None:
            del document["gravity"]
        return document

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> Self:
        return cls(**{**document, "ranges": tuple(ChannelRange(**each) for each in document["ranges"])})


def gravity_of(steps: NDArray[Any], window: int) -> float | None:
    """Of three channels, the usual length of a window's mean. Motion averages out of that, and 1 g stays."""
    if steps.shape[1] != 3 or len(steps) < window:
        return None
    means = steps[: len(steps) // window * window].reshape(-1, window, 3).mean(axis=1, dtype=np.float64)
    length = np.median(np.linalg.norm(means, axis=1))
    return float(f"{length:.4g}") if np.isfinite(length) else None


def recording_name(number: int, names: Sequence[str] | None) -> str:
    return f"recording {number + 1:,}" if names is None else names[number]


def warn_of_short_recordings(windows: NDArray[np.intp], window: int, names: Sequence[str] | None) -> None:
    """`windows` counts those of each recording. Where none has any, the caller decides."""
    short = np.flatnonzero(windows == 0).tolist()
    if 0 < len(short) < len(windows):
        more = f" and {len(short) - _LISTED:,} more" if len(short) > _LISTED else ""
        warnings.warn(
            f"{len(short):,} of {len(windows):,} recordings are shorter than a window of {window:,} steps, "
            f"and give none: {', '.join(recording_name(each, names) for each in short[:_LISTED])}{more}",
            BncWarning,
            stacklevel=2,
        )


def check_channel_scale(
    column: NumericColumn,
    sensor: Sensor | None,
    index: int,
    values: NDArray[Any],
    lengths: Lengths,
    names: Sequence[str] | None,
) -> None:
    """Refuse a recording in which the channel at `index` mostly saturates, or is in another unit."""
    trained = sensor.ranges[index] if sensor else None
    values, firsts, step = values.astype(np.float64), np.cumsum(lengths) - lengths, 2.0**-column.fraction_bits
    low, high = column.min_code * step, column.max_code * step
    learned = f" Training had {trained.low:,.6g} to {trained.high:,.6g}." if trained else ""
    keep = f"If it is in that unit, pass {command_line('--keep', column.name)}"

    def most(steps: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return np.asarray(2 * np.add.reduceat(steps, firsts, dtype=np.intp) > lengths)

    def describe(recordings: NDArray[np.bool_]) -> str:
        number = int(recordings.argmax())
        own = values[firsts[number] :][: lengths[number]]
        where = recording_name(number, names)
        return f"channel {column.name!r} runs from {own.min():,.6g} to {own.max():,.6g} in {where}"

    outside = (values < low - step) | (values > high + step)
    if (saturated := most(outside)).any():
        raise InputError(
            f"{describe(saturated)}, and mostly saturates: its format holds {low:,.6g} to {high:,.6g}."
            f"{learned} Convert the data to the unit of training, or train with a wider --format. {keep}"
        )
    small = np.maximum.reduceat(np.abs(values), firsts) < (trained.too_small if trained else 2 * step)
    if small.any() and (lost := small & most(values % step != 0)).any():
        raise InputError(
            f"{describe(lost)}, and rounds away: its format has steps of {step:g}.{learned} "
            f"Convert the data to the unit of training. {keep}"
        )
    # Sound may be any times louder than in training, and its header has told its scale.
    peak = max(each.peak for each in sensor.ranges) if sensor and not sensor.sample_bits else np.inf
    if (huge := most(np.abs(values) > _OTHER_UNIT * peak)).any():
        raise InputError(
            f"{describe(huge)}, mostly over {_OTHER_UNIT} times any value that the model knows.{learned} "
            f"Convert the data to the unit of training, or train on recordings like this one too. {keep}"
        )
    if outside.any():
        message = (
            f"channel {column.name!r} saturates in {outside.sum():,} of {len(values):,} steps, as it will in "
            f"the core: its format holds {low:,.6g} to {high:,.6g}. Train with a wider --format"
        )
        warnings.warn(message, BncWarning, stacklevel=2)
    elif trained and (far := most(trained.far_from(values))).any():
        message = f"{describe(far)}, far from what the model knows.{learned} "
        message += "If the unit is right and this is no fault, train on recordings like this one too"
        warnings.warn(message, BncWarning, stacklevel=2)


def check_rate(
    stamps: Stamps,
    lengths: Lengths,
    names: Sequence[str] | None,
    *,
    rate: float | None,
    interval: float | None,
    owner: str,
) -> None:
    """Refuse a recording whose stamps show another `rate`, or else another `interval`, than `owner` has."""
    for number, found in enumerate([] if stamps.counts_steps else stamps.intervals(lengths).tolist()):
        if np.isnan(found):
            continue
        found_rate = stamps.rate(found, rate)
        if rate is not None and found_rate is not None:
            if same_rate(found_rate, rate):
                continue
            fault = f"{float(f'{found_rate:.3g}'):,.10g} steps a second, and {owner} {rate:,.10g}"
        elif interval is not None and not same_rate(found, interval):
            fault = f"steps {found:.4g} apart, and {owner} steps {interval:.4g} apart"
        else:
            continue
        raise InputError(
            f"the time in {stamps.name!r} of {recording_name(number, names)} shows {fault}. Record or "
            f"resample at one rate. If the stamps are wrong, leave them out with --drop {stamps.name!r}"
        )
