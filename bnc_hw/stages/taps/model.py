"""The golden model of the taps."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from bnc_hw.errors import InputError
from bnc_hw.model import Column, Layout, NumericColumn, Place, Stage, Trace
from bnc_hw.model.encoding import int_tuple
from bnc_hw.model.limits import CHANNEL_BYTES, CHANNELS
from bnc_hw.model.recordings import Framing
from bnc_hw.stages.taps import limits

_PIECE_PIXELS = 2**16  # the rows of a piece stay in the cache
_MAX_SHIFT = 31
_MAX_THRESHOLD = 2**40


class Tap(NamedTuple):
    """So many lines above and pixels before the newest pixel, which is the patch's bottom right one."""

    dy: int
    dx: int
    channel: int


class TapTest(NamedTuple):
    """`a - b >= threshold`, or `a >= threshold` with no `b`."""

    a: Tap
    b: Tap | None
    threshold: int

    @property
    def taps(self) -> tuple[Tap, ...]:
        return (self.a,) if self.b is None else (self.a, self.b)


class PlaceTest(NamedTuple):
    """Whether the newest pixel's row (`axis` 0) or column (1), counted from 0, is at least `threshold`."""

    axis: int
    threshold: int


def as_test(entry: Sequence[Any]) -> TapTest | PlaceTest:
    """From the nested lists that JSON has, or from a test with NumPy's integers."""
    if len(entry) == len(PlaceTest._fields):
        return PlaceTest(*int_tuple(entry))
    a, b, threshold = entry
    return TapTest(Tap(*int_tuple(a)), None if b is None else Tap(*int_tuple(b)), *int_tuple([threshold]))


