"""Recordings of time steps, and the framing, which says which samples give a result."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from bnc_hw.errors import InputError
from bnc_hw.model import limits
from bnc_hw.model.number_format import check_width
from bnc_hw.model.sensor import Sensor, check_rate
from bnc_hw.model.stamps import TIME_NAME, Stamps

MAX_HOP = 2**24
DEFAULT_CLOCK_MHZ = 12.0  # that of most small iCE40 boards


@dataclass(frozen=True, eq=False)
class Recordings:
    """Wire codes `(steps, channels)`, one recording after the other, and the length of each."""

    codes: NDArray[np.integer]
    lengths: NDArray[np.intp]

    def __post_init__(self) -> None:
        object.__setattr__(self, "lengths", np.asarray(self.lengths, dtype=np.intp))
        if self.lengths.sum() != len(self.codes) or (self.lengths < 1).any():
            raise InputError(f"recordings of one or more steps each must add up to {len(self.codes)} steps")

    @classmethod
    def ending_at(cls, codes: NDArray[np.integer], lasts: NDArray[np.bool_]) -> Self:
        """Samples as a core gets them, each with its TLAST. The last recording may be left open."""
        stops = np.union1d(np.flatnonzero(lasts) + 1, [0, len(codes)])
        return cls(codes, np.diff(stops))

    def __len__(self) -> int:
        return len(self.lengths)

    def __iter__(self) -> Iterator[NDArray[np.integer]]:
        for first, length in zip(self.firsts.tolist(), self.lengths.tolist(), strict=True):
            yield self.codes[first : first + length]

    @property
    def firsts(self) -> NDArray[np.intp]:
        """The row of each recording's first step."""
        return np.cumsum(self.lengths) - self.lengths


def steps_and_lengths(X: Any, marks: Iterable[str] = ()) -> tuple[Any, NDArray[np.intp]]:
    """A table with a row for each step, and the length of each recording in it.

    `X` is `(recordings, channels, steps)`, a list of `(channels, steps)` arrays, a table of steps, or a
    list of DataFrames of steps. A table is one recording, but a new one starts where one of `marks` changes.
    """
    if hasattr(X, "columns"):
        return X, run_lengths(len(X), [X[name] for name in marks if name in X.columns])
    if not len(X):
        raise InputError("there is no recording: the array is empty")
    if hasattr(X[0], "columns"):
        return _joined_frames(X), np.concatenate([steps_and_lengths(frame, marks)[1] for frame in X])
    if np.ndim(X[0]) < 2:
        steps = np.asarray(X)
        return steps.reshape(len(steps), -1), np.array([len(steps)])
    arrays = [np.asarray(array) for array in X]
    for index, array in enumerate(arrays):
        if array.ndim != 2 or len(array) != len(arrays[0]):
            raise InputError(
                f"recording {index} has the shape {array.shape}, not ({len(arrays[0])} channels, steps)"
            )
    return np.concatenate(arrays, axis=1).T, np.array([array.shape[1] for array in arrays])


def _joined_frames(frames: Sequence[Any]) -> Any:
    """One DataFrame, made without importing pandas."""
    names = list(frames[0].columns)
    for index, frame in enumerate(frames):
        if set(getattr(frame, "columns", ())) != set(names):
            raise InputError(f"recording {index} must be a DataFrame with the first one's columns, {names}")
    return type(frames[0])({name: np.concatenate([frame[name] for frame in frames]) for name in names})


def describe_steps(count: int) -> str:
    return "1 step" if count == 1 else f"{count:,} steps"


def run_lengths(steps: int, marks: Iterable[Any]) -> NDArray[np.intp]:
    """The lengths of the runs in which none of `marks` changes. Each has a value for each step."""
    changes = np.zeros(max(steps - 1, 0), dtype=bool)
    for mark in map(np.asarray, marks):
        changes |= mark[1:] != mark[:-1]
    return np.diff(np.flatnonzero(changes) + 1, prepend=0, append=steps)


