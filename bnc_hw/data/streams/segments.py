"""Labelled recordings as training takes them, and their splits.

A split cuts steps, not windows, so no step is on both sides, in a window or in a filter's history.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnc_hw.data.dataset import Dataset
from bnc_hw.data.splitting.seen import OTHER_TEST_ROWS, SeenRuns
from bnc_hw.data.splitting.splitter import Splitter
from bnc_hw.data.streams.windows import related_windows
from bnc_hw.errors import InputError
from bnc_hw.model import Layout
from bnc_hw.model.recordings import Framing, Recordings
from bnc_hw.wording import counted

MIN_RECORDINGS = 4  # of every class, to hold out whole recordings
_EXCERPT_WINDOWS = 16
_STRETCH_WINDOWS = 8  # at least, as the windows across two stretches are lost
_MAX_STRETCHES = 40
_MOST_COPIED = 0.1  # of a recording that still counts as new

Indices = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Segments:
    """The parts of recordings that have one label each. Training takes the `whole` ones, each as a recording.

    `places` is where each starts on one time line, which skips a step between two recordings.
    `groups` numbers what a split must keep together: the user's `group_values`, or else the recordings.
    With `ordered`, a split holds out what comes last.
    `source_seen` is the record of the streams that they were cut from. All but `recorded_share` of the steps
    are pauses that splicing added.
    """

    layout: Layout
    recordings: Recordings
    places: Indices
    targets: NDArray[np.integer]
    groups: NDArray[np.integer]
    group_values: pd.Series | None = None
    ordered: bool = False
    source_seen: SeenRuns | None = None
    recorded_share: float = 1

    def __len__(self) -> int:
        return len(self.recordings)

    @property
    def framing(self) -> Framing:
        return self.layout.framing

    @property
    def window_counts(self) -> Indices:
        return self.framing.counts(self.recordings.lengths)

    @property
    def window_count(self) -> int:
        return int(self.window_counts.sum())

    @property
    def window_targets(self) -> NDArray[np.integer]:
        return np.repeat(self.targets, self.window_counts)

    def extent(self) -> str:
        """In words, for the user to hold against what was recorded."""
        steps, channels = self.recordings.codes.shape
        recordings = counted(len(self.joined()), "recording")
        text = f"{counted(steps, 'step')} of {counted(channels, 'channel')}, in {recordings}"
        return text if self.group_values is None else f"{text} of {counted(len(self.group_values), 'group')}"

    def whole(self) -> Self:
        """The segments that hold a window, without the steps after a clip's window."""
        usable = self._usable()
        lengths = self.recordings.lengths[usable]
        return self.cut(usable, 0, np.minimum(lengths, self.framing.window) if self.framing.clips else None)

    def joined(self) -> Recordings:
        """The recordings that the segments make, where one follows the other."""
        return Recordings(self.recordings.codes, self._joined_lengths())

    def windows(self) -> Dataset:
        """As rows to judge a model on: every window that the core answers for, across two labels too."""
        recordings = self.joined()
        last_steps = self.framing.spans(recordings.lengths)[1]
        segments = np.searchsorted(self.recordings.firsts, last_steps, side="right") - 1
        groups = related_windows(self.framing, recordings.lengths)
        if self.group_values is not None:
            groups = self.group_values.iloc[self.groups[segments]].reset_index(drop=True)
        return Dataset(
            recordings, self.layout.labels(self.targets[segments]), self.layout.label, groups=groups
        )

    def seen(self) -> SeenRuns:
        """What a model of these segments remembers of them."""
        return self.source_seen or SeenRuns.of(self.joined(), self._telling_steps())

    def without_copies_of(self, other: "Segments") -> Self:
        """Without the recordings of which more than a little is in `other` too."""
        joined, steps = self.joined(), other._telling_steps()
        framing = replace(self.framing, window=steps, hop=steps)
        record = SeenRuns.of(other.joined(), steps)
        seen = record.overlap(replace(self.layout, framing=framing), Dataset(joined, None, None)).rows
        counts = framing.counts(joined.lengths)
        copied = np.bincount(np.repeat(np.arange(len(counts)), counts), seen, len(counts))
        is_new = copied <= _MOST_COPIED * counts
        return self.cut(np.flatnonzero(is_new[np.cumsum(self.starts_a_recording()) - 1]))

    def _telling_steps(self) -> int:
        """A window, but events may be learned from clips that are all shorter."""
        if self.framing.background is None:
            return self.framing.window
        return min(self.framing.window, int(np.median(self._joined_lengths())))

    def refuse_as_test(self, test: Dataset) -> None:
        """Test windows must share no steps with these segments."""
        self.seen().overlap(self.layout, test).refuse(self.layout, OTHER_TEST_ROWS)

    def with_hop(self, hop: int) -> Self:
        return replace(self, layout=replace(self.layout, framing=replace(self.framing, hop=hop)))

    def cut(self, segments: Indices, starts: Indices | int = 0, stops: Indices | None = None) -> Self:
        """These steps of these segments."""
        starts = np.broadcast_to(starts, len(segments))
        lengths = (self.recordings.lengths[segments] if stops is None else stops) - starts
        segments, starts, lengths = segments[lengths > 0], starts[lengths > 0], lengths[lengths > 0]
        firsts, codes = self.recordings.firsts[segments] + starts, self.recordings.codes
        pieces = [codes[first : first + length] for first, length in zip(firsts, lengths, strict=True)]
        return replace(
            self,
            recordings=Recordings(np.concatenate([codes[:0], *pieces]), lengths),
            places=self.places[segments] + starts,
            targets=self.targets[segments],
            groups=self.groups[segments],
        )

    def split(self, share: float, seed: int) -> tuple[Self, Self]:
        """What is kept, and about `share` that is held out, which may be nothing.

        Whole groups or recordings are held out. With too few recordings, the last steps of each class are.
        """
        if not self._splits_by_group():
            every, cuts = np.arange(len(self)), self._cuts_in_time(share)
            return self.cut(every, 0, cuts), self.cut(every, cuts)
        # A group that training has no use for still judges. Such groups are stratified as one more class.
        is_usable = np.isin(np.arange(len(self)), self._usable())
        counted = is_usable | ~np.isin(self.groups, self.groups[is_usable])
        targets = np.where(is_usable, self.targets, len(self.layout.classes))[counted]
        groups = self.groups[counted]
        count = len(np.unique(groups))
        splitter = Splitter(targets, seed, None if count == len(groups) else groups, self.ordered)
        held_out = np.isin(self.groups, groups[splitter.hold_out(max(share, 1 / max(count, 2)))[1]])
        return self.cut(np.flatnonzero(~held_out)), self.cut(np.flatnonzero(held_out))

    def required_split(self, share: float, seed: int, remedy: str) -> tuple[Self, Self]:
        kept, held_out = self.split(share, seed)
        if not self.framing.counts(held_out._joined_lengths()).any():
            what = "windows" if self.group_values is None else "groups"
            raise InputError(f"there are too few {what} to set any aside and keep every class: {remedy}")
        return kept, held_out

    def with_groups_for_folds(self) -> Self:
        """With too few groups, stretches of time stand in, so a window and its copies share a fold."""
        if self.framing.clips or (self._splits_by_group() and len(np.unique(self.groups)) > 1):
            return self
        lengths = self.recordings.lengths
        size = max(_STRETCH_WINDOWS * self.framing.window, lengths.sum() // _MAX_STRETCHES)
        counts = np.maximum(lengths // size, 1)
        segments, numbers = _parts(counts)
        starts, stops = (lengths[segments] * number // counts[segments] for number in (numbers, numbers + 1))
        return replace(self.cut(segments, starts, stops), groups=np.arange(len(segments)), group_values=None)

    def sample(self, max_windows: int, rng: np.random.Generator, *, apart: bool = False) -> Self:
        """Excerpts with about `max_windows` windows in all, in their order. Small classes stay whole.

        Neighbouring windows share their steps and so their work, unless they are to be drawn `apart`.
        """
        if self.window_count <= max_windows:
            return self
        counts, framing, size = self.window_counts, self.framing, 1 if apart else _EXCERPT_WINDOWS
        segments, numbers = _parts(-(-counts // size))
        skipped = numbers * size
        sizes = np.minimum(counts[segments] - skipped, size)
        # Classes take turns, each with its excerpts in random order.
        targets, turns = self.targets[segments], np.empty(len(segments), dtype=np.intp)
        for target in np.unique(targets):
            turns[targets == target] = rng.permutation(np.count_nonzero(targets == target))
        order = np.argsort(turns, kind="stable")
        taken = np.sort(order[(np.cumsum(sizes[order]) <= max_windows) | (turns[order] == 0)])
        starts = skipped[taken] * framing.hop
        # The spare steps after the last window let augmentation move the windows.
        stops = starts + sizes[taken] * framing.hop + framing.window - 1
        return self.cut(segments[taken], starts, np.minimum(stops, self.recordings.lengths[segments[taken]]))

    def starts_a_recording(self) -> NDArray[np.bool_]:
        return self.places != np.roll(self.places + self.recordings.lengths, 1)

    def _joined_lengths(self) -> Indices:
        """Of the recordings that the segments make, where one follows the other."""
        return np.diff(self.recordings.firsts[self.starts_a_recording()], append=len(self.recordings.codes))

    def _usable(self) -> Indices:
        """The segments with a window of their own label. A clip has one window, at its start."""
        lengths, window = self.recordings.lengths, self.framing.window
        if not self.framing.clips:
            return np.flatnonzero(lengths >= window)
        firsts = np.flatnonzero(self.starts_a_recording())
        return firsts[lengths[firsts] >= np.minimum(self._joined_lengths(), window)]

    def _splits_by_group(self) -> bool:
        if self.group_values is not None or self.framing.clips:
            return True
        pairs = np.unique(np.column_stack([self.targets, self.groups])[self._usable()], axis=0)
        return bool(np.unique(pairs[:, 0], return_counts=True)[1].min() >= MIN_RECORDINGS)

    def _cuts_in_time(self, share: float) -> Indices:
        """The steps of each segment before the last `share` of its class. Every class keeps a window."""
        lengths, window = self.recordings.lengths, self.framing.window
        cuts = np.empty_like(lengths)
        for target in np.unique(self.targets):
            own = lengths[self.targets == target]
            before = np.cumsum(own) - own
            through_first_window = before[np.argmax(own >= window)] + window
            steps_kept = max(through_first_window, own.sum() - max(window, round(share * own.sum())))
            cuts[self.targets == target] = (steps_kept - before).clip(0, own)
        return cuts


def _parts(counts: Indices) -> tuple[Indices, Indices]:
    """For segments in `counts` parts each: every part's segment, and its number in that segment."""
    segments = np.repeat(np.arange(len(counts)), counts)
    return segments, np.arange(len(segments)) - (np.cumsum(counts) - counts)[segments]
