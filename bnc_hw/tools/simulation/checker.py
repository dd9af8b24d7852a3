"""Judges a recorded trace against the golden model, the spec's cycles and the rules of AXI4-Stream."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bnc_hw.export.inputs import MADE_UP
from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.sim import phases
from bnc_hw.sim.phases import Trace
from bnc_hw.tools.simulation.stimulus import Scenario

SHOWN_COLUMNS = 20


@dataclass(frozen=True)
class Fault:
    """`kind` is one of: model, unknown, reset, hold, extra, mismatch, latency, interval, hang."""

    kind: str
    cycle: int
    sample: int  # the one that it strikes
    problem: str


def _first(where: NDArray[np.bool_]) -> list[int]:
    return np.flatnonzero(where)[:1].tolist()


class Verdict:
    """What one trace shows. Cycles are rising edges, counted from the scenario's first edge in reset.

    `latencies` has one entry for each result that came, and `intervals` one for each sample but the last.
    """

    def __init__(self, spec: CoreSpec, scenario: Scenario, trace: Trace) -> None:
        self.spec, self.scenario, due = spec, scenario, scenario.due
        self._flags = np.frombuffer(trace.flags, dtype=np.uint8)
        self._cycles = np.frombuffer(trace.cycles, dtype=np.int64)
        self._status_ports = [int(port) for port in trace.model.split()]
        self._offers = self._edges(phases.M_VALID)
        data = np.frombuffer(trace.results, dtype=np.uint8).reshape(len(self._offers), spec.result_bytes)
        self._payloads = np.column_stack([data, self._flags[self._offers] & phases.M_LAST != 0])
        self._is_taken = self._flags[self._offers] & phases.M_READY != 0
        self._taken = self._cycles[self._offers[self._is_taken]]

        self._accepted = self._cycles[self._edges(phases.S_TRANSFER)]
        self._completed = self._accepted[scenario.final_beats[scenario.final_beats < len(self._accepted)]]
        self._asked = self._completed[due.samples[due.samples < len(self._completed)]]
        # A result counts from the edge that first finds it, whether or not it is taken then.
        is_new = np.roll(self._is_taken, 1)
        is_new[:1] = True
        is_new &= self._flags[self._offers] & phases.UNKNOWN == 0
        self._appeared = self._cycles[self._offers[is_new]]
        self._results = self._payloads[is_new][: len(self._asked)]
        expected = np.column_stack([due.results, scenario.lasts[due.samples]])[: len(self._results)]
        self._is_wrong = (self._results != expected).any(axis=1)

        self.latencies = self._appeared[: len(self._results)] - self._asked[: len(self._results)]
        self.intervals = np.diff(self._completed)
        self.fault = min(self._faults(), key=lambda fault: fault.cycle, default=None)

    @property
    def class_indices(self) -> NDArray[np.int64]:
        """The index in each result that is due, and -1 where the core gave none."""
        indices = np.full(len(self.scenario.due.samples), -1)
        indices[: len(self._results)] = [self.spec.result.class_index(bytes(beat)) for beat in self._results]
        return indices

    @property
    def mismatches(self) -> NDArray[np.bool_]:
        """For each result that is due, whether it was wrong, or was waited for and never came."""
        is_bad = np.arange(len(self.scenario.due.samples)) < self.scenario.phase.results_to_take
        is_bad[: len(self._results)] = self._is_wrong
        return is_bad

    @property
    def timing(self) -> tuple[NDArray[np.integer], NDArray[np.integer]]:
        """The latencies, and the intervals after samples that gave a result, less any padding of clips."""
        due = self.scenario.due
        padding, samples = (
            due.latencies - self.spec.latency_cycles,
            due.samples[due.samples < len(self.intervals)],
        )
        return self.latencies - padding[: len(self.latencies)], self.intervals[samples] - padding[
            : len(samples)
        ]

    def describe(self, fault: Fault) -> str:
        """The fault and the sample that it struck, for the user."""
        sample = fault.sample
        row = self.scenario.rows[sample]
        origin = "a made-up row" if row == MADE_UP else f"data row {row + 1}"
        cut = "" if self.scenario.whole[sample] else ", cut short by TLAST"
        columns = zip(self.spec.model.layout.names, self.scenario.codes[sample], strict=True)
        codes = [f"{name}={code}" for name, code in columns]
        shown = " ".join(codes[:SHOWN_COLUMNS]) + (" ..." if len(codes) > SHOWN_COLUMNS else "")
        return (
            f"{fault.problem}\n"
            f"  first bad sample: {origin}{cut}, {self.scenario.name}, on cycle {fault.cycle}\n"
            f"  its wire codes: {shown}"
        )

    def _edges(self, flags: int) -> NDArray[np.intp]:
        return np.flatnonzero(self._flags & (flags | phases.RESET) == flags)

    def _fault_at(self, kind: str, cycle: int, problem: str) -> Fault:
        """A fault that strikes the sample whose result is next."""
        return self._fault_of(kind, cycle, int(np.searchsorted(self._taken, cycle)), problem)

    def _fault_of(self, kind: str, cycle: int, result: int, problem: str) -> Fault:
        samples = self.scenario.due.samples
        sample = samples[min(result, len(samples) - 1)] if len(samples) else 0
        return Fault(kind, int(cycle), int(sample), problem)

    def _faults(self) -> Iterator[Fault]:
        """The first of each kind. Of two on one cycle, the earlier in this order is the cause."""
        if fault := self.scenario.status_fault(self._status_ports):  # it explains any wrong result
            yield self._fault_at(fault[0], 0, fault[1])
        yield from self._unknowns()
        yield from self._broken_rules()
        yield from self._wrong_results()
        yield from self._wrong_cycles()
        yield from self._hangs()

    def _unknowns(self) -> Iterator[Fault]:
        # The first edge in reset still finds the state from before, which may be anything.
        for flag, ports in (
            (phases.UNKNOWN_HANDSHAKE, "s_axis_tready or m_axis_tvalid"),
            (phases.UNKNOWN_RESULT, "m_axis_tdata or m_axis_tlast of a valid result"),
        ):
            for edge in _first(self._flags[1:] & flag != 0):
                yield self._fault_at("unknown", self._cycles[edge + 1], f"{ports} is X or Z")

    def _broken_rules(self) -> Iterator[Fault]:
        after_reset = self._flags[1 : self.scenario.phase.reset_cycles + 1]
        for cycle in _first(after_reset & (phases.S_READY | phases.M_VALID) != 0):
            yield self._fault_at(
                "reset", cycle + 1, "s_axis_tready or m_axis_tvalid is high in spite of reset"
            )
        # A simulator may give one edge before the trace's first.
        for cycle in self._accepted[self._accepted < self.scenario.wait_cycles - 1][:1]:
            problem = (
                f"s_axis_tready is high within the wait of {self.scenario.wait_cycles} cycles after power-up"
            )
            yield self._fault_at("reset", cycle, problem)
        stalled = np.flatnonzero(~self._is_taken & (self._offers + 1 < len(self._flags)))
        dropped = self._flags[self._offers[stalled] + 1] & phases.M_VALID == 0
        for offer in stalled[dropped][:1]:
            yield self._fault_at(
                "hold",
                self._cycles[self._offers[offer] + 1],
                "m_axis_tvalid fell before its result was taken",
            )
        held = stalled[~dropped]
        for offer in held[(self._payloads[held] != self._payloads[held + 1]).any(axis=1)][:1]:
            yield self._fault_at(
                "hold", self._cycles[self._offers[offer] + 1], "a result changed while it waited to be taken"
            )

    def _wrong_results(self) -> Iterator[Fault]:
        asked_before = np.searchsorted(self._asked, self._appeared)
        for result in _first(asked_before <= np.arange(len(self._appeared))):
            yield self._fault_at(
                "extra", self._appeared[result], "the core gave a result that no sample asked for"
            )
        for result in _first(self._is_wrong):
            yield self._fault_of("mismatch", self._appeared[result], result, self._difference(result))

    def _difference(self, result: int) -> str:
        given, wanted = self._results[result, :-1].tobytes(), self.scenario.due.results[result].tobytes()
        if given == wanted:
            return (
                f"m_axis_tlast is {self._results[result, -1]}, unlike s_axis_tlast on the sample's last beat"
            )
        return f"the core gave {self._spell(given)} where the golden model gives {self._spell(wanted)}"

    def _spell(self, result: bytes) -> str:
        spec = self.spec
        if result == spec.result.cut_short:
            return "all ones (cut short)"
        index = spec.result.class_index(result)
        label = repr(spec.model.classes[index]) if index < len(spec.model.classes) else "no such class"
        label = "rejected" if index == spec.result.reject_index else label
        if not spec.scores:
            return f"class {index} ({label})"
        return f"class {index} ({label}) with sums {spec.result.scores(result)}"

    def _wrong_cycles(self) -> Iterator[Fault]:
        if self.scenario.has_pause(phases.STALL):
            return
        latencies = self.scenario.due.latencies
        for result in _first(self.latencies != latencies[: len(self.latencies)]):
            problem = f"a result took {self.latencies[result]} cycles, and the latency is {latencies[result]}"
            yield self._fault_of("latency", self._appeared[result], result, problem)
        if self.scenario.has_pause(phases.IDLE) and not self.scenario.is_paced:
            return
        intervals = self.scenario.due.intervals
        if self.scenario.is_paced:
            intervals = np.full_like(intervals, len(self.scenario.phase.pauses))
        for sample in _first(self.intervals != intervals[: len(self.intervals)]):
            apart, promised = self.intervals[sample], intervals[sample]
            problem = f"samples went in {apart} cycles apart, and the interval is {promised}"
            yield Fault("interval", int(self._completed[sample + 1]), sample + 1, problem)

    def _hangs(self) -> Iterator[Fault]:
        phase = self.scenario.phase
        if len(self._accepted) < phase.beats_to_accept or len(self._taken) < phase.results_to_take:
            owed = len(self._taken) < len(self._asked)
            stuck = "a result never came" if owed else "s_axis_tready stays low"
            counts = f"{len(self._completed)} samples went in and {len(self._taken)} results came out"
            yield self._fault_at("hang", self._cycles[-1] + 1, f"the core hangs: {stuck}. {counts}")