@dataclass(frozen=True)
class Framing:
    """Within a recording, windows of `window` steps start at step 0 and then every `hop` steps.

    With `clips`, a recording has one window: its first steps, padded with the code 0 if it is shorter.

    The rest changes no window. `rate` is the sensor's steps a second, which the core must keep up with at
    `clock_mhz`. The data's columns `recording` and `group` tell recordings apart, and `time` stamps steps.
    `sensor` describes the training data, where the model's file does.
    With a `background`, labels mark events, but for those that it lists.
    """

    window: int
    hop: int
    clips: bool = False
    rate: float | None = None
    clock_mhz: float = DEFAULT_CLOCK_MHZ
    recording: str | None = None
    group: str | None = None
    time: str | None = None
    sensor: Sensor | None = field(default=None, compare=False)
    background: tuple[Any, ...] | None = None

    is_stream: ClassVar[bool] = True
    sample_name: ClassVar[str] = "step"  # what messages call one sample on the wire
    result_name: ClassVar[str] = "window"  # and what has one label and one result
    format_version: ClassVar[int] = 2  # the first that can store it
    column_limit: ClassVar[limits.Limit] = limits.COLUMNS

    def __post_init__(self) -> None:
        if isinstance(self.window, int | np.integer):
            limits.WINDOW.check(self.window, "the window", "Lower the sensor's rate first")
        object.__setattr__(self, "window", check_width("the window", self.window, least=1, most=MAX_HOP))
        object.__setattr__(self, "hop", check_width("the hop", self.hop, least=1, most=MAX_HOP))
        object.__setattr__(self, "clips", bool(self.clips))
        if self.clips and self.hop != self.window:
            raise InputError("a clip has one window, so --hop would do nothing: leave out --hop or --clips")
        if self.background is not None:
            object.__setattr__(self, "background", tuple(self.background))
            if self.clips:
                raise InputError("--events finds clips by itself, and splices them: leave out --clips")
        least_hop = math.ceil(self.window / limits.OPEN_WINDOWS.most)
        limits.OPEN_WINDOWS.check(self.open_windows, "this hop", f"Give --hop {least_hop} or more")
        object.__setattr__(self, "clock_mhz", _positive("the clock", self.clock_mhz, "MHz"))
        if self.rate is not None:
            object.__setattr__(self, "rate", rate := _positive("the rate", self.rate, "steps a second"))
            limits.RATE.check(math.ceil(rate), "the rate")

    @property
    def frame(self) -> tuple[int, int] | None:
        """The height and the width of what tables can slide over."""
        return 1, self.window

    @property
    def marks(self) -> list[str]:
        """The columns in which a change starts a new recording."""
        return [name for name in (self.recording, self.group) if name is not None]

    @property
    def cycles_a_step(self) -> int | None:
        """The clock cycles between two steps of the sensor, if its rate is known."""
        return None if self.rate is None else int(self.clock_mhz * 1e6 / self.rate)

    @property
    def open_windows(self) -> int:
        """How many windows one step can lie in."""
        return -(-self.window // self.hop)

    def check_stamps(self, stamps: Stamps, lengths: NDArray[np.intp], names: Sequence[str] | None) -> None:
        """Refuse new recordings whose time stamps show another rate."""
        same_column = self.sensor and stamps.name.casefold() == (self.time or "").casefold()
        interval = self.sensor.stamp_interval if self.sensor and same_column else None
        check_rate(stamps, lengths, names, rate=self.rate, interval=interval, owner="the model is for")

    def to_json(self) -> dict[str, Any]:
        stream = asdict(self)
        del stream["sensor"], stream["background"]
        if self.background is not None:
            stream["background"] = list(self.background)
        return {"stream": stream} | ({"sensor": self.sensor.to_json()} if self.sensor else {})

    @property
    def hashed(self) -> list[Any]:
        """What it adds to the layout's hash."""
        return [[self.window, self.hop, self.clips]]

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> "Framing":
        if "stream" not in document:
            return ROWS
        sensor = Sensor.from_json(document["sensor"]) if "sensor" in document else None
        return cls(**document["stream"], sensor=sensor)

    def starts(self, length: int) -> NDArray[np.intp]:
        """The first step of each window of one recording."""
        return np.arange(0, 1 if self.clips else length - self.window + 1, self.hop)

    def counts(self, lengths: NDArray[np.intp]) -> NDArray[np.intp]:
        """The number of windows in recordings of these lengths."""
        return np.ones_like(lengths) if self.clips else ((lengths - self.window) // self.hop + 1).clip(0)

    def spans(self, lengths: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The rows of every window's first and last step, in recordings that follow one another."""
        lengths = np.asarray(lengths)
        counts = self.counts(lengths)
        ends = np.repeat(np.cumsum(lengths), counts)
        numbers = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        firsts = ends - np.repeat(lengths, counts) + numbers * self.hop
        return firsts, np.minimum(firsts + self.window, ends) - 1

    def window_rows(self, recordings: Recordings) -> NDArray[np.integer]:
        """A row for each window, with the codes of its steps one after the other."""
        firsts, lasts = self.spans(recordings.lengths)
        steps = firsts[:, np.newaxis] + np.arange(self.window)
        is_given = steps <= lasts[:, np.newaxis]
        return (recordings.codes[steps * is_given] * is_given[..., np.newaxis]).reshape(len(steps), -1)

    def result_samples(self, lengths: NDArray[np.intp]) -> NDArray[np.intp]:
        """The sample that brings each window's result. A clip's comes with TLAST, however long it is."""
        return np.cumsum(lengths) - 1 if self.clips else self.spans(lengths)[1]

    def lasts(self, lengths: NDArray[np.intp]) -> NDArray[np.bool_]:
        """The TLAST that each sample needs."""
        lasts = np.zeros(lengths.sum(), dtype=bool)
        lasts[lengths.cumsum() - 1] = True
        return lasts

    def padding(self, lengths: NDArray[np.intp]) -> NDArray[np.intp]:
        """The steps that each recording is padded with."""
        return (self.window - lengths).clip(0) if self.clips else np.zeros_like(lengths)

    def require_result(self, lengths: NDArray[np.intp], action: str) -> None:
        """Refuse samples that give no result. `action` is what was to be done, such as "simulate"."""
        if not len(lengths):
            raise InputError(f"there are no rows to {action}")
        if not self.counts(lengths).any():
            raise InputError(
                f"there is no window to {action}: one takes {self.window:,} steps, and the longest "
                f"recording has {lengths.max():,}"
            )

    def read(self, layout: Any, X: Any) -> Recordings:
        """Raw values as the wire codes of a `Layout`. `steps_and_lengths` lists the shapes of `X`."""
        steps, lengths = steps_and_lengths(X, self.marks)
        for name in set(map(str, getattr(steps, "columns", ()))) - set(layout.names):
            is_time = name == self.time or TIME_NAME.fullmatch(name)
            if is_time and (stamps := Stamps.of(name, steps[name])):
                self.check_stamps(stamps, lengths, None)
        recordings: Recordings = layout.checked_recordings(steps, lengths, None)
        return recordings

    def result_labels(self, X: Any, y: Any) -> Any:
        """The label of each window of `X`. With `Recordings`, `y` is that already."""
        if isinstance(X, Recordings):
            return y
        return self.window_values(y, steps_and_lengths(X, self.marks)[1], "label")

    def left_out_columns(self, names: list[str], width: int) -> bool:
        """Whether training may have had an array this wide, and kept only the columns with these names."""
        return self.sensor is not None and self.sensor.columns == width

    def shows_order(self, resemble_neighbours: Callable[[], bool]) -> bool:
        """Whether results that have no groups count as in order of time. Related windows have groups."""
        return False

    def window_values(self, values: Any, lengths: NDArray[np.intp], what: str) -> NDArray[Any]:
        """The value of each window's last step. `values` has one for each step, recording or window."""
        values = np.asarray(values)
        if values.shape == (lengths.sum(),):
            return values[self.spans(lengths)[1]]
        if values.shape == (len(lengths),):
            return np.repeat(values, self.counts(lengths))
        if values.shape == (self.counts(lengths).sum(),):
            return values
        raise InputError(
            f"give a {what} for each of the {len(lengths):,} recordings, or for each of their "
            f"{lengths.sum():,} steps, not the shape {values.shape}"
        )


def _positive(name: str, value: Any, unit: str) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be a number of {unit} above 0, not {value!r}")
    return float(value)


@dataclass(frozen=True)
class RowFraming(Framing):
    """The framing of a table: each sample is a window of its own, and so has a label and a result."""

    window: int = 1
    hop: int = 1

    is_stream = False
    sample_name = "sample"
    result_name = "row"
    format_version = 1

    @property
    def frame(self) -> tuple[int, int] | None:
        return None

    @property
    def hashed(self) -> list[Any]:
        return []

    def to_json(self) -> dict[str, Any]:
        return {}

    def lasts(self, lengths: NDArray[np.intp]) -> NDArray[np.bool_]:
        return np.zeros(lengths.sum(), dtype=bool)

    def read(self, layout: Any, X: Any) -> Recordings:
        """All the rows are one packet."""
        codes = layout.codes(X)
        return Recordings.ending_at(codes, np.zeros(len(codes), dtype=bool))

    def result_labels(self, X: Any, y: Any) -> Any:
        return y

    def left_out_columns(self, names: list[str], width: int) -> bool:
        return width > len(names) and names != [f"x{place}" for place in range(len(names))]

    def shows_order(self, resemble_neighbours: Callable[[], bool]) -> bool:
        return resemble_neighbours()


ROWS = RowFraming()
