"""Drives the ports of a reloadable core in Amaranth's simulator."""

from amaranth import ClockDomain, Module
from amaranth.sim import Simulator


class Host:
    def __init__(self, ctx, core, domain, patience):
        self.ctx, self.core, self.domain, self.patience = ctx, core, domain, patience

    @property
    def status(self):
        return self.ctx.get(self.core.model_status)

    async def send(self, stream, data, *, last):
        for place, byte in enumerate(data, start=1):
            self.ctx.set(stream.payload, {"data": byte, "last": last and place == len(data)})
            self.ctx.set(stream.valid, 1)
            await self.until(stream.ready)
            await self.ctx.tick()
        self.ctx.set(stream.valid, 0)

    async def until(self, flag):
        for _ in range(self.patience):
            if self.ctx.get(flag):
                return
            await self.ctx.tick()
        raise AssertionError("the core hangs")

    async def load(self, data, *, last=True):
        await self.send(self.core.load, data, last=last)
        await self.until(self.core.load.ready)
        return self.status

    async def result(self):
        await self.until(self.core.o.valid)
        result = self.ctx.get(self.core.o.payload.data)
        self.ctx.set(self.core.o.ready, 1)
        await self.ctx.tick()
        self.ctx.set(self.core.o.ready, 0)
        return result

    async def reset(self):
        self.ctx.set(self.domain.rst, 1)
        await self.ctx.tick()
        self.ctx.set(self.domain.rst, 0)
        await self.ctx.tick()


def play(built, *benches, host=Host):
    top = Module()
    top.domains.sync = domain = ClockDomain()
    top.submodules.core = core = built.component()
    simulator = Simulator(top)
    simulator.add_clock(1e-6)
    for bench in benches:

        async def hosted(ctx, bench=bench):
            await bench(host(ctx, core, domain, 2 * built.spec.interval_cycles))

        simulator.add_testbench(hosted)
    simulator.run()
