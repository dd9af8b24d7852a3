"""What every simulator plays to a core, with the results that the golden model expects."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from bnc_hw.errors import InputError
from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.sim.phases import IDLE, STALL, Phase

BATCH_END_SHARE = 0.25
CUT_SHORT_SHARE = 0.2
MADE_UP = -1  # stands for a row's index where a sample is none of the caller's rows


@dataclass(frozen=True)
class Scenario:
    """A phase and what it must give. Every array has one entry for each sample."""

    name: str
    phase: Phase
    rows: NDArray[np.integer]
    codes: NDArray[np.integer]
    final_beats: NDArray[np.integer]  # counted from the phase's first beat
    whole: NDArray[np.bool_]  # False where TLAST cuts the sample short
    lasts: NDArray[np.bool_]
    results: NDArray[np.uint8]

    def has_pause(self, kind: int) -> bool:
        return any(pause & kind for pause in self.phase.pauses)


def samples_in(spec: CoreSpec, cycles: int) -> int:
    """A length for a scenario that should take about this many cycles."""
    return min(max(3, cycles // spec.interval_cycles), 500)


def rows_then_stress(
    spec: CoreSpec, codes: NDArray[np.integer], *, stress_samples: int, seed: int, made_up: bool = False
) -> list[Scenario]:
    """`made_up` says that the codes are no rows of the user's, so that a fault does not name one."""
    if len(codes) == 0:
        raise InputError("there are no rows to simulate")
    scenarios = [full_rate(spec, codes, seed=seed)]
    if stress_samples:
        scenarios += stress(spec, codes, samples=stress_samples, seed=seed)
    if made_up:
        return [replace(scenario, rows=np.full(len(scenario.rows), MADE_UP)) for scenario in scenarios]
    return scenarios


def full_rate(spec: CoreSpec, codes: NDArray[np.integer], *, seed: int = 0) -> Scenario:
    """Every row in order, with no gap and no stall. A lone row goes twice, so that there is an interval."""
    rows = np.arange(max(2, len(codes))) % len(codes)
    return _scenario(spec, np.random.default_rng(seed), "at full rate", rows, codes[rows])


def stress(spec: CoreSpec, codes: NDArray[np.integer], *, samples: int, seed: int = 0) -> list[Scenario]:
    """Gaps, back-pressure, early TLAST and resets, with up to `samples` samples in each scenario.

    Half are the caller's rows. The others lie on and beside thresholds, to read entries that no row does.
    """
    rng = np.random.default_rng([seed, 1])
    in_flight = min(samples, spec.latency_cycles // spec.interval_cycles + 3)

    def draw(name: str, count: int, pauses: int = 0, *, reset: bool = False) -> Scenario:
        rows = rng.integers(len(codes), size=count)
        made_up = rng.random(count) < 0.5
        invented = made_up_codes(spec, count, rng)
        return _scenario(
            spec,
            rng,
            name,
            np.where(made_up, MADE_UP, rows),
            np.where(made_up[:, np.newaxis], invented, codes[rows]),
            pauses=_pauses(spec, rng, pauses),
            cut_short=pauses != 0,
            ends_in_reset=reset,
        )

    return [
        draw("before a reset", in_flight, reset=True),
        draw("with gaps in the input, after a reset", samples, IDLE),
        draw("with back-pressure, before a reset", in_flight + 2, STALL, reset=True),
        draw("with gaps and back-pressure, after a reset", samples, IDLE | STALL),
    ]


def made_up_codes(spec: CoreSpec, count: int, rng: np.random.Generator) -> NDArray[np.int64]:
    """Rows in which each column is at an extreme, or on one side of a threshold."""
    corners = [[column.min_code, column.max_code] for column in spec.model.layout.columns]
    for variable in spec.model.encoding.variables:
        corners[variable.column] += [code for edge in variable.thresholds for code in (edge - 1, edge)]
    return np.column_stack([rng.choice(np.clip(codes, codes[0], codes[1]), count) for codes in corners])


def _pauses(spec: CoreSpec, rng: np.random.Generator, kinds: int) -> bytes:
    """A stall long enough to back the core up to its input, then spells of few, many and no pauses."""
    spells = [np.full(spec.latency_cycles + 5 * spec.interval_cycles + 4, STALL)]
    for _ in range(24):
        cycles = rng.integers(1, 2 * spec.interval_cycles + 16)
        idle, stall = rng.random((2, cycles)) < rng.choice([0, 0.2, 0.5, 0.9, 1], (2, 1))
        spells.append(idle * IDLE | stall * STALL)
    return (np.concatenate([*spells, [0]]) & kinds).astype(np.uint8).tobytes()


def _scenario(
    spec: CoreSpec,
    rng: np.random.Generator,
    name: str,
    rows: NDArray[np.integer],
    codes: NDArray[np.integer],
    *,
    pauses: bytes = b"\0",
    cut_short: bool = False,
    ends_in_reset: bool = False,
) -> Scenario:
    beats = spec.input_beats(codes)
    padding = beats[:, -1, spec.sample_bytes - (spec.beats - 1) * spec.beat_bytes :]
    padding[:] = rng.integers(256, size=padding.shape)  # the core must ignore it

    lengths = np.full(len(rows), spec.beats)
    if cut_short and spec.beats > 1:
        cut = rng.random(len(rows)) < CUT_SHORT_SHARE
        cut[rng.integers(len(rows))] = True
        lengths[cut] = rng.choice([1, spec.beats - 1, *rng.integers(1, spec.beats, 2)], cut.sum())
    whole, final_beats = lengths == spec.beats, lengths.cumsum() - 1

    lasts = ~whole | (rng.random(len(rows)) < BATCH_END_SHARE)
    lasts[-1] = True
    beat_lasts = np.zeros(lengths.sum(), dtype=np.uint8)
    beat_lasts[final_beats] = lasts
    results = spec.expected_results(codes)
    results[~whole] = list(spec.result.cut_short)

    round_trip = spec.latency_cycles + spec.interval_cycles
    phase = Phase(
        reset_cycles=int(rng.choice([1, 1, 3])),
        beats_to_accept=len(beat_lasts)
        - (int(rng.integers(lengths[-1] > 1, lengths[-1])) if ends_in_reset else 0),
        results_to_take=0 if ends_in_reset else len(rows),
        tail_cycles=0 if ends_in_reset else round_trip + 2,  # time for a result too many to show
        patience=2 * len(pauses) + 4 * round_trip + 100,
        pauses=pauses,
        lasts=beat_lasts.tobytes(),
        data=beats[np.arange(spec.beats) < lengths[:, np.newaxis]].tobytes(),
    )
    return Scenario(name, phase, rows, codes, final_beats, whole, lasts, results)
