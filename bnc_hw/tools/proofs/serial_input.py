"""A serial core's first half, from the beats to the stored bins, in every state that it can reach."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np

from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.tools.proofs.results import ProofFailed
from bnc_hw.tools.proofs.samples import Offer, Sample, input_ports
from bnc_hw.tools.proofs.stalls import Stalls
from bnc_hw.tools.proofs.symbolic.machine import Machine, State, States
from bnc_hw.tools.proofs.symbolic.terms import Word, number

ARRIVING = -1
MAX_TIMER_BITS = 24  # its every count is tried


class Place(NamedTuple):
    beat: int = 0  # the next one
    discarding: bool = False  # a sample was cut short, and its result is still to come
    ages: tuple[int, ...] = ()  # of the whole samples that wait for `starts_tables`, since their last beats
    tracked: int | None = None  # the age of the symbolic sample, or ARRIVING


class InputHalf:
    """The halves run side by side, and together have too many states to visit. So each is explored alone.

    This one promises the other that the probe `starts_tables` is high exactly `delay` cycles after the last
    beat of each whole sample, that those beats lie `period` cycles apart or more, and that the probe
    `cut_short` is high exactly when the result of a sample cut short is due. `handovers` has its states at
    the symbolic sample's `starts_tables`.

    The timer that paces samples is left free. Each step shows that it is loaded at a sample's end, and that
    it otherwise counts down to -1.
    """

    def __init__(self, spec: CoreSpec, stalls: Stalls, sample: Sample, max_states: int) -> None:
        self._spec, self._sample, self._terms, design = spec, sample, stalls.terms, stalls.design
        self.starts_tables = design.probed_bit("starts_tables")
        self.cut_short = design.probed_bit("cut_short")
        timer = design.probe("sample_timer")
        if len(timer) > MAX_TIMER_BITS:
            raise ProofFailed(f"the timer that paces samples has more than {MAX_TIMER_BITS} bits")
        if not stalls.others.issuperset(timer) or stalls.after_reset(timer)[timer[-1]] != 1:
            raise ProofFailed("the timer that paces samples is no register, or a reset does not end it")
        rams = [net for net in stalls.others if isinstance(net, tuple)]
        later = design.fan_out(self.starts_tables, stop=stalls.registers) - {*self.starts_tables}
        registers = stalls.others - (later - design.cone(rams, stop=stalls.registers))
        watched = {
            "starts_tables": self.starts_tables,
            "cut_short": self.cut_short,
            "timer": design.next_values(timer),
        }
        self.machine = Machine(
            design,
            self._terms,
            registers,
            fixed=stalls.moving,
            forced=input_ports(design) | {"timer": timer},
            watched=watched | {"ready": design.port_nets("s_axis_tready")},
        )
        self._count = self._terms.variables(len(timer) - 1)
        self._counts_down: set[Word] = set()
        self._loads: set[int] = set()  # as cycles until the time is up
        self._delays: set[int] = set()
        self._longest_age = -1
        self._waits: dict[Hashable, set[Hashable]] = {}  # what follows a state whose beat is not taken
        self.states: States[Place] = States(self.machine, stalls.control())
        self.handovers: States[None] = States(self.machine, stalls.control())
        start = Place(), self.machine.state(stalls.after_reset(registers))
        self.depth = self.states.explore(start, self._follow, max_states)
        self.delay = min(self._delays, default=None)
        self.period = min(self._loads, default=1)

    def _follow(self, place: Place, state: State) -> Iterator[tuple[Place, State]]:
        if place.tracked is None and place.beat:
            return  # this sample was also followed as the symbolic one
        for time_is_up in 0, 1:
            after, following, ready = self._step(place, state, Offer(), time_is_up, 0)
            yield after, following
            if not ready:
                after, following, _ = self._step(place, state, Offer((1,)), time_is_up, 0)
                if time_is_up:
                    self._waits.setdefault(self._control(place, state), set()).add(
                        self._control(after, following)
                    )
                yield after, following
                continue
            # Each sample may be the symbolic one. An earlier one goes on beside samples that are X.
            versions = [(place, state)] if place.beat or place.tracked is not None else []
            if place.beat == 0:
                versions.append((place._replace(tracked=ARRIVING), self.states.without_data(state)))
            for own_place, own_state in versions:
                for offer in self._sample.offers(place.beat, is_this=own_place.tracked == ARRIVING):
                    yield self._step(own_place, own_state, offer, time_is_up, 1)[:2]

    def _control(self, place: Place, state: State) -> Hashable:
        return self.states.key(place._replace(tracked=None), state)

    def _step(
        self, place: Place, state: State, offer: Offer, time_is_up: int, taken: int
    ) -> tuple[Place, State, int]:
        timer = (*self._count, time_is_up)
        following, seen = self.machine.step(
            state, valid=offer.valid, last=offer.last, data=offer.data, timer=timer
        )
        beat, discarding, ages, tracked = place
        [ready] = seen["ready"]
        if ready > 1 or (offer.valid == (1,) and ready != taken):
            raise ProofFailed(
                f"s_axis_tready is undefined, or depends on the beat, at beat {beat}", "no_hang"
            )
        if seen["cut_short"] != (discarding & time_is_up,):
            name = "none_lost" if seen["cut_short"] == (0,) else "none_made_up"
            raise ProofFailed("the result of a sample cut short does not come when it is due", name)
        if taken and (discarding or (beat == self._spec.beats - 1 and not time_is_up)):
            raise ProofFailed(f"beat {beat} can be taken before the core has room for it", "none_lost")
        if self._starts_tables(ages, seen["starts_tables"]):
            if tracked == ages[0]:
                self.handovers.add(None, state)
                tracked = None
            ages = ages[1:]

        ends = taken and offer.last != (0,)
        if ends:
            self._check_load(seen["timer"], cut_short=offer.cuts_short)
            ages += () if offer.cuts_short else (0,)
            if tracked == ARRIVING:
                tracked = None if offer.cuts_short else 0
        elif seen["timer"] != timer if time_is_up else not self._is_one_less(seen["timer"]):
            raise ProofFailed("the timer that paces samples does not count down", "none_lost")
        after = Place(
            0 if ends else beat + taken,
            bool(ends and offer.cuts_short) or (discarding and not time_is_up),
            tuple([age + 1 for age in ages]),
            tracked if tracked in (None, ARRIVING) else tracked + 1,
        )
        return after, following, ready

    def _starts_tables(self, ages: tuple[int, ...], starts_tables: Word) -> bool:
        if starts_tables == (1,) and ages:
            self._delays.add(ages[0])
        elif starts_tables != (0,):
            raise ProofFailed("the tables can be read without a whole sample", "none_made_up")
        elif ages:
            self._longest_age = max(self._longest_age, ages[0])
        if len(self._delays) > 1 or self._longest_age >= min([*self._delays, self._spec.latency_cycles]):
            raise ProofFailed("the tables are not read a fixed time after each sample", "none_lost")
        return starts_tables == (1,)

    def _check_load(self, timer: Word, *, cut_short: bool) -> None:
        count = number(timer)
        if count is None or timer[-1] or (cut_short and count + 2 != self._spec.latency_cycles):
            raise ProofFailed("a sample's end loads a wrong count into the timer", "none_lost")
        if not cut_short and count + 2 > self._spec.interval_cycles:
            raise ProofFailed(
                f"the timer keeps samples {count + 2} cycles apart: over the interval", "no_hang"
            )
        self._loads.add(count + 2)

    def _is_one_less(self, timer: Word) -> bool:
        if timer not in self._counts_down:
            counts = np.arange(1 << len(self._count))
            bits = {term: (counts >> bit & 1).astype(np.uint8) for bit, term in enumerate(self._count)}
            if not bits.keys() >= {term for term in self._terms.cone(timer) if not self._terms.inputs[term]}:
                return False
            found = self._terms.evaluate(timer, bits)
            if any((values != (counts - 1) >> bit & 1).any() for bit, values in enumerate(found)):
                return False
            self._counts_down.add(timer)
        return True

    def check_progress(self) -> None:
        """A beat waits for the timer, and after that for a run of states that must not be too long."""
        spec, waiting = self._spec, set(self._waits)
        for _ in range(spec.latency_cycles + spec.interval_cycles + 1 - max(self._loads, default=1)):
            waiting = {after for state in waiting for after in self._waits[state] if after in self._waits}
        if waiting:
            raise ProofFailed("a beat on offer can wait longer than the latency plus the interval", "no_hang")
