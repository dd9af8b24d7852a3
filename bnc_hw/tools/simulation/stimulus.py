"""What every simulator plays to a core, with the results that the golden model expects."""

import warnings
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnc_hw.errors import BncWarning
from bnc_hw.export.made_up_recordings import made_up_recordings
from bnc_hw.export.near_threshold import with_edge_cases
from bnc_hw.model.recordings import Recordings
from bnc_hw.rtl.responses import Responses, check_any_answer, ends_of, responses
from bnc_hw.rtl.spec import CoreSpec, Samples
from bnc_hw.sim.phases import IDLE, STALL, Phase
from bnc_hw.tools.simulation.close_calls import find_close_calls

BATCH_END_SHARE = 0.25
CUT_SHORT_SHARE = 0.2
MAX_PACED_STEPS = 100
MAX_INTERPRETED_CYCLES = 5_000_000
MADE_UP = -1  # stands for a row's index where a sample is none of the caller's rows


@dataclass(frozen=True)
class Scenario:
    """A phase and what is `due` of it. Every other array has one entry for each sample."""

    name: str
    phase: Phase
    rows: NDArray[np.integer]
    codes: NDArray[np.integer]
    final_beats: NDArray[np.integer]  # counted from the phase's first beat
    whole: NDArray[np.bool_]  # False where TLAST cuts the sample short
    lasts: NDArray[np.bool_]
    due: Responses
    reported: NDArray[np.intp] | None = None  # the results that answer the caller's rows or windows
    is_paced: bool = False  # a sample is offered in each round of the pauses, and must never wait

    def has_pause(self, kind: int) -> bool:
        return bool((np.frombuffer(self.phase.pauses, dtype=np.uint8) & kind).any())

    @property
    def cycles(self) -> int:
        """About how long it takes."""
        return len(self.codes) * len(self.phase.pauses) if self.is_paced else int(self.due.intervals.sum())


class Draw(NamedTuple):
    """Samples to play. `lasts` marks the ends of a stream's recordings, and is None for a table."""

    rows: NDArray[np.integer]
    codes: NDArray[np.integer]
    lasts: NDArray[np.bool_] | None = None

    @classmethod
    def of(cls, samples: Samples) -> "Draw":
        if isinstance(samples, Recordings):
            return cls(np.arange(len(samples.codes)), samples.codes, ends_of(samples))
        return cls(np.arange(len(samples)), samples)

    def pieces(self, count: int) -> list["Draw"]:
        """Up to so many, cut between recordings."""
        if self.lasts is None:
            return [self]
        ends = np.flatnonzero(self.lasts) + 1
        cuts = np.unique(ends[np.searchsorted(ends, np.linspace(0, ends[-1], count + 1)[1:])])
        return [Draw(self.rows[a:b], self.codes[a:b], self.lasts[a:b]) for a, b in pairwise([0, *cuts])]


