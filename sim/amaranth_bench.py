"""Plays phases to a core's Amaranth description. The Verilog text takes no part in it."""

from collections.abc import Sequence
from contextlib import nullcontext
from itertools import cycle
from pathlib import Path
from typing import Any

from amaranth import Cat, ClockDomain, Module
from amaranth.sim import Simulator, SimulatorContext

from .phases import IDLE, S_TRANSFER, STALL, STATUS_PORTS, Load, Phase, Recorder, Trace


async def _load(ctx: SimulatorContext, core: Any, domain: ClockDomain, load: Load) -> None:
    ctx.set(Cat(domain.rst, core.i.valid), 0)
    while not load.is_over:
        data, valid, last = load.beat
        ctx.set(
            Cat(core.load.payload.data, core.load.valid, core.load.payload.last),
            data | valid << 8 | last << 9,
        )
        _, ready = await ctx.posedge(domain.clk).sample(core.load.ready)
        load.record(bool(ready))


async def _play(ctx: SimulatorContext, core: Any, domain: ClockDomain, phase: Phase) -> Recorder:
    recorder = Recorder(phase)
    flags = Cat(domain.rst, core.i.valid, core.i.ready, core.o.valid, core.o.ready, core.o.payload.last)
    inputs = Cat(domain.rst, core.o.ready, core.i.valid, core.i.payload.last, core.i.payload.data)
    edge = ctx.posedge(domain.clk).sample(flags, core.o.payload.data)
    beats, pauses = phase.beats(), cycle(phase.pauses)
    data, last, valid = 0, 0, False
    while not recorder.is_over:
        pause = IDLE | STALL if recorder.in_reset else next(pauses)
        if not valid and not pause & IDLE and (beat := next(beats, None)):
            (data, last), valid = beat, True
        payload = data << 1 | last
        handshake = valid << 2 | (not pause & STALL) << 1 | recorder.in_reset
        ctx.set(inputs, (payload if valid else ~payload) << 3 | handshake)  # an idle bus carries nonsense
        _, found, result = await edge
        recorder.record(found, result.to_bytes(len(core.o.payload.data) // 8, "little"))
        valid = valid and found & S_TRANSFER != S_TRANSFER
    return recorder


def play(core: Any, phases: Sequence[Phase], waves: Path | None) -> list[Trace]:
    """`core` has the streams `i` and `o`, in the `sync` domain."""
    top = Module()
    top.domains.sync = domain = ClockDomain()
    top.submodules.core = core
    traces = []

    async def bench(ctx: SimulatorContext) -> None:
        for phase in phases:
            await _load(ctx, core, domain, Load(phase))
            recorder = await _play(ctx, core, domain, phase)
            ports = [getattr(core, name) for name in STATUS_PORTS if name in core.signature.members]
            recorder.trace.model = " ".join(str(ctx.get(port)) for port in ports)
            traces.append(recorder.trace)
            if recorder.gave_up:
                return

    simulator = Simulator(top)
    simulator.add_clock(10e-9)
    simulator.add_testbench(bench)
    with simulator.write_vcd(str(waves)) if waves else nullcontext():
        simulator.run()
    return traces
