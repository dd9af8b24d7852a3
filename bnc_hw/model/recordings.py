"""Recordings of time steps, and where their windows lie."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bnc_hw.errors import InputError
from bnc_hw.model import stream_limits as limits
from bnc_hw.model.layout import Layout
from bnc_hw.model.number_format import check_width

MAX_HOP = 2**24


@dataclass(frozen=True, eq=False)
class Recordings:
    """Wire codes `(steps, channels)`, one recording after the other, and the length of each."""

    codes: NDArray[np.integer]
    lengths: NDArray[np.intp]

    def __post_init__(self) -> None:
        object.__setattr__(self, "lengths", np.asarray(self.lengths, dtype=np.intp))
        if self.lengths.sum() != len(self.codes) or (self.lengths < 1).any():
            raise InputError(f"recordings of one or more steps each must add up to {len(self.codes)} steps")

    def __len__(self) -> int:
        return len(self.lengths)

    def __iter__(self) -> Iterator[NDArray[np.integer]]:
        for first, length in zip(self.firsts.tolist(), self.lengths.tolist(), strict=True):
            yield self.codes[first : first + length]

    @property
    def firsts(self) -> NDArray[np.intp]:
        """The row of each recording's first step."""
        return np.cumsum(self.lengths) - self.lengths

    @classmethod
    def of(cls, X: Any, layout: Layout, recording: str | None = None) -> Self:
        """Raw values as codes. See `steps_and_lengths` for the shapes."""
        if isinstance(X, cls):
            return X
        steps, lengths = steps_and_lengths(X, recording)
        return cls(layout.codes(steps), lengths)


def steps_and_lengths(X: Any, recording: str | None = None) -> tuple[Any, NDArray[np.intp]]:
    """A table with a row for each step, and the length of each recording in it.

    `X` is `(recordings, channels, steps)`, a list of `(channels, steps)` arrays, or a table of steps.
    A table is one recording, unless it has the column `recording`: a new one starts where that changes.
    """
    if hasattr(X, "columns"):
        return X, run_lengths(X[recording]) if recording in X.columns else np.array([len(X)])
    if not len(X):
        raise InputError("there is no recording: the array is empty")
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


def run_lengths(values: Any) -> NDArray[np.intp]:
    """The lengths of the runs of equal values."""
    values = np.asarray(values)
    return np.diff(np.flatnonzero(values[1:] != values[:-1]) + 1, prepend=0, append=len(values))


@dataclass(frozen=True)
class Framing:
    """Within a recording, windows of `window` steps start at step 0 and then every `hop` steps.

    With `clips`, a recording has one window: its first steps, padded with the code 0 if it is shorter.
    `rate` is the sensor's steps a second, where that is known. It changes no answer.
    """

    window: int
    hop: int
    clips: bool = False
    rate: float | None = None

    def __post_init__(self) -> None:
        if isinstance(self.window, int | np.integer):
            limits.WINDOW.check(self.window, "the window", "Lower the sensor's rate first")
        object.__setattr__(self, "window", check_width("the window", self.window, least=1, most=MAX_HOP))
        object.__setattr__(self, "hop", check_width("the hop", self.hop, least=1, most=MAX_HOP))
        object.__setattr__(self, "clips", bool(self.clips))
        if self.clips and self.hop != self.window:
            raise InputError("a clip has one window, so --hop would do nothing: leave out --hop or --clips")
        least_hop = math.ceil(self.window / limits.OPEN_WINDOWS.most)
        limits.OPEN_WINDOWS.check(self.open_windows, "this hop", f"Give --hop {least_hop} or more")
        if self.rate is not None:
            if not isinstance(self.rate, Real) or not 0 < float(self.rate) < math.inf:
                raise InputError(f"the rate must be a number of steps a second above 0, not {self.rate!r}")
            limits.RATE.check(math.ceil(self.rate), "the rate")
            object.__setattr__(self, "rate", float(self.rate))

    @property
    def open_windows(self) -> int:
        """How many windows one step can lie in."""
        return -(-self.window // self.hop)

    def starts(self, length: int) -> NDArray[np.intp]:
        """The first step of each window of one recording."""
        return np.arange(0, 1 if self.clips else length - self.window + 1, self.hop)

    def spans(self, lengths: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The rows of every window's first and last step, in recordings that follow one another."""
        lengths = np.asarray(lengths)
        counts = np.ones_like(lengths) if self.clips else ((lengths - self.window) // self.hop + 1).clip(0)
        ends = np.repeat(np.cumsum(lengths), counts)
        numbers = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        firsts = ends - np.repeat(lengths, counts) + numbers * self.hop
        return firsts, np.minimum(firsts + self.window, ends) - 1
