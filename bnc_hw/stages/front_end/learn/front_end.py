"""From labelled recordings to a front end, and to the rows that the tables learn from.

    bank -> parts and reductions -> strength of augmentation -> features

The first two choices are made on a sample of the windows, of which some are held out.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from bnc_hw.data.splitting.splitter import VALIDATION_SHARE, Indices, Splitter
from bnc_hw.data.streams.segments import Segments
from bnc_hw.errors import InputError
from bnc_hw.model import Encoding, Layout, QuantizedNetwork, Table, Variable
from bnc_hw.progress import progress
from bnc_hw.stages.front_end.instructions import WEIGHTS, Feature
from bnc_hw.stages.front_end.learn.augmentation import perturbed
from bnc_hw.stages.front_end.learn.bank import feature_bank, window_totals, with_shifts
from bnc_hw.stages.front_end.learn.selection import Discriminant, choose_reductions
from bnc_hw.stages.front_end.learn.size_limits import FrontEndLimits
from bnc_hw.stages.front_end.learn.weights import learn_features
from bnc_hw.stages.front_end.learn.whole_signal import SHARE_BESIDE_CLASSES, WholeSignal
from bnc_hw.stages.front_end.model import FrontEnd

logger = logging.getLogger(__name__)

Choice = TypeVar("Choice")

PARTS = (1, 4, 8)
STRENGTHS = (1.0, 0.25, 0.0)
CLEAR_GAIN = 0.01  # of held-out accuracy: what more parts, or weaker augmentation, must bring
MAX_SAMPLE_WINDOWS = 6000
MAX_SAMPLE_TOTALS = 6_000_000  # windows times reductions, to bound the memory for many channels
MAX_WINDOWS = 40_000  # of more, a sample is used
MAX_ROWS = 120_000  # the windows and their copies
MAX_TABLE_ROWS = 48_000  # of those, for the tables, which have far fewer numbers to learn
MAX_COPIES = 12
SECOND_EFFORT = 0.25  # of the model that only calibrates
MAX_OVERLAP = 4  # windows that overlap more say little that is new, so training takes a longer hop
MAX_MONITOR_OVERLAP = 8
MAX_VALUES = 2**28  # in all the copies, to bound the time


@dataclass(frozen=True, eq=False)
class LearnedFrontEnd:
    """`rows` are the features of the training windows and of their copies.

    `second` learns the features again, briefly and without some groups. Their windows are then `unseen`.
    """

    front_end: FrontEnd
    rows: NDArray[np.int16]
    targets: NDArray[np.integer]
    groups: NDArray[np.integer]
    unseen: NDArray[np.bool_] | bool = False
    second: Callable[[], "LearnedFrontEnd"] | None = None


def learn_front_end(
    segments: Segments, size_limits: FrontEndLimits, seed: int, *, guarded: bool = False
) -> LearnedFrontEnd:
    """If it is `guarded`, features that describe the whole signal follow the learned ones."""
    rng, segments = np.random.default_rng(seed), segments.whole()
    whole = WholeSignal.within(segments, size_limits, SHARE_BESIDE_CLASSES) if guarded else None
    size_limits = whole.left_of(size_limits) if whole else size_limits
    logger.info("Choosing statistics for %s windows", f"{segments.window_count:,}")
    bank = feature_bank(segments.layout.columns, segments.framing)
    if segments.framing.open_windows > MAX_OVERLAP:
        segments = segments.with_hop(-(-segments.framing.window // MAX_OVERLAP))
    segments = segments.sample(MAX_WINDOWS, rng)
    sample = segments.sample(min(MAX_SAMPLE_WINDOWS, MAX_SAMPLE_TOTALS // len(bank.reductions)), rng)
    bank, strength = _choose_parts_and_strength(bank, sample, size_limits, rng)
    front_end = _choose_reductions(bank, [sample, perturbed(sample, strength, rng)], size_limits)
    count, terms = size_limits.features_and_terms(front_end, len(segments.layout.classes))
    front_end = whole.added_to(front_end, sample) if whole else front_end

    segments = segments.with_groups_for_folds()
    by_time = MAX_VALUES // (segments.recordings.codes.size * segments.framing.open_windows)
    copies = min(MAX_COPIES, MAX_ROWS // segments.window_count - 1, by_time)
    logger.info("Measuring the windows, and %d distorted copies of them", max(copies, 0))
    found = [_labelled_statistics(front_end, segments)]
    for _ in progress(range(copies), "Augmenting", copies):
        found.append(_labelled_statistics(front_end, perturbed(segments, strength, rng)))
    statistics, targets, groups = map(np.concatenate, zip(*found, strict=True))

    def learned(kept: Indices, held_out: Indices, effort: float = 1) -> LearnedFrontEnd:
        features = learn_features(statistics[kept], targets[kept], count, terms, rng, effort)
        stage = replace(
            front_end, features=features + (whole.features(front_end, statistics) if whole else ())
        )
        some = kept[Splitter(targets[kept], seed).sample(round(effort * MAX_TABLE_ROWS))]
        rows = np.concatenate([some, held_out])
        unseen = np.arange(len(rows)) >= len(some)
        return LearnedFrontEnd(
            stage, stage.features_of(statistics[rows]), targets[rows], groups[rows], unseen
        )

    @cache
    def second() -> LearnedFrontEnd:
        plain = slice(segments.window_count)  # the windows before their copies
        splitter = Splitter(targets[plain], seed, groups[plain], segments.ordered)
        held_out = splitter.hold_out(max(VALIDATION_SHARE, 1 / max(splitter.n_groups or 0, 2)))[1]
        if not len(held_out):
            raise InputError("there are too few windows to set any aside and keep every class")
        return learned(np.flatnonzero(~np.isin(groups, groups[held_out])), held_out, SECOND_EFFORT)

    logger.info("Learning %d features from %s windows", count, f"{len(targets):,}")
    return replace(learned(np.arange(len(targets)), np.arange(0)), second=second)


def monitor_front_end(segments: Segments, size_limits: FrontEndLimits, seed: int) -> LearnedFrontEnd:
    """For normal recordings alone. Of few windows, those between two hops are rows too."""
    whole, framing = WholeSignal.within(segments, size_limits), segments.framing
    segments = segments.whole().with_groups_for_folds()
    front_end = whole.added_to(None, segments)
    if not framing.clips:
        hop = max(
            1, framing.window // MAX_MONITOR_OVERLAP, len(segments.recordings.codes) // MAX_SAMPLE_WINDOWS
        )
        segments = segments.with_hop(min(hop, framing.hop))
    segments = segments.sample(MAX_WINDOWS, np.random.default_rng(seed))
    statistics, targets, groups = _labelled_statistics(front_end, segments)
    front_end = replace(front_end, features=whole.features(front_end, statistics))
    return LearnedFrontEnd(front_end, front_end.features_of(statistics), targets, groups)


def _choose_parts_and_strength(
    bank: FrontEnd, sample: Segments, size_limits: FrontEndLimits, rng: np.random.Generator
) -> tuple[FrontEnd, float]:
    """The bank with the best number of parts, and the strongest augmentation that does no clear harm."""
    kept, held_out = (part.whole() for part in sample.split(0.3, int(rng.integers(2**31))))
    if not len(held_out):
        return bank, STRENGTHS[1]

    trial, _ = draft_front_end(kept, held_out, size_limits)
    by_strength = {
        strength: float(_hits(trial, held_out, kept, perturbed(kept, strength, rng)).mean())
        for strength in progress(STRENGTHS, "Trying distortions", len(STRENGTHS))
    }
    return replace(bank, parts=trial.parts), _first_near_best(by_strength, CLEAR_GAIN)


def draft_front_end(
    kept: Segments, held_out: Segments, size_limits: FrontEndLimits
) -> tuple[FrontEnd, NDArray[np.bool_]]:
    """Reductions with the best number of parts, and where a linear classifier of them is right."""
    bank = feature_bank(kept.layout.columns, kept.framing)
    counts = [
        parts
        for parts in PARTS
        if parts == 1 or (kept.framing.window >= parts**2 and size_limits.max_reductions(parts) >= 4)
    ]
    trials = {
        parts: _choose_reductions(replace(bank, parts=parts), [kept], size_limits)
        for parts in progress(counts, "Choosing statistics", len(counts))
    }
    hits = {parts: _hits(front_end, held_out, kept) for parts, front_end in trials.items()}
    # Of few windows, one more right is luck, and more parts leave room for fewer statistics.
    margin = max(CLEAR_GAIN, 1.5 / held_out.window_count)
    parts = _first_near_best({parts: float(each.mean()) for parts, each in hits.items()}, margin)
    return trials[parts], hits[parts]


def outline_of(draft: FrontEnd, wire: Layout, size_limits: FrontEndLimits) -> QuantizedNetwork:
    """A model with about the area of this front end once it has features, and with the least of tables."""
    count, terms = size_limits.features_and_terms(draft, classes := len(wire.classes))
    rng, shape = np.random.default_rng(0), (count, terms // count)
    read = rng.integers(draft.parts * len(draft.reductions), size=shape), rng.choice(WEIGHTS, shape)
    front_end = replace(draft, features=tuple(Feature(tuple(each)) for each in np.stack(read, -1).tolist()))
    encoding = Encoding(front_end.output_layout(wire), (Variable(0, (0,), (0, 1)),))
    table = Table((0,), tuple(range(classes)), np.eye(2, classes, dtype=np.int64))
    priors = np.zeros(classes, dtype=np.int64)
    return QuantizedNetwork(encoding, priors, (table,), bits=1, unit=1.0, stages=(front_end,))


def _hits(front_end: FrontEnd, held_out: Segments, *training: Segments) -> NDArray[np.bool_]:
    statistics = np.concatenate([_statistics(front_end, each) for each in training])
    judge = Discriminant.fit(statistics, np.concatenate([each.window_targets for each in training]))
    return np.equal(judge.decide(_statistics(front_end, held_out)), held_out.window_targets)


def _first_near_best(accuracies: dict[Choice, float], margin: float) -> Choice:
    logger.debug("Held-out accuracy of a linear classifier: %s", accuracies)
    return next(key for key, value in accuracies.items() if value >= max(accuracies.values()) - margin)


def _choose_reductions(bank: FrontEnd, training: list[Segments], size_limits: FrontEndLimits) -> FrontEnd:
    totals = np.concatenate([window_totals(bank, segments) for segments in training])
    targets = np.concatenate([segments.window_targets for segments in training])
    bank = with_shifts(bank, totals)
    statistics = np.concatenate([bank.statistics_of(block) for block in np.array_split(totals, 16)])
    del totals
    chosen = choose_reductions(bank, statistics, targets, size_limits)
    return bank.keep_reductions(sorted(chosen))


def _statistics(front_end: FrontEnd, segments: Segments) -> NDArray[np.int16]:
    return front_end.statistics_of(window_totals(front_end, segments))


def _labelled_statistics(front_end: FrontEnd, segments: Segments) -> tuple[NDArray[Any], ...]:
    groups = np.repeat(segments.groups, segments.window_counts)
    return _statistics(front_end, segments), segments.window_targets, groups
