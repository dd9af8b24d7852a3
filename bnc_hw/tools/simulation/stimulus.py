"""What every simulator plays to a core, with the results that the golden model expects."""

import warnings
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from bnc_hw.errors import BncWarning
from bnc_hw.export.inputs import MADE_UP, Draw, Samples, as_recordings, input_of
from bnc_hw.export.vectors import made_up_codes
from bnc_hw.rtl.responses import Responses, responses
from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.sim.phases import IDLE, STALL, Phase
from bnc_hw.tools.simulation.close_calls import find_close_calls

CUT_SHORT_SHARE = 0.2
MAX_INTERPRETED_CYCLES = 5_000_000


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
    wait_cycles: int = 0  # in its first so many cycles, the core must take no beat

    def has_pause(self, kind: int) -> bool:
        return bool((np.frombuffer(self.phase.pauses, dtype=np.uint8) & kind).any())

    @property
    def cycles(self) -> int:
        """About how long it takes."""
        return len(self.codes) * len(self.phase.pauses) if self.is_paced else int(self.due.intervals.sum())

    def status_fault(self, ports: list[int]) -> tuple[str, str] | None:
        """The kind and the problem, if the core's status ports end with the wrong values."""
        return None


def _pieces(given: Draw, count: int) -> list[Draw]:
    """Up to so many, cut between recordings."""
    ends = np.union1d(np.flatnonzero(given.lasts) + 1, [len(given.rows)])
    evenly = np.linspace(0, ends[-1], count + 1)[1:]
    cuts = np.unique([ends[np.abs(ends - each).argmin()] for each in evenly])
    return [given.take(slice(first, stop)) for first, stop in pairwise([0, *cuts])]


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


def lead_in_cycles(spec: CoreSpec) -> int:
    """What the samples take that come before the first one with a class: all but one of a window's."""
    return (spec.model.layout.framing.window - 1) * spec.step_cycles


def from_power_up(spec: CoreSpec, scenarios: list[Scenario]) -> list[Scenario]:
    """For the top module, which waits after power-up. The first scenario begins then."""
    return [replace(scenarios[0], wait_cycles=spec.startup_cycles), *scenarios[1:]]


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
    core_input = input_of(spec.model)
    core_input.framing.require_result(as_recordings(samples).lengths, "simulate")
    given = core_input.draw(samples)
    scenarios = [full_rate(spec, piece, seed=seed) for piece in _pieces(given, runs)]
    if stress_samples:
        scenarios += stress(spec, given.codes, samples=stress_samples, seed=seed)
    if close_calls:
        rng = np.random.default_rng([seed, 4])
        known = np.concatenate([given.codes, made_up_codes(spec, max(len(given.codes) // 4, 256), rng)])
        if len(found := find_close_calls(spec, known, close_calls, rng)):
            scenarios.append(_scenario(spec, rng, "on close calls", core_input.draw(found).as_made_up()))
    if made_up:
        return [replace(scenario, rows=np.full(len(scenario.rows), MADE_UP)) for scenario in scenarios]
    return scenarios


def full_rate(spec: CoreSpec, given: Draw, *, seed: int = 0) -> Scenario:
    """Every sample in order, with no gap or stall. A lone row goes twice, so that there is an interval."""
    drawn = given.take(np.zeros(2, dtype=np.intp)) if len(given.rows) == 1 else given
    # Where TLAST may clear a stage's state, more of them would give other results than `predict` does.
    scenario = _scenario(spec, np.random.default_rng(seed), "at full rate", drawn, vary_lasts=spec.reach == 0)
    return replace(scenario, reported=np.flatnonzero(scenario.due.is_answer)[: len(given.rows)])


def stress(spec: CoreSpec, codes: NDArray[np.integer], *, samples: int, seed: int = 0) -> list[Scenario]:
    """Gaps, back-pressure, early TLAST and resets, with up to `samples` samples in each scenario."""
    core_input = input_of(spec.model)
    rng = np.random.default_rng([seed, 1])
    in_flight = min(samples, spec.latency_cycles // spec.interval_cycles + 3)

    def scenario(name: str, count: int, pauses: int = 0, *, reset: bool = False) -> Scenario:
        drawn = core_input.stress_samples(spec, codes, count, rng)
        options = {"cut_short": pauses != 0, "ends_in_reset": reset}
        return _scenario(spec, rng, name, drawn, _pauses(spec, rng, pauses), **options)

    scenarios = [
        scenario("before a reset", in_flight, reset=True),
        scenario("with gaps in the input, after a reset", samples, IDLE),
        scenario("with back-pressure, before a reset", in_flight + 2, STALL, reset=True),
        scenario("with gaps and back-pressure, after a reset", samples, IDLE | STALL),
    ]
    return scenarios + [_paced(spec, rng, drawn) for drawn in core_input.paced_samples(spec, samples, rng)]


def _paced(spec: CoreSpec, rng: np.random.Generator, drawn: Draw) -> Scenario:
    """A sensor at the fastest rate that the core promises."""
    pauses = bytes([IDLE] * (spec.interval_cycles - spec.beats) + [0] * spec.beats)
    return replace(_scenario(spec, rng, "at the fastest step rate", drawn, pauses), is_paced=True)


def made_up_samples(spec: CoreSpec, count: int, rng: np.random.Generator) -> Samples:
    return input_of(spec.model).made_up(spec, count, rng)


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
    vary_lasts: bool = True,
) -> Scenario:
    core_input, rows, codes = input_of(spec.model), drawn.rows, drawn.codes
    beats = spec.input_beats(codes)
    padding = beats[:, -1, spec.sample_bytes - (spec.beats - 1) * spec.beat_bytes :]
    padding[:] = rng.integers(256, size=padding.shape)  # the core must ignore it

    lengths = np.full(len(rows), spec.beats)
    if cut_short and spec.beats > 1:
        places = core_input.places_to_cut(drawn)
        cut = np.zeros(len(rows), dtype=bool)
        cut[places] = rng.random(len(places)) < CUT_SHORT_SHARE
        cut[rng.choice(places)] |= len(places) > 1  # a lone recording keeps its window
        lengths[cut] = rng.choice([1, spec.beats - 1, *rng.integers(1, spec.beats, 2)], cut.sum())
    whole, final_beats = lengths == spec.beats, lengths.cumsum() - 1

    lasts = ~whole | (core_input.varied_lasts(drawn, rng) if vary_lasts else drawn.lasts)
    lasts[-1] = True
    beat_lasts = np.zeros(lengths.sum(), dtype=np.uint8)
    beat_lasts[final_beats] = lasts
    due = responses(spec, codes, lasts, whole)

    round_trip = spec.latency_cycles + spec.interval_cycles
    tail_cycles = round_trip + 2  # time for a result too many to show
    if ends_in_reset:
        tail_cycles = 0 if cut_short else core_input.cycles_to_reset(spec, rng)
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
