"""Plays phases to a core that LLVM has compiled. Its inner loop is `phases.Recorder`, as machine code."""

import ctypes
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from threading import Event
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnc_hw.jit import kernel
from bnc_hw.progress import Progress

from .llvm_model import Model
from .phases import (
    IDLE,
    M_LAST,
    M_READY,
    M_VALID,
    RESET,
    S_READY,
    S_VALID,
    STALL,
    STATUS_PORTS,
    Load,
    Phase,
    Trace,
)

CYCLES_A_CALL = 1 << 14  # between calls, the trace is copied out and Ctrl-C is seen
RUNNING, FINISHED, GAVE_UP = range(3)
_ROLES = ("data", "valid", "last", "ready")
_PORTS = ("aresetn", *(f"{side}_axis_t{role}" for side in "sm" for role in _ROLES))

Bytes = NDArray[np.uint8]


def play(model: Model, phases: Sequence[Phase], firsts: Sequence[int]) -> list[Trace]:
    """A thread powers up a core of its own at each of `firsts`, whose last entry is the number of phases."""
    stopped = Event()
    runs = [phases[first:stop] for first, stop in pairwise(firsts)]
    beats = sum(phase.beats_to_accept for phase in phases)
    with Progress("Simulating", beats) as shown, ThreadPoolExecutor(len(runs)) as threads:
        try:
            played = list(threads.map(lambda run: _Bench(model, stopped, shown).play(run), runs))
        finally:
            stopped.set()
    traces: list[Trace] = []
    for run, its_traces in zip(runs, played, strict=True):
        traces += its_traces
        if len(its_traces) < len(run):
            break
    return traces


class _Bench:
    def __init__(self, model: Model, stopped: Event, shown: Progress) -> None:
        self._shown = shown
        self._ports, self._state, self._stopped = model.ports, model.initial.copy(), stopped
        self._tick = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(model.address)

    def play(self, phases: Sequence[Phase]) -> list[Trace]:
        traces = []
        for phase in phases:
            self._load(Load(phase))
            traces.append(trace := Trace())
            ending = self._play(phase, trace)
            trace.model = " ".join(str(self._get(name)) for name in STATUS_PORTS if name in self._ports)
            if ending != FINISHED:
                break
        return traces

    def _get(self, port: str) -> int:
        return int(self._state[self._ports[port].start])

    def _set(self, **ports: int) -> None:
        for port, value in ports.items():
            self._state[self._ports[port].start] = value

    def _load(self, load: Load) -> None:
        while not load.is_over:
            data, valid, last = load.beat
            self._set(aresetn=1, s_axis_tvalid=0, s_load_tdata=data, s_load_tvalid=valid, s_load_tlast=last)
            self._tick(self._state.ctypes.data)
            self._set(s_load_tvalid=0)
            load.record(bool(self._get("s_load_tready")))

    def _play(self, phase: Phase, trace: Trace) -> int:
        places = tuple(self._ports[name].start for name in _PORTS)
        limits = phase.reset_cycles, phase.beats_to_accept, phase.results_to_take, phase.patience
        pauses, lasts, data = (
            np.frombuffer(part, np.uint8) for part in (phase.pauses, phase.lasts, phase.data)
        )
        stimulus = pauses, lasts, data.reshape(len(lasts), -1)
        counts = np.array([0, 0, 0, 0, phase.tail_cycles, 0, 0])
        flags, cycles = np.empty(CYCLES_A_CALL, np.uint8), np.empty(CYCLES_A_CALL, np.uint64)
        results = np.empty((CYCLES_A_CALL, self._ports["m_axis_tdata"].bits // 8), np.uint8)
        ending = RUNNING
        while ending == RUNNING and not self._stopped.is_set():
            accepted = counts[1]
            ending, edges, offers = _run(
                self._tick, self._state, places, limits, stimulus, counts, flags, cycles, results
            )
            self._shown.advance(int(counts[1] - accepted))
            trace.flags += flags[:edges].tobytes()
            trace.cycles.frombytes(cycles[:edges].tobytes())
            trace.results += results[:offers].tobytes()
        return ending


@kernel(nogil=True)
def _run(
    tick: Any,
    state: NDArray[np.uint64],
    places: tuple[int, ...],
    limits: tuple[int, ...],
    stimulus: tuple[Bytes, Bytes, Bytes],
    counts: NDArray[np.int64],
    flags: Bytes,
    cycles: NDArray[np.uint64],
    results: Bytes,
) -> tuple[int, int, int]:
    """Go on from `counts`. Gives how it ended, and how many `flags` and `results` it wrote."""
    resetn, s_data, s_valid, s_last, s_ready, m_data, m_valid, m_last, m_ready = places
    reset_cycles, beats_to_accept, results_to_take, patience = limits
    pauses, lasts, data = stimulus
    cycle, accepted, taken, quiet, tail, valid, before = counts
    octets, ending, edges, offers = state.view(np.uint8), RUNNING, 0, 0
    for _ in range(len(flags)):
        has_enough = accepted >= beats_to_accept and taken >= results_to_take
        if (has_enough and tail == 0) or quiet > patience or taken > accepted:
            ending = FINISHED if has_enough and tail == 0 else GAVE_UP
            break
        tail -= has_enough

        reset = cycle < reset_cycles
        pause = (
            IDLE | STALL if reset else pauses[(cycle - reset_cycles) % len(pauses) if len(pauses) > 1 else 0]
        )
        valid |= accepted < len(lasts) and not pause & IDLE
        beat, ready = accepted if accepted < len(lasts) else 0, not pause & STALL
        for at in range(data.shape[1]):
            octets[8 * s_data + at] = data[beat, at] if valid else ~data[beat, at]  # nonsense if idle
        state[resetn], state[s_valid], state[s_last], state[m_ready] = (
            not reset,
            valid,
            lasts[beat] == valid,
            ready,
        )
        tick(state.ctypes)

        is_ready, is_offered, is_last = state[s_ready] != 0, state[m_valid] != 0, state[m_last] != 0
        went_in, came_out = valid != 0 and is_ready, is_offered and ready
        found = reset * RESET | valid * S_VALID | is_ready * S_READY
        found |= is_offered * M_VALID | ready * M_READY | is_last * M_LAST
        if (found | before) & (RESET | M_VALID) or went_in:
            flags[edges], cycles[edges] = found, cycle
            edges += 1
        if is_offered and not reset:
            results[offers] = octets[8 * m_data : 8 * m_data + results.shape[1]]
            offers += 1
        cycle, accepted, taken, before = cycle + 1, accepted + went_in, taken + came_out, found
        quiet = 0 if reset or went_in or came_out else quiet + 1
        valid &= not is_ready
    counts[:] = cycle, accepted, taken, quiet, tail, valid, before
    return ending, edges, offers
