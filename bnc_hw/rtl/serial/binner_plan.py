"""When, and on which comparators, the serial core bins each variable."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bnc_hw.rtl.area import Cost
from bnc_hw.rtl.binning_plan import bits_for, trailing_zeros
from bnc_hw.rtl.config import CoreConfig
from bnc_hw.rtl.serial.rom_plan import ANY, RomPlan
from bnc_hw.rtl.target import Target

MAX_COMPARATORS = 64  # in one unit; their results must be combined within a cycle
REST_OF_A_LANE = 32  # about what the rest of the core takes for each lane, counted in comparators


@dataclass(frozen=True)
class StepFunction:
    """How a variable's bin comes from the beat that holds its column's top byte.

    The bin is `first_bin`, XOR the `flips` of every threshold that the column reaches. That covers any
    order of bins. Thresholds count from the column's lowest code.
    """

    top_byte: int
    bytes: int
    signed: bool
    thresholds: tuple[int, ...]
    flips: tuple[int, ...]
    first_bin: int
    bin_bits: int


@dataclass(frozen=True)
class Job:
    variable: int
    beat: int
    function: StepFunction


@dataclass(frozen=True)
class Unit:
    """Bins one variable at a time, from the `bytes` bytes that end at one of its `top_bytes`."""

    top_bytes: tuple[int, ...]
    bytes: int
    comparators: int
    bin_bits: int


def binning_jobs(config: CoreConfig, variables: Sequence[int]) -> list[Job]:
    """One job for each of these variables, in the order of their arrival."""
    jobs = []
    for index in variables:
        variable = config.model.encoding.variables[index]
        column = config.model.layout.columns[variable.column]
        beat, top_byte = divmod(
            config.model.layout.offsets[variable.column] + column.bytes - 1, config.beat_bytes
        )
        edges = zip(variable.thresholds, variable.bins, variable.bins[1:], strict=False)
        flips = {threshold - column.min_code: low ^ high for threshold, low, high in edges if low != high}
        function = StepFunction(
            top_byte=top_byte,
            bytes=column.bytes,
            signed=column.signed,
            thresholds=tuple(flips),
            flips=tuple(flips.values()),
            first_bin=variable.bins[0],
            bin_bits=bits_for(variable.size),
        )
        jobs.append(Job(index, beat, function))
    return sorted(jobs, key=lambda job: (job.beat, job.function.top_byte))


def _step_counts(jobs: list[Job], comparators: int) -> NDArray[np.int64]:
    return np.array([max(1, -(-len(job.function.thresholds) // comparators)) for job in jobs], dtype=np.int64)


def _words_by_beat(
    beats: NDArray[np.intp], units: NDArray[np.intp], steps: NDArray[np.int64], beat_count: int
) -> NDArray[np.int64]:
    """For each beat, the steps that its busiest unit needs."""
    unit_count = units.max(initial=0) + 1
    loads = np.bincount(beats * unit_count + units, weights=steps, minlength=beat_count * unit_count)
    return loads.reshape(beat_count, unit_count).max(axis=1).astype(np.int64)


def _rising_to(most: int) -> list[int]:
    """Sizes worth trying: all the small ones, and those that split `most` evenly."""
    return sorted({*range(1, min(most, 16) + 1), *(-(-most // parts) for parts in range(1, 17))})


def shared_units(config: CoreConfig, jobs: list[Job], period: int, lanes: int) -> "BinnerPlan":
    """Units that take their thresholds from a ROM: as many as give the least area times interval."""
    beats = np.array([job.beat for job in jobs], dtype=np.intp)
    turns = np.arange(len(jobs)) - np.searchsorted(beats, beats)
    most_thresholds = max((len(job.function.thresholds) for job in jobs), default=0)
    choices = []
    for comparators in _rising_to(min(max(1, most_thresholds), MAX_COMPARATORS)):
        steps = _step_counts(jobs, comparators)
        for units in _rising_to(int(turns.max(initial=0)) + 1):
            cycles = _words_by_beat(beats, turns % units, steps, config.beats).clip(min=1).sum()
            area = units * (comparators + 1) + lanes * REST_OF_A_LANE
            choices.append((area * max(cycles, period), units, comparators))
            if cycles <= max(period, config.beats):
                break
    _, units, comparators = min(choices)
    return BinnerPlan(config, jobs, turns % units, comparators)


def dedicated_units(config: CoreConfig, jobs: list[Job]) -> "BinnerPlan | None":
    """A unit with constant thresholds for each distinct step function, if there are few of those."""
    numbers: dict[StepFunction, int] = {}
    units = [numbers.setdefault(job.function, len(numbers)) for job in jobs]
    if len(numbers) > MAX_COMPARATORS:
        return None
    return BinnerPlan(config, jobs, np.array(units, dtype=np.intp), MAX_COMPARATORS)


class BinnerPlan:
    """A beat takes one step or more. A step with work gives one word, which has a bin from each unit.

    `control` has a row for each step, and `thresholds` one for each word. `places` gives the word and
    the unit of every variable. One with more thresholds than its unit has comparators takes several words.
    """

    def __init__(
        self, config: CoreConfig, jobs: list[Job], units: NDArray[np.intp], comparators: int
    ) -> None:
        beats = np.array([job.beat for job in jobs], dtype=np.intp)
        job_steps = _step_counts(jobs, comparators)
        words_by_beat = _words_by_beat(beats, units, job_steps, config.beats)
        steps_by_beat = words_by_beat.clip(min=1)
        self.beat_bytes = config.beat_bytes
        self.steps = int(steps_by_beat.sum())
        self.words = int(words_by_beat.sum())
        self.steps_by_beat: list[int] = steps_by_beat.tolist()
        self.last_beat_steps = self.steps_by_beat[-1]
        self.bin_bits = {job.variable: job.function.bin_bits for job in jobs}

        first_words = np.cumsum(words_by_beat) - words_by_beat
        schedules: dict[int, dict[int, StepFunction]] = defaultdict(dict)
        taken: dict[tuple[int, int], int] = defaultdict(int)
        self.places: dict[int, tuple[int, int]] = {}
        for job, unit, steps in zip(jobs, units.tolist(), job_steps.tolist(), strict=True):
            word = int(first_words[job.beat]) + taken[job.beat, unit]
            taken[job.beat, unit] += steps
            schedules[unit][word] = job.function
            self.places[job.variable] = word + steps - 1, unit
        self.units = [_unit(list(schedules[unit].values()), comparators) for unit in range(len(schedules))]

        works = np.repeat(words_by_beat > 0, steps_by_beat)
        ends_beat = np.isin(np.arange(self.steps), np.cumsum(steps_by_beat) - 1)
        by_step: dict[Hashable, NDArray[np.integer | np.bool_]] = {"works": works, "ends_beat": ends_beat}
        by_word: dict[Hashable, NDArray[np.integer]] = {}
        for number, unit in enumerate(self.units):
            for name, values in _program(unit, schedules[number], self.words).items():
                if name == "source":  # needed a cycle before the thresholds
                    by_step[number, name] = np.full(self.steps, ANY)
                    by_step[number, name][works] = values
                else:
                    by_word[number, name] = values
        self.control = RomPlan(self.steps, by_step)
        self.thresholds = RomPlan(max(1, self.words), by_word)

    @property
    def history_bytes(self) -> int:
        """How far a unit may reach back before the start of its beat."""
        return max([0, *(unit.bytes - 1 - unit.top_bytes[0] for unit in self.units)])

    def cost(self, target: Target) -> Cost:
        cost = self.control.cost(target) + self.thresholds.cost(target) + target.counter(self.steps)
        cost += target.counter(self.words) + target.registers(8 * (self.history_bytes + self.beat_bytes))
        if self.thresholds.width:
            cost += target.counter(self.words)
        # Units that look at the same bytes share the register that holds them.
        for top_bytes, size in {(unit.top_bytes, unit.bytes) for unit in self.units}:
            cost += target.registers(8 * size, luts=8 * size * target.mux_luts(len(top_bytes)))
        for number, unit in enumerate(self.units):
            for place in range(unit.comparators):
                cost += self._comparator_cost((number, ("headroom", place)), unit, target)
            late: list[Hashable] = [(number, "resumes"), (number, "first_bin")]
            late += [(number, ("flips", place)) for place in range(unit.comparators)]
            varying = self.thresholds.varying_bits(*late)
            gates = target.gate_luts(unit.comparators + varying) + unit.bin_bits - 1
            cost += target.registers(varying) + target.registers(unit.bin_bits, luts=gates)
        return cost

    def _comparator_cost(self, field: Hashable, unit: Unit, target: Target) -> Cost:
        bits = 8 * unit.bytes - trailing_zeros(self.thresholds.mask(field) | 1 << 8 * unit.bytes)
        if self.thresholds.constant(field) is not None:
            return target.registers(1, luts=target.gate_luts(bits) * 0.6)
        if target.shares_cells:  # a carry chain that needs no LUTs
            return target.registers(1, luts=1) + Cost(lutless_cells=bits)
        return target.registers(1, luts=2 * bits if target.lut_inputs == 6 else bits + 2)


def _unit(functions: list[StepFunction], comparators: int) -> Unit:
    return Unit(
        top_bytes=tuple(sorted({function.top_byte for function in functions})),
        bytes=max(function.bytes for function in functions),
        comparators=min(comparators, max(1, *(len(function.thresholds) for function in functions))),
        bin_bits=max(function.bin_bits for function in functions),
    )


def _program(
    unit: Unit, schedule: dict[int, StepFunction], words: int
) -> dict[Hashable, NDArray[np.integer]]:
    """One unit's fields. A column reaches a threshold when adding the `headroom` above it overflows.

    A narrow column lies in the unit's top bytes, where the bytes below it cannot change a comparison.
    """
    source, signed, first_bin, resumes = np.full((4, words), ANY)
    headroom, flips = np.full((2, words, unit.comparators), ANY)
    for start, function in schedule.items():
        count = len(function.thresholds)
        span = slice(start, start + max(1, -(-count // unit.comparators)))
        source[span] = unit.top_bytes.index(function.top_byte)
        signed[span] = function.signed
        first_bin[start] = function.first_bin
        resumes[span], resumes[start] = True, False
        above = (1 << 8 * function.bytes) - np.array(function.thresholds, dtype=np.int64)
        headroom[span] = 0
        headroom[span].flat[:count] = above << 8 * (unit.bytes - function.bytes)
        flips[span].flat[:count] = function.flips
    return {
        "source": source,
        "signed": signed,
        "first_bin": first_bin,
        "resumes": resumes,
        **{("headroom", place): headroom[:, place] for place in range(unit.comparators)},
        **{("flips", place): flips[:, place] for place in range(unit.comparators)},
    }