def samples_in(spec: CoreSpec, cycles: int) -> int:
    """A length for a scenario that should take about this many cycles."""
    return min(max(3, cycles // spec.step_cycles), 500)


def warn_if_slow(scenarios: list[Scenario], simulator: str) -> None:
    """A stream's test set takes hundreds of millions of cycles, which only compiled code gets through."""
    cycles = sum(scenario.cycles for scenario in scenarios if scenario.reported is not None)
    if cycles > MAX_INTERPRETED_CYCLES and len(scenarios[0].due.samples) < len(scenarios[0].rows):
        message = (
            f"these recordings take {cycles:,} clock cycles, which may take hours with {simulator}. "
            "Give a few of them, or leave the whole set to cxxrtl, without waves"
        )
        warnings.warn(message, BncWarning, stacklevel=2)


def shortest_answer(spec: CoreSpec) -> int:
    """The cycles of input that the first result with a class needs."""
    framing = spec.model.layout.framing
    return spec.interval_cycles + (framing.window - 1 if framing else 0) * spec.step_cycles


def rows_then_stress(
    spec: CoreSpec,
    samples: Samples,
    *,
    stress_samples: int,
    seed: int,
    made_up: bool = False,
    runs: int = 1,
    close_calls: int = 0,
) -> list[Scenario]:
    """`made_up` says that the codes are no rows of the user's, so that a fault does not name one.

    Recordings are dealt into as many as `runs` scenarios of about one length, which can play side by side.
    `close_calls` is the most samples to add whose class hangs on single entries.
    """
    check_any_answer(spec, samples, "simulate")
    given = Draw.of(samples)
    scenarios = [full_rate(spec, piece, seed=seed) for piece in given.pieces(runs)]
    if stress_samples:
        scenarios += stress(spec, given.codes, samples=stress_samples, seed=seed)
    if close_calls:
        rng = np.random.default_rng([seed, 4])
        known = np.concatenate([given.codes, made_up_codes(spec, max(len(given.codes) // 4, 256), rng)])
        if len(found := find_close_calls(spec.model, known, close_calls, rng)):
            scenarios.append(
                _scenario(spec, rng, "on close calls", Draw(np.full(len(found), MADE_UP), found))
            )
    if made_up:
        return [replace(scenario, rows=np.full(len(scenario.rows), MADE_UP)) for scenario in scenarios]
    return scenarios


def full_rate(spec: CoreSpec, given: Draw, *, seed: int = 0) -> Scenario:
    """Every sample in order, with no gap or stall. A lone row goes twice, so that there is an interval."""
    is_lone = len(given.rows) == 1 and given.lasts is None
    drawn = Draw(given.rows.repeat(2), given.codes.repeat(2, axis=0)) if is_lone else given
    scenario = _scenario(spec, np.random.default_rng(seed), "at full rate", drawn)
    return replace(scenario, reported=np.flatnonzero(scenario.due.is_answer)[: len(given.rows)])


def stress(spec: CoreSpec, codes: NDArray[np.integer], *, samples: int, seed: int = 0) -> list[Scenario]:
    """Gaps, back-pressure, early TLAST and resets, with up to `samples` samples in each scenario.

    Half are the caller's rows. The others lie on and beside thresholds, to read entries that no row does.
    A stream gets made-up recordings, and at least a window of them.
    """
    rng = np.random.default_rng([seed, 1])
    in_flight = min(samples, spec.latency_cycles // spec.interval_cycles + 3)

    def draw(count: int) -> Draw:
        invented = Draw.of(made_up_samples(spec, count, rng))
        if invented.lasts is not None:
            return invented._replace(rows=np.full(len(invented.rows), MADE_UP))
        rows, made_up = rng.integers(len(codes), size=count), rng.random(count) < 0.5
        return Draw(np.where(made_up, MADE_UP, rows), np.where(made_up[:, None], invented.codes, codes[rows]))

    def scenario(name: str, count: int, pauses: int = 0, *, reset: bool = False) -> Scenario:
        options = {"cut_short": pauses != 0, "ends_in_reset": reset}
        return _scenario(spec, rng, name, draw(count), _pauses(spec, rng, pauses), **options)

    scenarios = [
        scenario("before a reset", in_flight, reset=True),
        scenario("with gaps in the input, after a reset", samples, IDLE),
        scenario("with back-pressure, before a reset", in_flight + 2, STALL, reset=True),
        scenario("with gaps and back-pressure, after a reset", samples, IDLE | STALL),
    ]
    if spec.model.windows:
        scenarios.append(_paced(spec, rng, draw(min(samples, MAX_PACED_STEPS))))
    return scenarios


def _paced(spec: CoreSpec, rng: np.random.Generator, drawn: Draw) -> Scenario:
    """A sensor at the fastest rate that the core promises."""
    framing = spec.model.layout.framing
    if framing and framing.clips:  # no sensor can go on while a short clip is padded
        steps = np.resize(np.arange(len(drawn.rows)), framing.window + 2)
        drawn = Draw(drawn.rows[steps], drawn.codes[steps], np.arange(len(steps)) == len(steps) - 1)
    pauses = bytes([IDLE] * (spec.interval_cycles - spec.beats) + [0] * spec.beats)
    return replace(_scenario(spec, rng, "at the fastest step rate", drawn, pauses), is_paced=True)


def made_up_samples(spec: CoreSpec, count: int, rng: np.random.Generator) -> Samples:
    windows = spec.model.windows
    return made_up_recordings(windows, count, rng) if windows else made_up_codes(spec, count, rng)


def made_up_codes(spec: CoreSpec, count: int, rng: np.random.Generator) -> NDArray[np.int64]:
    """Rows in which each column is at an extreme, or on one side of a threshold. Some test the rule."""
    corners = [[column.min_code, column.max_code] for column in spec.model.layout.columns]
    for variable in spec.model.encoding.variables:
        corners[variable.column] += [code for edge in variable.thresholds for code in (edge - 1, edge)]
    rows = np.column_stack([rng.choice(np.clip(codes, codes[0], codes[1]), count) for codes in corners])
    return with_edge_cases(spec.model, rows, rng)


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
    drawn: Draw,
    pauses: bytes = b"\0",
    *,
    cut_short: bool = False,
    ends_in_reset: bool = False,
) -> Scenario:
    rows, codes, ends = drawn
    beats = spec.input_beats(codes)
    padding = beats[:, -1, spec.sample_bytes - (spec.beats - 1) * spec.beat_bytes :]
    padding[:] = rng.integers(256, size=padding.shape)  # the core must ignore it

    lengths = np.full(len(rows), spec.beats)
    if cut_short and spec.beats > 1:
        places = np.arange(len(rows)) if ends is None else np.flatnonzero(ends)
        cut = np.zeros(len(rows), dtype=bool)
        cut[places] = rng.random(len(places)) < CUT_SHORT_SHARE
        cut[rng.choice(places)] |= ends is None or len(places) > 1  # a lone recording keeps its window
        lengths[cut] = rng.choice([1, spec.beats - 1, *rng.integers(1, spec.beats, 2)], cut.sum())
    whole, final_beats = lengths == spec.beats, lengths.cumsum() - 1

    lasts = ~whole | (rng.random(len(rows)) < BATCH_END_SHARE if ends is None else ends)
    lasts[-1] = True
    beat_lasts = np.zeros(lengths.sum(), dtype=np.uint8)
    beat_lasts[final_beats] = lasts
    due = responses(spec, codes, lasts, whole)

    round_trip = spec.latency_cycles + spec.interval_cycles
    tail_cycles = round_trip + 2  # time for a result too many to show
    if ends_in_reset:  # one of a stream's resets strikes while it works on its last step
        tail_cycles = int(rng.integers(spec.latency_cycles)) if ends is not None and not cut_short else 0
    phase = Phase(
        reset_cycles=int(rng.choice([1, 1, 3])),
        beats_to_accept=len(beat_lasts)
        - (int(rng.integers(lengths[-1] > 1, lengths[-1])) if ends_in_reset else 0),
        results_to_take=0 if ends_in_reset else len(due.samples),
        tail_cycles=tail_cycles,
        patience=spec.startup_cycles + 2 * len(pauses) + 4 * round_trip + int(due.intervals.max()) + 100,
        pauses=pauses,
        lasts=beat_lasts.tobytes(),
        data=beats[np.arange(spec.beats) < lengths[:, np.newaxis]].tobytes(),
    )
    return Scenario(name, phase, rows, codes, final_beats, whole, lasts, due)
