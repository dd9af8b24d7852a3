"""Loads that go wrong in every way, and loads that meet a sample at every moment."""

import zlib
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from bnc_hw.model import Encoding, Layout, NumericColumn, QuantizedNetwork, Table, Variable
from bnc_hw.rtl.reloadable.status import ModelStatus, short_hash
from tests.rtl.reloadable import hosts
from tests.rtl.reloadable.cores import just_holding

LAYOUT = Layout((NumericColumn(name="x"), NumericColumn(name="y")), (0, 1))
SAMPLE = np.array([[100, 30]])


def model(tests, tables, prior):
    encoding = Encoding(LAYOUT, [Variable(column, (edge,), (0, 1)) for column, edge in tests])
    tables = [
        Table(read, (owner,), np.array(entries)[:, None]) for owner, (read, entries) in enumerate(tables)
    ]
    return QuantizedNetwork(encoding, prior, tables, bits=2, unit=1)


# Thresholds, wiring and entries all differ, so that any mix of the two would give other sums.
FIRST = model([(0, 50), (1, 50)], [((0, 1), [0, 1, 3, 0]), ((1,), [2, 1])], [0, 0])
SECOND = model([(1, 20), (0, 200)], [((1,), [1, 3]), ((0, 1), [3, 2, 0, 1])], [0, 1])
CORE = just_holding(FIRST, SECOND, scores=True)
SPECS = CORE.spec, CORE.spec.updated(SECOND)
RESULTS = [int.from_bytes(spec.expected_results(SAMPLE).tobytes(), "little") for spec in SPECS]
NO_CLASS = int.from_bytes(CORE.spec.result.cut_short, "little")
IMAGE = SPECS[1].image


class Host(hosts.Host):
    async def ask(self):
        await self.send(self.core.i, SAMPLE[0].tolist(), last=False)

    async def classify(self):
        await self.ask()
        return await self.result()

    async def expect(self, which):
        assert (self.status, self.ctx.get(self.core.model_hash)) == (0, short_hash(SPECS[which].model.hash))
        assert await self.classify() == RESULTS[which]

    async def recover(self, which):
        assert await self.classify() == NO_CLASS
        await self.load(SPECS[which].image)
        await self.expect(which)


play = partial(hosts.play, CORE, host=Host)


@pytest.mark.parametrize("ending", ["TLAST", "silence", "reset"])
def test_a_load_that_is_cut_off_at_any_byte(ending):
    async def bench(host):
        for length in range(1, len(IMAGE) + (ending != "TLAST")):
            status = await host.load(IMAGE[:length], last=ending == "TLAST")
            assert status == (ModelStatus.CORRUPT if ending == "TLAST" else ModelStatus.LOADING)
            if ending == "reset":
                await host.reset()
                assert host.status == ModelStatus.INTERRUPTED
            elif ending == "silence":
                assert await host.classify() == NO_CLASS
                assert await host.load(b"\xa5") != ModelStatus.READY
            await host.recover(length % 2)

    play(bench)


def test_a_flipped_bit_in_any_byte():
    async def bench(host):
        for place in range(len(IMAGE)):
            damaged = bytearray(IMAGE)
            damaged[place] ^= 1 << place % 8
            assert await host.load(damaged) == (ModelStatus.WRONG_CORE if place < 8 else ModelStatus.CORRUPT)
            await host.recover(place % 2)

    play(bench)


def test_a_sound_crc_does_not_excuse_another_core_or_length():
    def sealed(body):
        return body + zlib.crc32(body).to_bytes(4, "little")

    renamed = replace(SECOND, encoding=replace(SECOND.encoding, layout=replace(LAYOUT, classes=(1, 0))))
    foreign = replace(SPECS[1], model=renamed).image
    assert len(foreign) == len(IMAGE)
    cases = {foreign: ModelStatus.WRONG_CORE}
    cases |= dict.fromkeys(
        [sealed(IMAGE[:-5]), sealed(IMAGE[:-4] + b"\0"), sealed(IMAGE), 2 * IMAGE], ModelStatus.CORRUPT
    )

    async def bench(host):
        for image, status in cases.items():
            assert await host.load(image) == status
            await host.reset()
            assert host.status == status
            await host.recover(1)

    play(bench)


def test_a_reset_keeps_the_model():
    async def bench(host):
        await host.expect(0)
        await host.load(IMAGE)
        await host.ask()
        await host.reset()
        await host.expect(1)

    play(bench)


def test_a_load_neither_waits_for_a_result_to_be_taken_nor_changes_it():
    async def bench(host):
        await host.ask()
        assert await host.load(IMAGE) == ModelStatus.READY
        assert await host.result() == RESULTS[0]
        await host.expect(1)

    play(bench)


def test_no_sample_is_classified_by_half_of_each_model():
    """A sample is sent at every cycle from well before a load until after it."""
    lead = CORE.spec.interval_cycles + 4
    moments = range(lead + 2 * len(IMAGE) + 8)
    round_cycles = len(moments) + 2 * lead
    results = []

    async def loader(host):
        for moment in moments:
            started = ticks[0]
            await host.ctx.tick().repeat(lead)
            await host.load(SPECS[1 - moment % 2].image)
            await host.ctx.tick().repeat(started + round_cycles - ticks[0])

    async def sampler(host):
        for moment in moments:
            started = ticks[0]
            await host.ctx.tick().repeat(moment + 1)
            names = {RESULTS[moment % 2]: "old", NO_CLASS: "none", RESULTS[1 - moment % 2]: "new"}
            results.append(names[await host.classify()])
            await host.ctx.tick().repeat(started + round_cycles - ticks[0])

    async def clock(host):
        while len(results) < len(moments) or ticks[0] < len(moments) * round_cycles:
            await host.ctx.negedge(host.domain.clk)
            ticks[0] += 1

    ticks = [0]
    play(loader, sampler, clock)
    assert results == sorted(results, key=["old", "none", "new"].index)
    assert set(results) == {"old", "none", "new"}
