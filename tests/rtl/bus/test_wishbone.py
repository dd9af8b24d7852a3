"""A Wishbone master that gives up a cycle."""

import pytest
from amaranth.sim import Simulator

from bnc_hw import Core
from bnc_hw.rtl.bus.adapters import Wishbone
from bnc_hw.rtl.bus.registers import RegisterMap
from tests.rtl.bus.cases import FIRST


@pytest.mark.parametrize(("cyc", "stb"), [(0, 0), (0, 1), (1, 0), (1, 1)])
def test_ack_answers_only_cyc_and_stb(cyc, stb):
    slave, acks = Wishbone(RegisterMap(Core(FIRST, bus="wishbone").spec)), []

    async def master(ctx):
        for levels in (1, 1), (cyc, stb), (1, 1), (1, 1):
            ctx.set(slave.wb_cyc_i, levels[0])
            ctx.set(slave.wb_stb_i, levels[1])
            acks.append(ctx.get(slave.wb_ack_o))
            await ctx.tick()

    simulator = Simulator(slave)
    simulator.add_clock(1e-8)
    simulator.add_testbench(master)
    simulator.run()
    assert acks == [0, cyc & stb, 0, 1]
