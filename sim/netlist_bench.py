"""Plays phases to a netlist of iCE40 or xc7 cells, in our own gate-level simulator."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from vcd import VCDWriter

from . import phases
from .cells import build_circuit, check_clocks, nets_of
from .gates import Simulator, X
from .phases import IDLE, S_TRANSFER, STALL, Load, Phase, Recorder, Trace

_DIGITS = bytes.maketrans(bytes([0, 1, X]), b"01x")


class _Bench:
    def __init__(self, module: Mapping[str, Any], waves: VCDWriter | None) -> None:
        check_clocks(module, "aclk")
        circuit = build_circuit(module)
        self._ports = {
            name: np.array(nets_of(circuit, port["bits"])) for name, port in module["ports"].items()
        }
        self._simulator = Simulator(circuit)
        self._controls, self._flags = (
            np.concatenate([self._ports[name] for name in names])
            for names in (
                ("aresetn", "s_axis_tvalid", "s_axis_tlast", "m_axis_tready"),
                ("s_axis_tready", "m_axis_tvalid", "m_axis_tlast"),
            )
        )
        self._waves, self._time = waves, 0
        self._traced = {
            name: waves.register_var("top", name, "wire", size=len(nets))
            for name, nets in self._ports.items()
            if waves
        }

    def play(self, phase: Phase) -> Recorder:
        recorder, values = Recorder(phase), self._simulator.values
        for name in self._ports.keys() & phases.IDLE_INPUTS:
            values[self._ports[name]] = 0
        self._load(Load(phase))
        beats = np.frombuffer(phase.data, dtype=np.uint8).reshape(len(phase.lasts), -1)
        bits = np.unpackbits(beats, axis=1, bitorder="little")
        pauses = cycle(phase.pauses)
        accepted, valid = 0, False
        while not recorder.is_over:
            pause = IDLE | STALL if recorder.in_reset else next(pauses)
            valid = valid or (accepted < len(bits) and not pause & IDLE)
            beat, ready = accepted % len(bits), not pause & STALL
            values[self._ports["s_axis_tdata"]] = bits[beat] if valid else 1 - bits[beat]  # nonsense if idle
            values[self._controls] = not recorder.in_reset, valid, phase.lasts[beat] == valid, ready
            self._simulator.settle()
            flags, result = self._observe()
            flags |= valid * phases.S_VALID | ready * phases.M_READY
            recorder.record(flags, result)
            if self._waves:
                self._dump(self._waves)
            self._simulator.tick()
            if flags & S_TRANSFER == S_TRANSFER:
                accepted, valid = accepted + 1, False
        self._simulator.settle()
        status = [self._digits(name) for name in phases.STATUS_PORTS if name in self._ports]
        recorder.trace.model = phases.status_text(status)
        return recorder

    def _load(self, load: Load) -> None:
        values, ports = self._simulator.values, self._ports
        while not load.is_over:
            data, values[ports["s_load_tvalid"]], values[ports["s_load_tlast"]] = load.beat
            values[ports["s_load_tdata"]] = data >> np.arange(8) & 1
            values[self._controls] = 1, 0, 0, 0
            self._simulator.settle()
            load.record(self._digits("s_load_tready") == "1")
            if self._waves:
                self._dump(self._waves)
            self._simulator.tick()

    def _digits(self, port: str) -> str:
        return self._simulator.values[self._ports[port][::-1]].tobytes().translate(_DIGITS).decode()

    def _observe(self) -> tuple[int, bytes]:
        values = self._simulator.values
        ready, valid, last = values[self._flags].tolist()
        flags = (0, phases.S_READY, phases.UNKNOWN_HANDSHAKE)[ready]
        flags |= (0, phases.M_VALID, phases.UNKNOWN_HANDSHAKE)[valid]
        if valid != 1:
            return flags, b""
        result = values[self._ports["m_axis_tdata"]]
        flags |= (0, phases.M_LAST, phases.UNKNOWN_RESULT)[last] | (X in result) * phases.UNKNOWN_RESULT
        return flags, np.packbits(result, bitorder="little").tobytes()

    def _dump(self, waves: VCDWriter) -> None:
        self._simulator.values[self._ports["aclk"]] = self._time > 0
        for name, variable in self._traced.items():
            waves.change(variable, self._time, self._digits(name))
        waves.change(self._traced["aclk"], self._time + 5, 0)
        self._time += 10


def play(module: Mapping[str, Any], to_play: Sequence[Phase], waves: Path | None) -> list[Trace]:
    """`module` is the core in Yosys's JSON. The waves show its ports."""
    traces = []
    with ExitStack() as files:
        writer = None
        if waves:
            writer = VCDWriter(files.enter_context(waves.open("w")), timescale="1 ns")
            files.callback(writer.close)
        bench = _Bench(module, writer)
        for phase in to_play:
            recorder = bench.play(phase)
            traces.append(recorder.trace)
            if recorder.gave_up:
                break
    return traces
