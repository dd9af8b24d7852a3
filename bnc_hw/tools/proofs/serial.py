"""The proofs of a serial core, and its second half: from the stored bins to the result."""

from collections.abc import Iterator
from functools import partial, reduce

from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.tools.proofs.design import Design
from bnc_hw.tools.proofs.handshake import ASSUMPTION, prove_rules
from bnc_hw.tools.proofs.matching import prove_outcome
from bnc_hw.tools.proofs.results import GaveUp, Proof, ProofFailed
from bnc_hw.tools.proofs.samples import Outcome, Sample, input_ports, is_cut_short, output_ports
from bnc_hw.tools.proofs.serial_input import InputHalf
from bnc_hw.tools.proofs.stalls import Stalls
from bnc_hw.tools.proofs.symbolic.machine import Machine, State, States
from bnc_hw.tools.proofs.symbolic.terms import Terms, Word, X

MAX_SAMPLES_TO_REPEAT = 32  # a sound core takes a few

Ages = tuple[int, ...]  # of the samples that still matter, in cycles since their `starts_tables`


def prove_serial(spec: CoreSpec, design: Design, max_states: int) -> Iterator[Proof]:
    terms = Terms()
    stalls, sample = Stalls(design, terms), Sample(spec, terms)
    yield from prove_rules(spec, stalls, ("reset", "valid_holds"), ())
    _check_for_counters(spec, stalls)
    first = InputHalf(spec, stalls, sample, max_states)
    first.check_progress()
    second = _TablesHalf(spec, stalls, first, max_states)

    depth = min((half.depth for half in (first, second) if half.depth is not None), default=None)
    states = len(first.states) + len(second.states)
    method = (
        f"a visit to {'all ' if depth is None else ''}{states:,} states of the control logic's two halves"
    )
    problem = f"the control logic has more than {max_states:,} states: raise --max-states"
    proof = partial(Proof, status="proved", method=method, assumes=ASSUMPTION)
    if depth is not None:
        proof = partial(proof, status="bounded", depth=depth, problem=problem)
    yield from map(proof, ("none_lost", "none_made_up", "no_hang"))
    second.check_data_holds()
    yield proof("data_holds")
    if depth is not None:
        raise GaveUp(problem)
    yield from prove_outcome(spec, terms, second.run(sample))


def _check_for_counters(spec: CoreSpec, stalls: Stalls) -> None:
    """At full rate, a sound core's control soon repeats itself. With a long counter, no visit would end."""
    design, control = stalls.design, stalls.control()
    ready = {"ready": design.port_nets("s_axis_tready")}
    machine = Machine(
        design, stalls.terms, control, fixed=stalls.moving, forced=input_ports(design), watched=ready
    )
    state, beats = machine.state(stalls.after_reset(control)), 0
    ends: list[State] = []
    for _ in range(spec.latency_cycles + (MAX_SAMPLES_TO_REPEAT + 2) * spec.interval_cycles):
        state, seen = machine.step(state, valid=(1,), last=(0,))
        beats += seen["ready"] == (1,)
        if beats == spec.beats:
            if state in ends:
                return
            beats, ends = 0, [*ends, state]
    if len(ends) > MAX_SAMPLES_TO_REPEAT:
        counting = (net for net, a, b in zip(machine.registers, *ends[-2:], strict=True) if a != b)
        raise GaveUp(
            f"{design.name_of(next(counting))} keeps counting for over {MAX_SAMPLES_TO_REPEAT} samples, so "
            "the control logic has too many states to visit: keep it from steering the result"
        )


