"""Labelled recordings as training takes them, and their splits.

A split cuts steps, not windows, so no step is on both sides, in a window or in a filter's history.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnc_hw.data.datasets import Dataset
from bnc_hw.data.splits import Splitter
from bnc_hw.data.stream_rows import related_windows
from bnc_hw.errors import InputError
from bnc_hw.model import Layout
from bnc_hw.model.recordings import Framing, Recordings

MIN_RECORDINGS = 4  # of every class, to hold out whole recordings
_EXCERPT_WINDOWS = 16

Indices = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Segments:
    """Stretches of recordings that have one label each and hold a window. Each counts as a recording.

    `groups` numbers what a split must keep together: the user's groups if `grouped`, or else the recordings.
    With `ordered`, a split holds out what comes last.
    """

    layout: Layout
    recordings: Recordings
    targets: NDArray[np.integer]
    groups: NDArray[np.integer]
    grouped: bool = False
    group_name: str | None = None
    ordered: bool = False

    def __len__(self) -> int:
        return len(self.recordings)

    @property
    def framing(self) -> Framing:
        assert self.layout.framing is not None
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

    def windows(self) -> Dataset:
        """As rows to judge a model on: the recordings, and the label and group of each window."""
        groups = related_windows(self.framing, self.recordings.lengths)
        if self.grouped:
            groups = pd.Series(np.repeat(self.groups, self.window_counts), name=self.group_name)
        return Dataset(
            self.recordings, self.layout.labels(self.window_targets), self.layout.label, groups=groups
        )

    def with_hop(self, hop: int) -> Self:
        return replace(self, layout=replace(self.layout, framing=replace(self.framing, hop=hop)))

    def cut(self, segments: Indices, starts: Indices | int = 0, stops: Indices | None = None) -> Self:
        """These steps of these segments. A cut that holds no window is left out."""
        starts = np.broadcast_to(starts, len(segments))
        lengths = (self.recordings.lengths[segments] if stops is None else stops) - starts
        whole = lengths >= (1 if self.framing.clips else self.framing.window)
        segments, lengths = segments[whole], lengths[whole]
        firsts, codes = self.recordings.firsts[segments] + starts[whole], self.recordings.codes
        pieces = [codes[first : first + length] for first, length in zip(firsts, lengths, strict=True)]
        recordings = Recordings(np.concatenate([codes[:0], *pieces]), lengths)
        return replace(
            self, recordings=recordings, targets=self.targets[segments], groups=self.groups[segments]
        )

    def split(self, share: float, seed: int) -> tuple[Self, Self]:
        """What is kept, and about `share` that is held out, which may be nothing.

        Whole groups or recordings are held out. With too few recordings, the last steps of each class are.
        """
        pairs = np.unique(np.column_stack([self.targets, self.groups]), axis=0)
        recordings_a_class = np.unique(pairs[:, 0], return_counts=True)[1]
        if self.grouped or self.framing.clips or recordings_a_class.min() >= MIN_RECORDINGS:
            count = len(np.unique(self.groups))
            groups = None if count == len(self) else self.groups  # without, the split is stratified
            splitter = Splitter(self.targets, seed, groups, self.ordered)
            kept, held_out = splitter.hold_out(max(share, 1 / max(count, 2)))
            return self.cut(kept), self.cut(held_out)
        lengths, window = self.recordings.lengths, self.framing.window
        cuts = np.empty_like(lengths)
        for target in np.unique(self.targets):
            own = lengths[self.targets == target]
            steps_kept = max(window, own.sum() - max(window, round(share * own.sum())))
            cuts[self.targets == target] = (steps_kept - (np.cumsum(own) - own)).clip(0, own)
        every = np.arange(len(self))
        return self.cut(every, 0, cuts), self.cut(every, cuts)

    def required_split(self, share: float, seed: int, remedy: str) -> tuple[Self, Self]:
        kept, held_out = self.split(share, seed)
        if not len(held_out):
            what = "groups" if self.grouped else "windows"
            raise InputError(f"there are too few {what} to set any aside and keep every class: {remedy}")
        return kept, held_out

    def sample(self, max_windows: int, rng: np.random.Generator) -> Self:
        """Excerpts with about `max_windows` windows in all, in their order. Small classes stay whole."""
        if self.window_count <= max_windows:
            return self
        counts, framing = self.window_counts, self.framing
        excerpts = -(-counts // _EXCERPT_WINDOWS)
        segments = np.repeat(np.arange(len(self)), excerpts)
        skipped = (
            np.arange(len(segments)) - np.repeat(np.cumsum(excerpts) - excerpts, excerpts)
        ) * _EXCERPT_WINDOWS
        sizes = np.minimum(counts[segments] - skipped, _EXCERPT_WINDOWS)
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
