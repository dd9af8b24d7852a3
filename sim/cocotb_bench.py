"""Plays the phases in the current folder through cocotbext-axi's source and sink, and writes the traces."""

from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import FallingEdge
from cocotbext.axi import AxiStreamBus, AxiStreamSink, AxiStreamSource

from . import phases
from .phases import Load, Phase, Recorder


def _frames(phase: Phase) -> Iterator[list[int]]:
    frame = []
    for data, last in phase.beats():
        frame.append(data)
        if last:
            yield frame
            frame = []


def _observe(dut: Any) -> tuple[int, bytes]:
    """The flags, and the result on offer."""
    flags = 0
    for flag, port in (
        (phases.S_VALID, dut.s_axis_tvalid),
        (phases.S_READY, dut.s_axis_tready),
        (phases.M_VALID, dut.m_axis_tvalid),
        (phases.M_READY, dut.m_axis_tready),
    ):
        flags |= {"0": 0, "1": flag}.get(str(port.value), phases.UNKNOWN_HANDSHAKE)
    if not flags & phases.M_VALID:
        return flags, b""
    flags |= {"0": 0, "1": phases.M_LAST}.get(str(dut.m_axis_tlast.value), phases.UNKNOWN_RESULT)
    bits = str(dut.m_axis_tdata.value)
    if bits.strip("01"):
        return flags | phases.UNKNOWN_RESULT, bytes(len(bits) // 8)
    return flags, int(bits, 2).to_bytes(len(bits) // 8, "little")


async def _load(dut: Any, load: Load) -> None:
    while not load.is_over:
        await FallingEdge(dut.aclk)
        dut.aresetn.value = 1
        dut.s_load_tdata.value, dut.s_load_tvalid.value, dut.s_load_tlast.value = map(int, load.beat)
        load.record(str(dut.s_load_tready.value) == "1")


def _ports(dut: Any, names: tuple[str, ...]) -> list[Any]:
    """Those of them that the core has."""
    return [getattr(dut, name) for name in names if hasattr(dut, name)]


async def _play(dut: Any, source: AxiStreamSource, sink: AxiStreamSink, phase: Phase) -> Recorder:
    """Looks and acts on falling edges, so that it sees an X before the source or the sink trips over it."""
    recorder = Recorder(phase)
    pauses = cycle(phase.pauses)
    nonsense = cycle((1 << len(dut.s_axis_tdata)) // 3 << shift for shift in (0, 1))
    while not recorder.is_over:
        await FallingEdge(dut.aclk)
        if recorder.cycle in (0, phase.reset_cycles):
            dut.aresetn.value = not recorder.in_reset
            for model in source, sink:
                model.clear()
                model.assert_reset(recorder.in_reset)
            for frame in () if recorder.in_reset else _frames(phase):
                source.send_nowait(frame)
        flags, result = _observe(dut)
        if not flags & phases.S_VALID:
            dut.s_axis_tdata.value = next(nonsense)
        pause = next(pauses)
        source.pause, sink.pause = bool(pause & phases.IDLE), bool(pause & phases.STALL)
        recorder.record(flags, result)
    return recorder


@cocotb.test()
async def play(dut: Any) -> None:
    # With one lane, a frame's item is a whole beat, which spares a Python loop over a wide beat's bytes.
    source = AxiStreamSource(AxiStreamBus.from_prefix(dut, "s_axis"), dut.aclk, byte_lanes=1)
    sink = AxiStreamSink(AxiStreamBus.from_prefix(dut, "m_axis"), dut.aclk, byte_lanes=1)
    for model in source, sink:
        model.assert_reset(True)
    dut.aresetn.value = 0
    for port in _ports(dut, phases.IDLE_INPUTS):
        port.value = 0
    Clock(dut.aclk, 10, "ns", impl="gpi").start()
    for index, phase in enumerate(phases.read_phases(Path())):
        await _load(dut, Load(phase))
        recorder = await _play(dut, source, sink, phase)
        recorder.trace.model = phases.status_text(
            [str(port.value) for port in _ports(dut, phases.STATUS_PORTS)]
        )
        recorder.trace.write(Path(), index)
        if recorder.gave_up:
            return
