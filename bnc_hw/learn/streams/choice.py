"""Which path a stream takes. Each gets a quick draft on one sample, and the same windows judge them all."""

import logging
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np

from bnc_hw.data.splitting.splitter import Splitter
from bnc_hw.data.streams.segments import Segments
from bnc_hw.errors import InputError
from bnc_hw.learn.clear_gain import HELD_OUT_SHARE, MIN_HELD_OUT, Hits, can_be_beaten, is_clear_gain
from bnc_hw.learn.rows import TrainingRows
from bnc_hw.learn.sliding import BAND_PATCH, Sliding
from bnc_hw.learn.sliding.choices import DRAFT_EFFORT
from bnc_hw.learn.sliding.descent import BATCH, Descent, Rows
from bnc_hw.learn.sliding.fit import shape_of
from bnc_hw.learn.sliding.outline import outline_model
from bnc_hw.learn.sliding.planes import Planes
from bnc_hw.learn.sliding.schedule import cool, grow
from bnc_hw.learn.streams import StreamPath
from bnc_hw.learn.streams.sizes import serial_sizes
from bnc_hw.learn.streams.sliding_rows import band_layout, window_codes
from bnc_hw.model import Layout, QuantizedNetwork
from bnc_hw.stages.front_end.filter_bank import choose_frames
from bnc_hw.stages.front_end.learn.front_end import draft_front_end, outline_of
from bnc_hw.stages.front_end.learn.size_limits import FrontEndLimits

logger = logging.getLogger(__name__)

MAX_WINDOWS, MAX_VALUES = 4000, 12_000_000  # in the sample
MIN_FRAME_STEPS = 16  # a shorter frame cannot tell bands apart
DRAFTS = {
    StreamPath.STEPS: Sliding(structure="sliding", tables=6, table_inputs=7, bits=3, patch=32),
    StreamPath.BANDS: Sliding(structure="sliding", tables=10, table_inputs=5, bits=3, patch=BAND_PATCH),
}
DRAFT_EPOCHS, MAX_DRAFT_STEPS = 50, 300


@dataclass(frozen=True)
class Bounds:
    """What the core must keep to. `fits` says whether the core of a model is within a budget."""

    front_end: Callable[[Layout], FrontEndLimits]
    fits: Callable[[QuantizedNetwork], bool] | None = None


def choose_path(
    segments: Segments, paths: Collection[StreamPath], bounds: Bounds, seed: int, *, by_drafts: bool = True
) -> tuple[StreamPath, str | None]:
    """One of `paths` and, if there was a choice, the reason in words."""
    if len(paths) == 1:
        return next(iter(paths)), None
    layouts = {path: layout for path in paths if (layout := _layout(path, segments.layout, bounds))}
    if len(layouts) < 2 or (not by_drafts and StreamPath.FRONT_END in layouts):
        path = next(iter(layouts or paths))  # where none keeps up, the first says why
        return path, None if path is next(iter(paths)) else f"{path.value}, as no other keeps up"
    kept, held_out = _sample(segments, seed)
    if held_out.window_count < MIN_HELD_OUT:
        return next(iter(layouts)), None

    logger.info("Drafting models on %s windows, to choose a path", f"{kept.window_count:,}")
    hits: dict[StreamPath, Hits] = {}
    groups = np.repeat(held_out.groups, held_out.window_counts)
    for path, layout in layouts.items():
        if path is StreamPath.FRONT_END:
            found = _front_end_hits(kept, held_out, bounds)
        else:
            found = _sliding_hits(kept, held_out, layout, DRAFTS[path], bounds, seed)
        if found is not None:
            hits[path] = found
            if len(hits) == 1 and not can_be_beaten(found, groups):
                break
    if not hits:
        return next(iter(layouts)), None  # whose search will say what is too large
    first = next(iter(hits))
    better = [path for path in hits if is_clear_gain(hits[path], hits[first], groups)]
    best = max(better, key=lambda path: hits[path].mean(), default=first)
    return best, _reason(
        best, {path: float(each.mean()) for path, each in hits.items()}, held_out.window_count
    )


def _reason(best: StreamPath, accuracies: dict[StreamPath, float], windows: int) -> str:
    text = f"{best.value}: its draft got {accuracies[best]:.1%} of {windows:,} windows"
    if others := [f"{value:.1%} with {path.value}" for path, value in accuracies.items() if path is not best]:
        text += f", against {' and '.join(others)}"
    return text if accuracies[best] == max(accuracies.values()) else f"{text}, which is no clear lead"


def _layout(path: StreamPath, wire: Layout, bounds: Bounds) -> Layout | None:
    """What the path's draft reads, or None if the path cannot take this stream."""
    try:
        if path is StreamPath.FRONT_END:
            bounds.front_end(wire)
        elif path is StreamPath.BANDS:
            if choose_frames(wire.framing).steps < MIN_FRAME_STEPS:
                return None
            frames = band_layout(wire)
            return frames if serial_sizes(frames, {}) else None
    except InputError as error:
        logger.debug("Leaving out %s: %s", path.value, error)
        return None
    return wire


def _sample(segments: Segments, seed: int) -> tuple[Segments, Segments]:
    """The windows that drafts learn from, and those of other groups that judge them."""
    framing, rng = segments.framing, np.random.default_rng(seed)
    most = min(MAX_WINDOWS, MAX_VALUES // (framing.window * len(segments.layout.columns)))
    kept, held_out = (part.whole() for part in segments.split(HELD_OUT_SHARE, seed))
    judging = round(HELD_OUT_SHARE * most)
    apart = framing.open_windows > 2  # neighbours are then nearly copies, and a few of them tell little
    return kept.sample(most - judging, rng, apart=apart), held_out.sample(judging, rng, apart=apart)


def _front_end_hits(kept: Segments, held_out: Segments, bounds: Bounds) -> Hits | None:
    limits = bounds.front_end(kept.layout)
    front_end, hits = draft_front_end(kept, held_out, limits)
    return hits if bounds.fits is None or bounds.fits(outline_of(front_end, kept.layout, limits)) else None


def _sliding_hits(
    kept: Segments, held_out: Segments, layout: Layout, draft: Sliding, bounds: Bounds, seed: int
) -> Hits | None:
    codes = np.concatenate([window_codes(part, layout) for part in (kept, held_out)])
    targets = np.concatenate([kept.window_targets, held_out.window_targets])
    if not layout.made_by:
        draft = replace(draft, patch=min(draft.patch or 1, -(-layout.framing.window // 2)))
    if bounds.fits:
        rows = TrainingRows(layout, codes, Splitter(targets, seed), seed)
        if not bounds.fits(outline_model(rows, replace(draft, tables=2))):
            return None
    frame, shape = shape_of(layout, draft)
    assert shape.patch is not None
    images = np.ascontiguousarray(codes.reshape(len(codes), *frame, -1).transpose(0, 3, 1, 2))
    mix = np.eye(images.shape[1], dtype=int)
    planes = Planes(images, mix, shape.patch, shape.tap_bits, place_axes=shape.place_axes)
    windows = Rows(images, targets, np.ones(len(targets), np.float32), len(layout.classes))
    descent = Descent(windows, planes, shape.slots, np.random.default_rng(seed))
    descent.learn_from(np.arange(kept.window_count), ())
    steps = min(MAX_DRAFT_STEPS, DRAFT_EPOCHS * kept.window_count / BATCH)
    grow(descent, steps / 2, DRAFT_EFFORT)
    cool(descent, steps / 2)
    sums = descent.sums(np.arange(kept.window_count, len(codes)))
    return np.equal(sums.argmin(axis=1), held_out.window_targets)