@dataclass(frozen=True, kw_only=True)
class Taps(Stage):
    """Gives a row of test results, 0 or 1, for each position at which the whole patch lies in the frame.

    A frame is an image, or a stream's window, which is one line of steps. Overlapping windows share rows.
    With `lines`, each step is a line of the frame instead, as in a spectrogram.

    Attributes:
        columns, framing: Those of the wire, or of the stage before. An image's columns are its pixels in
            raster order, and the channels of each pixel together.
        image: The height and the width, or None for a stream.
        patch: The height and the width.
        mix, shifts: The taps' channel `k` is `(mix[k] @ pixel) >> shifts[k]`, which may be negative.
        bounds: If given, each of those channels saturates at a lowest and a highest value. Narrow values
            make much smaller tests.
    """

    columns: tuple[Column, ...] = field(repr=False, hash=False)
    framing: Framing
    image: tuple[int, int] | None
    patch: tuple[int, int]
    mix: tuple[tuple[int, ...], ...]
    shifts: tuple[int, ...]
    tests: tuple[TapTest | PlaceTest, ...]
    bounds: tuple[tuple[int, ...], ...] = ()
    lines: bool = False

    key = "taps"
    place = Place.BEFORE_TABLES
    order = 100  # nothing comes between its rows and the tables

    def __post_init__(self) -> None:
        plain = {
            "columns": tuple(self.columns),
            "image": None if self.image is None else int_tuple(self.image),
            "patch": int_tuple(self.patch),
            "mix": tuple(map(int_tuple, self.mix)),
            "shifts": int_tuple(self.shifts),
            "tests": tuple(map(as_test, self.tests)),
            "bounds": tuple(map(int_tuple, self.bounds)),
            "lines": bool(self.lines),
        }
        for name, value in plain.items():
            object.__setattr__(self, name, value)
        self._check_pixels()
        limits.check_patch(self.patch, self.frame)
        self._check_channels()
        self._check_tests()

    def _check_pixels(self) -> None:
        if self.framing.is_stream == (self.image is not None):
            raise InputError("taps slide over an image of a given size, or else along a stream's windows")
        if self.lines and (self.image or not any(self.mix[:1]) or len(self.columns) % len(self.mix[0])):
            raise InputError("only a stream's steps can be lines, of pixels with a code for each weight")
        if self.image is None:
            CHANNELS.check(len(self.columns), "the stream")
        elif self.framing.frame not in (None, self.image):
            raise InputError(f"taps for a frame of {self.image} cannot read images of {self.framing}")
        else:
            height, width = self.image
            if min(self.image) < 1 or len(self.columns) % (height * width):
                raise InputError(f"{len(self.columns):,} columns are not an image of {height}x{width}")
            limits.check_image(height, width, len(self.columns) // (height * width))
        pixel = self.pixel
        for index, column in enumerate(self.columns):
            if not isinstance(column, NumericColumn) or column.nullable:
                raise InputError(f"taps read numbers that are never missing, unlike column {column.name!r}")
            if _format(column) != _format(first := pixel[index % len(pixel)]):
                raise InputError(
                    f"all pixels need one format, and {column.name!r} differs from {first.name!r}"
                )
        for column in pixel:
            CHANNEL_BYTES.check(column.bytes, f"channel {column.name!r}")

    def _check_channels(self) -> None:
        if not self.mix or len(self.shifts) != len(self.mix) or {*map(len, self.mix)} != {len(self.pixel)}:
            raise InputError(f"each channel of the taps needs a shift and {len(self.pixel)} weights")
        limits.MIXED_CHANNELS.check(len(self.mix), "the mix")
        if np.abs(self.mix).max() > limits.MIX_WEIGHT or not all(0 <= s <= _MAX_SHIFT for s in self.shifts):
            raise InputError(
                f"the taps' weights must be within {limits.MIX_WEIGHT} of 0, and their shifts from 0 to "
                f"{_MAX_SHIFT}, not {self.mix} and {self.shifts}"
            )

        if len(self.ranges) != len(self.mix) or not all(
            least <= low <= high <= most
            for (low, high), (least, most) in zip(self.ranges, self.unbounded_ranges, strict=True)
        ):
            raise InputError(
                f"the taps' bounds must lie within {self.unbounded_ranges}, unlike {self.bounds}"
            )

    def _check_tests(self) -> None:
        limits.TESTS.check(len(self.tests), "the model", "Use fewer tables")
        sizes = (*self.patch, len(self.mix))
        for test in self.tests:
            if abs(test.threshold) > _MAX_THRESHOLD:
                raise InputError(f"the threshold of {test} is beyond any value")
            if isinstance(test, TapTest):
                if not all(0 <= at < size for tap in test.taps for at, size in zip(tap, sizes, strict=True)):
                    raise InputError(f"{test} reads outside the patch, or a channel that does not exist")
            elif test.axis not in (0, 1):
                raise InputError(f"the axis of {test} must be 0 or 1")
            elif self.framing.open_windows > 1 and not (self.lines and test.axis == 1):
                raise InputError(
                    "overlapping windows share their tests, so none can ask for the place in a window: "
                    f"learn without such tests, or give --hop {self.framing.window}"
                )

    @property
    def frame(self) -> tuple[int, int]:
        if self.lines:
            return self.framing.window, self.pixels
        return self.image or (1, self.framing.window)

    @property
    def time_axis(self) -> int:
        """Of a stream's frame: that along which its steps lie."""
        return 0 if self.lines else 1

    @property
    def span(self) -> int:
        """The steps of a stream that the patch covers."""
        return self.patch[self.time_axis]

    @property
    def across(self) -> int:
        """The positions that one step of a stream adds."""
        return self.frame[1] - self.patch[1] + 1 if self.lines else 1

    @property
    def counted_places(self) -> dict[int, PlaceTest]:
        """The tests of the place by their numbers, less those along a line. A step's place is a column."""
        tests = {at: test for at, test in enumerate(self.tests) if isinstance(test, PlaceTest)}
        if not self.lines:
            return tests
        return {at: test._replace(axis=1) for at, test in tests.items() if test.axis == self.time_axis}

    @property
    def pixels(self) -> int:
        """In a sample. A stream's step is one, unless it is a line."""
        if self.lines:
            return len(self.columns) // len(self.mix[0])
        return self.image[0] * self.image[1] if self.image else 1

    @property
    def pixel(self) -> tuple[Column, ...]:
        """The columns of the first pixel, or of a step."""
        return self.columns[: len(self.columns) // self.pixels]

    @property
    def pixel_bytes(self) -> int:
        return sum(column.bytes for column in self.pixel)

    @property
    def positions(self) -> int:
        """In a frame."""
        return (self.frame[0] - self.patch[0] + 1) * (self.frame[1] - self.patch[1] + 1)

    @property
    def hop(self) -> int:
        """The rows from one frame's first position to the next one's."""
        return self.positions if self.image or self.framing.clips else self.framing.hop * self.across

    @property
    def ranges(self) -> Sequence[tuple[int, ...]]:
        """The lowest and the highest value of each of the taps' channels, for any codes."""
        return self.bounds or self.unbounded_ranges

    @cached_property
    def unbounded_ranges(self) -> list[tuple[int, int]]:
        codes = np.array([(column.min_code, column.max_code) for column in self.pixel])
        terms = np.array(self.mix)[:, :, np.newaxis] * codes
        lows, highs = (ends.sum(axis=1) >> self.shifts for ends in (terms.min(axis=2), terms.max(axis=2)))
        return list(zip(lows.tolist(), highs.tolist(), strict=True))

    def input_layout(self, output: Layout) -> Layout:
        return Layout(self.columns, output.classes, output.label, self.framing)

    def output_layout(self, source: Layout) -> Layout:
        columns = tuple(NumericColumn(name=f"test {index}") for index in range(len(self.tests)))
        return Layout(columns, source.classes, source.label)

    def column_words(self, source: Layout) -> list[str]:
        """A tap is its channel, and how far it lies from the newest pixel or step."""
        has_lines = bool(self.image or self.lines)

        def of_tap(tap: Tap) -> str:
            return f"channel {tap.channel} at " + (
                f"({-tap.dy}, {-tap.dx})" if has_lines else f"step {-tap.dx}"
            )

        def compared(test: TapTest | PlaceTest) -> str:
            if isinstance(test, TapTest):
                return " less ".join(map(of_tap, test.taps))
            return ("line", "pixel" if has_lines else "step")[test.axis]

        return [f"{compared(test)} >= {test.threshold}" for test in self.tests]

    def place_words(self, place: int, values: Mapping[int, int]) -> str:
        firsts = divmod(place, self.frame[1] - self.patch[1] + 1)
        lines, columns = (
            f"{first} to {first + size - 1}" for first, size in zip(firsts, self.patch, strict=True)
        )
        if self.image:
            return f"lines {lines} and pixels {columns}"
        if self.lines:
            return f"frames {lines} and bands {columns}"
        tests = [test for at in values if isinstance(test := self.tests[at], TapTest)]
        read = {tap.channel for test in tests for tap in test.taps}
        names = [each.name for at, each in enumerate(self.pixel) if any(self.mix[k][at] for k in read)]
        if len(names) == 1 and _is_ring(tests) and not any(values.values()):
            return f"steps {columns}, where {names[0]} stands still"
        return f"steps {columns}" + (f" of {', '.join(names)}" if names else "")

    def to_json(self) -> dict[str, Any]:
        keys = ("image", "lines", "patch", "mix", "shifts", "bounds", "tests")
        return {key: getattr(self, key) for key in keys}

    @classmethod
    def from_json(cls, document: Mapping[str, Any], source: Layout) -> Self:
        return cls(columns=source.columns, framing=source.framing, **document)

    def apply(self, trace: Trace) -> Trace:
        if self.image:
            return self._of_images(trace, slice(None))
        if self.framing.clips:
            return self._of_clips(trace, *self.framing.spans(trace.lengths), trace.lengths.cumsum() - 1)
        return self._of_steps(trace, _places(trace.lengths), 0, len(trace))

    def pieces(self, trace: Trace) -> Iterator[Trace]:
        firsts, lasts = self.framing.spans(trace.lengths)
        count = max(1, _PIECE_PIXELS // max(self.frame[0] * self.frame[1], self.framing.hop * self.pixels))
        runs = [slice(start, start + count) for start in range(0, len(firsts), count)]
        if not runs:
            yield self.apply(trace)
        elif self.image:
            yield from (self._of_images(trace, run) for run in runs)
        elif self.framing.clips:
            ends = trace.lengths.cumsum() - 1
            yield from (self._of_clips(trace, firsts[run], lasts[run], ends[run]) for run in runs)
        else:
            places = _places(trace.lengths)
            yield from (self._of_steps(trace, places, firsts[run][0], lasts[run][-1] + 1) for run in runs)

    def _of_images(self, trace: Trace, samples: slice) -> Trace:
        images = trace.values[samples].reshape(-1, *self.frame, len(self.pixel))
        return _brought_by(trace, trace.samples[samples].repeat(self.positions), self._rows(images))

    def _of_clips(
        self, trace: Trace, firsts: NDArray[np.intp], lasts: NDArray[np.intp], ends: NDArray[np.intp]
    ) -> Trace:
        steps = firsts[:, np.newaxis] + np.arange(self.framing.window)
        is_given = steps <= lasts[:, np.newaxis]
        clips = trace.values[steps * is_given] * is_given[..., np.newaxis]
        frames = clips.reshape(-1, *self.frame, len(self.pixel))
        return _brought_by(trace, trace.samples[ends].repeat(self.positions), self._rows(frames))

    def _of_steps(self, trace: Trace, places: NDArray[np.intp], first: int, stop: int) -> Trace:
        """The steps are one long frame, less the positions at which the patch spans two recordings."""
        newest = slice(first + self.span - 1, stop)
        shape = (stop - first, self.pixels) if self.lines else (1, stop - first)
        frame = trace.values[first:stop].reshape(1, *shape, len(self.pixel))
        rows = self._rows(frame, places[newest] % self.framing.hop)
        is_whole = (places[newest] >= self.span - 1).repeat(self.across)
        samples = trace.samples[newest].repeat(self.across)
        return _brought_by(trace, samples[is_whole], rows.T[:, is_whole].T)

    def _rows(self, frames: NDArray[np.integer], steps: NDArray[np.intp] | None = None) -> NDArray[np.uint8]:
        """`(positions, tests)` for `frames[frame, y, x, channel]`. `steps` are the newest steps' places."""
        top, left = self.patch[0] - 1, self.patch[1] - 1
        height, width = max(0, frames.shape[1] - top), max(0, frames.shape[2] - left)
        places = [np.arange(height) + top, np.arange(width) + left]
        if steps is not None:
            places[self.time_axis] = steps
        places[0] = places[0][:, np.newaxis]
        planes = self.channels(frames)

        def read(tap: Tap) -> NDArray[np.integer]:
            return planes[tap.channel][:, top - tap.dy :, left - tap.dx :][:, :height, :width]

        results = np.empty((len(self.tests), len(frames), height, width), dtype=bool)
        for result, test in zip(results, self.tests, strict=True):
            if isinstance(test, PlaceTest):
                compared = places[test.axis]
            else:
                compared = read(test.a) if test.b is None else read(test.a) - read(test.b)
            np.greater_equal(compared, test.threshold, out=result)
        return results.reshape(len(self.tests), -1).view(np.uint8).T

    def channels(self, frames: NDArray[np.integer]) -> list[NDArray[np.integer]]:
        """Each of the taps' channels, in the narrowest type that holds any difference."""
        dtype = np.min_scalar_type(-2 * int(np.abs(self.ranges).max()) - 1)
        codes = np.moveaxis(frames, -1, 0).astype(np.int64, order="C")
        planes = []
        for weights, shift, (low, high) in zip(self.mix, self.shifts, self.ranges, strict=True):
            terms = (weight * each for weight, each in zip(weights, codes, strict=True) if weight)
            planes.append((sum(terms, np.zeros_like(codes[0])) >> shift).clip(low, high).astype(dtype))
        return planes


def _is_ring(tests: Sequence[TapTest]) -> bool:
    """Whether each asks if a tap is above the next, and the last if it is above the first."""
    ring = [test.a for test in tests]
    return list(tests) == [TapTest(a, ring[at - 1], 1) for at, a in enumerate(ring)]


def _format(column: Any) -> tuple[int, bool, int]:
    return column.bytes, column.signed, column.fraction_bits


def _places(lengths: NDArray[np.intp]) -> NDArray[np.intp]:
    """Each step's number in its recording."""
    return np.arange(lengths.sum()) - np.repeat(lengths.cumsum() - lengths, lengths)


def _brought_by(trace: Trace, samples: NDArray[np.intp], rows: NDArray[np.uint8]) -> Trace:
    return replace(trace, values=rows, samples=samples, sums=np.empty((len(rows), 0)))
