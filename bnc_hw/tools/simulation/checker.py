"""Judges a recorded trace against the golden model, the spec's cycles and the rules of AXI4-Stream."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.sim import phases
from bnc_hw.sim.phases import Trace
from bnc_hw.tools.simulation.stimulus import MADE_UP, Scenario

SHOWN_COLUMNS = 20


@dataclass(frozen=True)
class Fault:
    """`kind` is one of: unknown, reset, hold, extra, mismatch, latency, interval, hang."""

    kind: str
    cycle: int
    sample: int
    problem: str


def _first(where: NDArray[np.bool_]) -> list[int]:
    return np.flatnonzero(where)[:1].tolist()


class Verdict:
    """What one trace shows. Cycles are rising edges, counted from the scenario's first edge in reset."""

    def __init__(self, spec: CoreSpec, scenario: Scenario, trace: Trace) -> None:
        self.spec, self.scenario = spec, scenario
        self._flags = np.frombuffer(trace.flags, dtype=np.uint8)
        self._offers = self._edges(phases.M_VALID)
        data = np.frombuffer(trace.results, dtype=np.uint8).reshape(len(self._offers), spec.result_bytes)
        self._payloads = np.column_stack([data, self._flags[self._offers] & phases.M_LAST != 0])
        self._is_taken = self._flags[self._offers] & phases.M_READY != 0
        self._taken = self._offers[self._is_taken]

        self._accepted = self._edges(phases.S_TRANSFER)
        self._completed = self._accepted[scenario.final_beats[scenario.final_beats < len(self._accepted)]]
        # A result counts from the edge that first finds it, whether or not it is taken then.
        is_new = np.roll(self._is_taken, 1)
        is_new[:1] = True
        is_new &= self._flags[self._offers] & phases.UNKNOWN == 0
        self._appeared = self._offers[is_new]
        self._results = self._payloads[is_new][: len(self._completed)]
        expected = np.column_stack([scenario.results, scenario.lasts])[: len(self._results)]
        self._is_wrong = (self._results != expected).any(axis=1)

        self.latencies = self._appeared[: len(self._results)] - self._completed[: len(self._results)]
        self.intervals = np.diff(self._completed)
        self.fault = min(self._faults(), key=lambda fault: fault.cycle, default=None)

    @property
    def class_indices(self) -> NDArray[np.int64]:
        """The core's answer for each sample, and -1 where it gave none."""
        indices = np.full(len(self.scenario.rows), -1)
        indices[: len(self._results)] = [self.spec.result.class_index(bytes(beat)) for beat in self._results]
        return indices

    def mismatches_among_first(self, samples: int) -> int:
        """Results that were wrong, or were due and never came."""
        missing = min(samples, self.scenario.phase.results_to_take) - len(self._results)
        return int(self._is_wrong[:samples].sum()) + max(0, missing)

    def describe(self, fault: Fault) -> str:
        """The fault and the sample that it struck, for the user."""
        sample = min(fault.sample, len(self.scenario.rows) - 1)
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
        return Fault(kind, int(cycle), int(np.searchsorted(self._taken, cycle)), problem)

    def _faults(self) -> Iterator[Fault]:
        """The first of each kind. Of two on one cycle, the earlier in this order is the cause."""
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
            for cycle in _first(self._flags[1:] & flag != 0):
                yield self._fault_at("unknown", cycle + 1, f"{ports} is X or Z")

    def _broken_rules(self) -> Iterator[Fault]:
        after_reset = self._flags[1 : self.scenario.phase.reset_cycles + 1]
        for cycle in _first(after_reset & (phases.S_READY | phases.M_VALID) != 0):
            yield self._fault_at(
                "reset", cycle + 1, "s_axis_tready or m_axis_tvalid is high in spite of reset"
            )
        stalled = np.flatnonzero(~self._is_taken & (self._offers + 1 < len(self._flags)))
        dropped = self._flags[self._offers[stalled] + 1] & phases.M_VALID == 0
        for offer in stalled[dropped][:1]:
            yield self._fault_at(
                "hold", self._offers[offer] + 1, "m_axis_tvalid fell before its result was taken"
            )
        held = stalled[~dropped]
        for offer in held[(self._payloads[held] != self._payloads[held + 1]).any(axis=1)][:1]:
            yield self._fault_at(
                "hold", self._offers[offer] + 1, "a result changed while it waited to be taken"
            )

    def _wrong_results(self) -> Iterator[Fault]:
        samples_before = np.searchsorted(self._completed, self._appeared)
        for sample in _first(samples_before <= np.arange(len(self._appeared))):
            yield self._fault_at(
                "extra", self._appeared[sample], "the core gave a result that no sample asked for"
            )
        for sample in _first(self._is_wrong):
            yield Fault("mismatch", int(self._appeared[sample]), sample, self._difference(sample))

    def _difference(self, sample: int) -> str:
        given, wanted = self._results[sample, :-1].tobytes(), self.scenario.results[sample].tobytes()
        if given == wanted:
            return (
                f"m_axis_tlast is {self._results[sample, -1]}, unlike s_axis_tlast on the sample's last beat"
            )
        return f"the core gave {self._spell(given)} where the golden model gives {self._spell(wanted)}"

    def _spell(self, result: bytes) -> str:
        spec = self.spec
        if result == spec.result.cut_short:
            return "all ones (cut short)"
        index = spec.result.class_index(result)
        label = repr(spec.model.classes[index]) if index < len(spec.model.classes) else "no such class"
        if not spec.scores:
            return f"class {index} ({label})"
        return f"class {index} ({label}) with sums {spec.result.scores(result)}"

    def _wrong_cycles(self) -> Iterator[Fault]:
        if self.scenario.has_pause(phases.STALL):
            return
        latency, interval = self.spec.latency_cycles, self.spec.interval_cycles
        for sample in _first(self.latencies != latency):
            problem = f"a result took {self.latencies[sample]} cycles, and the latency is {latency}"
            yield Fault("latency", int(self._appeared[sample]), sample, problem)
        if self.scenario.has_pause(phases.IDLE):
            return
        for sample in _first(self.intervals != interval):
            problem = f"samples went in {self.intervals[sample]} cycles apart, and the interval is {interval}"
            yield Fault("interval", int(self._completed[sample + 1]), sample + 1, problem)

    def _hangs(self) -> Iterator[Fault]:
        phase = self.scenario.phase
        if len(self._accepted) < phase.beats_to_accept or len(self._taken) < phase.results_to_take:
            owed = len(self._taken) < len(self._completed)
            stuck = "a result never came" if owed else "s_axis_tready stays low"
            counts = f"{len(self._completed)} samples went in and {len(self._taken)} results came out"
            yield self._fault_at("hang", len(self._flags), f"the core hangs: {stuck}. {counts}")
