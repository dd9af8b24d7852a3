"""A front end in plain words, for reports, the data sheet and the reasons of an answer."""

from collections import Counter
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from bnc_hw.model.columns import Column
from bnc_hw.model.recordings import Framing, describe_steps
from bnc_hw.stages.front_end.instructions import FEATURE_NAME, SECTIONS, Band, Feature, Filter, Reduction
from bnc_hw.stages.front_end.resonance import section_gain

_KIND_WORDS = {"sum": "mean", "magnitude": "mean magnitude", "peak": "peak", "trough": "trough"}
_FREQUENCIES = np.linspace(0, 0.5, 2049)
_NAMED_TERMS = 2  # of a feature


class Program(Protocol):
    """What is read here of a `FrontEnd`, which imports this module."""

    @property
    def channels(self) -> tuple[Column, ...]: ...
    @property
    def framing(self) -> Framing: ...
    @property
    def frames(self) -> tuple[int, int] | None: ...
    @property
    def bands(self) -> tuple[Band, ...]: ...
    @property
    def parts(self) -> int: ...
    @property
    def filters(self) -> tuple[Filter, ...]: ...
    @property
    def reductions(self) -> tuple[Reduction, ...]: ...
    @property
    def features(self) -> tuple[Feature, ...]: ...


def describe_size(front_end: Program) -> str:
    if front_end.frames:
        (steps, hop), rate = front_end.frames, front_end.framing.rate
        time = f" ({_rounded(1000 * hop / rate)} ms)" if rate else ""
        frames = f"over {describe_steps(steps)}, every {describe_steps(hop)}{time}"
        return f"{len(front_end.features)} levels {frames}"
    parts = f" in each of {front_end.parts} parts of the window" if front_end.parts > 1 else ""
    return f"{len(front_end.features)} weighted sums of {len(front_end.reductions)} statistics{parts}"


def describe_statistics(front_end: Program) -> list[str]:
    """What each reduction measures, the one with the most weight in the features first."""
    weights = np.zeros(len(front_end.reductions))
    for feature in front_end.features:
        for statistic, weight in feature.terms:
            weights[statistic % len(weights)] += abs(weight)
    return [_reduction(front_end, number) for number in np.argsort(-weights, kind="stable")]


def describe_features(front_end: Program) -> list[str]:
    """Each feature's name, and its heaviest terms with their signs. One of a single term needs no name."""
    texts = []
    for number, feature in enumerate(front_end.features):
        weights = Counter[int]()
        for statistic, weight in feature.terms:  # one that comes twice weighs more than a term can
            weights[statistic] += weight
        (first, sign), *others = weights.items()
        reduction = front_end.reductions[first % len(front_end.reductions)]
        if (
            front_end.frames
            and (front_end.parts, others, reduction.kind) == (1, [], "magnitude")
            and sign > 0
        ):
            texts.append(f"the level of {_signal(front_end, reduction.signal)}")
            continue
        if not others and sign > 0:
            texts.append(f"the scaled {_statistic(front_end, first)}")
            continue
        heaviest = sorted(weights.items(), key=lambda term: -abs(term[1]))[:_NAMED_TERMS]
        terms = [f"{weight:+} x {_statistic(front_end, statistic)}" for statistic, weight in heaviest]
        if more := len(weights) - len(terms):
            terms.append(f"{more} more")
        texts.append(f"{FEATURE_NAME} {number} [{'; '.join(terms)}]")
    return texts


def _statistic(front_end: Program, statistic: int) -> str:
    part, number = divmod(statistic, len(front_end.reductions))
    where = f", in part {part + 1} of {front_end.parts}" if front_end.parts > 1 else ""
    return _reduction(front_end, number) + where


def _reduction(front_end: Program, number: int) -> str:
    reduction = front_end.reductions[number]
    return f"{_KIND_WORDS[reduction.kind]} of {_signal(front_end, reduction.signal)}"


def _signal(front_end: Program, signal: int) -> str:
    first_filter = len(front_end.channels)
    band = None
    if (number := signal - first_filter - len(front_end.filters)) >= 0:
        band = front_end.bands[number]
        signal = band.signal
    combs: list[Filter] = []  # the filters of one signal and its own past that lead here, the last first
    while signal >= first_filter:
        step = front_end.filters[signal - first_filter]
        if step.operation == "rectify" or step.left != step.right:
            break
        combs.append(step)
        signal = step.left
    if signal < first_filter:
        return _filtered(front_end.channels[signal].name, combs, band, front_end.framing)
    left, right = _signal(front_end, step.left), _signal(front_end, step.right)
    if step.operation == "rectify":
        return _filtered(f"the envelope of {left}", combs, band, front_end.framing)
    word, earlier = "plus" if step.operation == "add" else "minus", f", {describe_steps(step.delay)} earlier"
    both = f"{left} {word} {right}{earlier if step.delay else ''}"
    return _filtered(f"({both})" if combs or band else both, combs, band, front_end.framing)


def _filtered(source: str, combs: list[Filter], band: Band | None, framing: Framing) -> str:
    if band:
        tuned_to = 0.5 - _FREQUENCIES if band.mirrored else _FREQUENCIES
        power = section_gain(band.coefficient, band.damping, tuned_to) ** (2 * SECTIONS)
        return _passed(source, combs, power, framing)
    if not combs:
        return source
    if all(comb.operation == "add" for comb in combs):
        return f"{source}, smoothed over {describe_steps(sum(comb.delay for comb in combs) + 1)}"
    if len(combs) <= 2 and len({(comb.operation, comb.delay) for comb in combs}) == 1:
        return f"the {combs[0].delay}-step {'change' if len(combs) == 1 else 'curvature'} of {source}"
    return _passed(source, combs, np.ones_like(_FREQUENCIES), framing)


def _passed(source: str, combs: list[Filter], power: NDArray[np.float64], framing: Framing) -> str:
    """The frequencies that keep half the power or more."""
    for comb in combs:
        power *= (np.cos if comb.operation == "add" else np.sin)(np.pi * comb.delay * _FREQUENCIES) ** 2
    peak, weak = power.round(9).argmax(), np.flatnonzero(power < power.max() / 2)
    low, high = _FREQUENCIES[
        [weak[weak < peak].max(initial=0), weak[weak > peak].min(initial=len(power) - 1)]
    ]
    scale, unit = (framing.rate, "Hz") if framing.rate else (1, "cycles a step")
    return f"{source} at {_rounded(low * scale)} to {_rounded(high * scale)} {unit}"


def _rounded(value: float) -> str:
    return f"{float(f'{value:.2g}'):,g}"