class _TablesHalf:
    """It takes the probes `starts_tables` and `cut_short` as `InputHalf` promises them, and all else as X."""

    def __init__(self, spec: CoreSpec, stalls: Stalls, first: InputHalf, max_states: int) -> None:
        self._spec, self._stalls, self._first, design = spec, stalls, first, stalls.design
        self._due = spec.latency_cycles - (first.delay or 0)
        self._forced = {"starts_tables": first.starts_tables, "cut_short": first.cut_short}
        before = design.cone(first.starts_tables + first.cut_short, stop=stalls.registers)
        # What reads `cut_short` is left X, so that wire can stay low here.
        registers = stalls.others - before - design.registers_reading(first.cut_short)
        sums = {role: design.probe(role, optional=True) for role in ("table_sum", "table_sum_valid")}
        self._machine = Machine(
            design,
            stalls.terms,
            registers,
            fixed=stalls.moving,
            forced=self._forced,
            watched=output_ports(design) | sums,
            entries=design.probed_wires("entries"),
        )
        self._control = stalls.control()
        self.states: States[Ages] = States(self._machine, self._control)
        start = self._machine.state(stalls.after_reset(registers))
        self.depth = self.states.explore(((), start), self._follow, max_states)
        if spec.beats > 1 and not is_cut_short(
            self._machine.step(self._machine.state({}), cut_short=(1,))[1]
        ):
            raise ProofFailed("the result of a sample that TLAST cuts short is not all ones", "matches_model")

    def _may_start(self, ages: Ages) -> bool:
        return self._first.delay is not None and (not ages or ages[-1] >= self._first.period)

    def _follow(self, ages: Ages, state: State) -> Iterator[tuple[Ages, State]]:
        for starts_tables in range(1 + self._may_start(ages)):
            now = (*ages, 0) if starts_tables else ages
            following, seen = self._machine.step(state, starts_tables=(starts_tables,), cut_short=(0,))
            if seen["m_valid"] != (self._due in now,):
                if self._due in now:
                    raise ProofFailed("a sample's result is not valid after the latency", "none_lost")
                raise ProofFailed("a result can be valid when none is due", "none_made_up")
            yield tuple([age + 1 for age in now if age < max(self._due, self._first.period - 1)]), following

    def check_data_holds(self) -> None:
        """A result that is not taken is the same in the next cycle. From then on, every register holds."""
        stalls, design = self._stalls, self._stalls.design
        fixed = stalls.running | {design.port_nets("m_axis_tready")[0]: 0}
        forced = {"cut_short": self._first.cut_short}
        machine = Machine(
            design, stalls.terms, stalls.live, fixed=fixed, forced=forced, watched=output_ports(design)
        )
        cases = {
            (self.states.without_data(state), 0) for ages, state in self.states.items() if self._due in ages
        }
        if self._spec.beats > 1:
            cases.add((self._machine.state({}), 1))
        for state, cut_short in cases:
            known = {net: value for net, value in self._machine.named(state).items() if value != X}
            stalled, shown = machine.step(
                machine.state(stalls.any_state | stalls.moving | known), cut_short=(cut_short,)
            )
            if machine.step(stalled)[1] != shown or any(X in word for word in shown.values()):
                raise ProofFailed("the payload can change in the cycle after a stall", "data_holds")

    def run(self, sample: Sample) -> Outcome:
        """The symbolic sample, from every state in which it can start. The next may follow at any time."""
        machine, first, join = self._machine, self._first, self._stalls.terms.join
        # The first half's registers are the handover's, so many states differ no more without them.
        shared = dict.fromkeys(first.machine.registers, X)
        starts = (
            machine.named(state) | shared for ages, state in self.states.items() if self._may_start(ages)
        )
        earlier = [*map(machine.named, {machine.state(start) for start in starts})]
        handovers = [first.machine.named(state) for _, state in first.handovers.items()]
        # Each state comes with the cycles since the latest `starts_tables`, up to the period.
        states = [
            (first.period, state) for state in {machine.state(a | b) for a in earlier for b in handovers}
        ]
        if not states:
            raise ProofFailed("no sample ever reaches the tables")
        sums: list[Word | None] = []
        for age in range(self._due + 1):
            following: States[int] = States(machine, self._control)
            views = []
            for since, state in states:
                for starts_tables in range(age == 0, 1 + (since == first.period)):
                    after, view = machine.step(state, starts_tables=(starts_tables,), cut_short=(0,))
                    following.add(1 if starts_tables else min(since + 1, first.period), after)
                    views.append(view)
            seen = {name: reduce(join, (view[name] for view in views)) for name in views[0]}
            if seen["table_sum_valid"] == (1,):
                sums.append(None if X in seen["table_sum"] else seen["table_sum"] or None)
            states = following.items()
        classes = len(self._spec.model.classes)
        sums = ([None] * classes + sums)[-classes:]
        return Outcome(sample, seen["m_data"], seen["m_last"], sums, sticky=True)
