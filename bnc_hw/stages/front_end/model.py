"""The front end of a stream model: time steps in, a row of features for each window out.

This is the golden model of its circuit. `instructions.py` defines the instructions.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bnc_hw.errors import InputError
from bnc_hw.model import Model, limits
from bnc_hw.model.columns import Column, NumericColumn
from bnc_hw.model.layout import Layout
from bnc_hw.model.number_format import check_width
from bnc_hw.model.recordings import Framing, Recordings
from bnc_hw.model.stage import Place, Stage, Trace
from bnc_hw.stages.front_end.describe import describe_features
from bnc_hw.stages.front_end.instructions import (
    FEATURE_NAME,
    KINDS,
    Feature,
    Filter,
    Range,
    Reduction,
    signed_bits,
    statistics_of,
)

_BLOCK_VALUES = 2**20  # of all signals together: a long recording is filtered in blocks that stay in cache


def check_channels(channels: Sequence[Column]) -> None:
    limits.CHANNELS.check(len(channels), "the stream", "Leave some out with --drop")
    for column in channels:
        if not isinstance(column, NumericColumn) or column.nullable:
            raise InputError(
                f"column {column.name!r} has text or missing values, and a channel needs a number at every "
                "step. Fill it, leave it out with --drop, or name it with --recording or --group"
            )
        limits.CHANNEL_BYTES.check(column.bytes, f"channel {column.name!r}", "Choose fewer with --format")


@dataclass(frozen=True, kw_only=True)
class FrontEnd(Stage):
    """A window is cut into `parts` of `part_steps` steps, of which the last may be shorter."""

    channels: tuple[Column, ...]
    framing: Framing
    parts: int = 1
    filters: tuple[Filter, ...]
    reductions: tuple[Reduction, ...]
    features: tuple[Feature, ...]

    key = "front_end"
    place = Place.BEFORE_TABLES
    format_version = 2

    def __post_init__(self) -> None:
        for name in ("channels", "filters", "reductions", "features"):
            object.__setattr__(self, name, tuple(getattr(self, name)))
        check_channels(self.channels)
        window = self.framing.window
        object.__setattr__(self, "parts", check_width("parts", self.parts, least=1, most=window))
        if (self.parts - 1) * self.part_steps >= window:
            raise InputError(f"{self.parts} parts of a window of {window} steps leave the last one empty")
        limits.INSTRUCTIONS.check(len(self.filters) + len(self.reductions) + self.terms, "the front end")
        for signal, step in enumerate(self.filters, start=len(self.channels)):
            if max(step.left, step.right) >= signal:
                raise InputError(f"signal {signal} must be made of earlier ones, not by {step}")
        if not self.reductions or max(each.signal for each in self.reductions) >= len(self.signal_ranges):
            raise InputError("a front end needs one or more reductions, of signals that exist")
        if any(at >= self.parts * len(self.reductions) for each in self.features for at, _ in each.terms):
            raise InputError("a feature reads a statistic that does not exist")
        limits.SIGNAL_BITS.check(self.signal_bits, "the widest signal")

    @classmethod
    def of(cls, model: Model) -> Self:
        """The front end of a model that has one."""
        (front_end,) = (stage for stage in model.stages if isinstance(stage, cls))
        return front_end

    @property
    def part_steps(self) -> int:
        return -(-self.framing.window // self.parts)

    @property
    def terms(self) -> int:
        return sum(len(feature.terms) for feature in self.features)

    @cached_property
    def columns(self) -> tuple[NumericColumn, ...]:
        """The features, as the columns of the table model."""
        numbers = range(len(self.features))
        return tuple(NumericColumn(name=f"{FEATURE_NAME} {number}", signed=True) for number in numbers)

    @cached_property
    def signal_ranges(self) -> tuple[Range, ...]:
        """Bounds on each signal that hold for any input codes."""
        ranges = [(channel.min_code, channel.max_code) for channel in self.channels]
        for step in self.filters:
            ranges.append(step.range(ranges[step.left], ranges[step.right]))
        return tuple(ranges)

    @property
    def signal_bits(self) -> int:
        """The signed width that holds every signal."""
        return max(map(signed_bits, self.signal_ranges))

    @property
    def total_bits(self) -> int:
        """The signed width that holds every reduction's total."""
        ranges = (each.range(self.signal_ranges[each.signal], self.part_steps) for each in self.reductions)
        return max(map(signed_bits, ranges))

    @cached_property
    def history(self) -> tuple[int, ...]:
        """For each signal, the longest delay at which a filter reads it."""
        delays = [0] * len(self.signal_ranges)
        for step in self.filters:
            delays[step.right] = max(delays[step.right], step.delay)
        return tuple(delays)

    @cached_property
    def reach(self) -> int:
        """How many steps before a window can change its features."""
        reaches = [0] * len(self.channels)
        for step in self.filters:
            reaches.append(max(reaches[step.left], reaches[step.right] + step.delay))
        return max(reaches)

    def input_layout(self, output: Layout) -> Layout:
        return Layout(self.channels, output.classes, output.label, self.framing)

    def output_layout(self, source: Layout) -> Layout:
        return Layout(self.columns, source.classes, source.label, made_by=(*source.made_by, self))

    def column_words(self, source: Layout) -> list[str]:
        return describe_features(self)

    def apply(self, trace: Trace) -> Trace:
        recordings = Recordings(trace.values, trace.lengths)
        return trace.take(self.framing.result_samples(recordings.lengths)).with_values(self.rows(recordings))

    def rows(self, recordings: Recordings) -> NDArray[np.int16]:
        """The features of every window, in order: `(windows, features)`."""
        blocks = [self.features_of(self.statistics_of(totals)) for totals in self._all_totals(recordings)]
        return np.concatenate([np.empty((0, len(self.features)), dtype=np.int16), *blocks])

    def features_of(self, statistics: NDArray[np.integer]) -> NDArray[np.int16]:
        return np.column_stack([feature.values(statistics) for feature in self.features]).astype(np.int16)

    def statistics_of(self, totals: NDArray[np.int64]) -> NDArray[np.int16]:
        """`(windows, parts * reductions)`, from what `totals` gives."""
        return statistics_of(totals, self.reductions).reshape(len(totals), self.parts * len(self.reductions))

    def _all_totals(self, recordings: Recordings) -> Iterator[NDArray[np.int64]]:
        for codes in recordings:
            starts = self.framing.starts(len(codes))
            for first in range(0, len(starts), 4096):
                yield self.totals(codes, starts[first : first + 4096])

    def totals(self, codes: NDArray[np.integer], starts: NDArray[np.intp]) -> NDArray[np.int64]:
        """`(windows, parts, reductions)`, for the windows of one recording at these rising steps."""
        totals = np.empty((len(starts), self.parts, len(self.reductions)), dtype=np.int64)
        block_steps = max(_BLOCK_VALUES // len(self.signal_ranges), 2 * self.framing.window)
        done = 0
        while done < len(starts):
            block = slice(done, np.searchsorted(starts, starts[done] + block_steps))
            first = max(0, starts[done] - self.reach)
            # One step more than the windows need, because `reduceat` takes no index past the end.
            signals = self.signals(codes, first, starts[block][-1] + self.framing.window + 1)
            self._reduce(signals, starts[block] - first, totals[block])
            done = block.stop
        return totals

    def signals(self, codes: NDArray[np.integer], first: int, stop: int) -> NDArray[np.int32]:
        """`(signals, steps)`, as if the recording began at `first`. Past its end, every code is 0."""
        signals = np.empty((len(self.signal_ranges), stop - first), dtype=np.int32)
        steps = codes[first:stop]
        signals[: len(self.channels), : len(steps)] = steps.T
        signals[: len(self.channels), len(steps) :] = 0
        for step, output in zip(self.filters, signals[len(self.channels) :], strict=True):
            left, right, delay = signals[step.left], signals[step.right], min(step.delay, len(output))
            if step.operation == "rectify":
                np.abs(left, out=output)
            else:
                operate = np.add if step.operation == "add" else np.subtract
                operate(left[:delay], right[0], out=output[:delay])
                operate(left[delay:], right[: len(output) - delay], out=output[delay:])
        return signals

    def _reduce(self, signals: NDArray[np.int32], starts: NDArray[np.intp], out: NDArray[np.int64]) -> None:
        offsets = np.minimum(np.arange(self.parts + 1) * self.part_steps, self.framing.window)
        edges = np.add.outer(starts, offsets).ravel()
        for kind, (members, read) in self._reductions_by_kind.items():
            values = signals[read]
            if kind in ("sum", "magnitude"):
                # As unsigned, the magnitude of the lowest 32-bit value is right too.
                addends = values if kind == "sum" else np.abs(values, out=values).view(np.uint32)
                totals = np.add.reduceat(addends, edges, axis=1, dtype=np.int64)
            elif kind == "peak":
                totals = np.maximum.reduceat(values, edges, axis=1).clip(0)
            else:
                totals = (-np.minimum.reduceat(values, edges, axis=1).astype(np.int64)).clip(0)
            # The last result of each window spans the way to the next window, and is dropped.
            by_part = totals.reshape(len(members), len(starts), self.parts + 1)[:, :, :-1]
            out[:, :, members] = by_part.transpose(1, 2, 0)

    @cached_property
    def _reductions_by_kind(self) -> dict[str, NDArray[np.intp]]:
        """For each kind in use, the numbers of its reductions and of their signals."""
        found = {
            kind: [(at, each.signal) for at, each in enumerate(self.reductions) if each.kind == kind]
            for kind in KINDS
        }
        return {kind: np.array(pairs).T for kind, pairs in found.items() if pairs}

    def keep_reductions(self, numbers: Sequence[int]) -> Self:
        """Only these reductions and the filters that they need, with no features."""
        reductions, channels = [self.reductions[number] for number in numbers], len(self.channels)
        needed = sorted(set().union(*(self.filters_needed[each.signal] for each in reductions)))
        signals = [*range(channels), *(channels + number for number in needed)]
        new = {signal: number for number, signal in enumerate(signals)}
        filters = [self.filters[number] for number in needed]
        return replace(
            self,
            filters=tuple(replace(step, left=new[step.left], right=new[step.right]) for step in filters),
            reductions=tuple(replace(each, signal=new[each.signal]) for each in reductions),
            features=(),
        )

    @cached_property
    def filters_needed(self) -> tuple[frozenset[int], ...]:
        """For each signal, the filters that make it."""
        needed: list[frozenset[int]] = [frozenset()] * len(self.channels)
        for number, step in enumerate(self.filters):
            needed.append(needed[step.left] | needed[step.right] | {number})
        return tuple(needed)

    def to_json(self) -> dict[str, Any]:
        """The program. The channels and the framing are stored with the layout."""
        return {
            "parts": self.parts,
            "filters": [list(astuple(step)) for step in self.filters],
            "reductions": [list(astuple(reduction)) for reduction in self.reductions],
            "features": [{"terms": list(map(list, f.terms)), "bias": f.bias} for f in self.features],
        }

    @classmethod
    def from_json(cls, document: Mapping[str, Any], source: Layout) -> Self:
        return cls(
            channels=source.columns,
            framing=source.framing,
            parts=document["parts"],
            filters=tuple(Filter(*entry) for entry in document["filters"]),
            reductions=tuple(Reduction(*entry) for entry in document["reductions"]),
            features=tuple(Feature(**entry) for entry in document["features"]),
        )
