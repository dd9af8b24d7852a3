"""Reloadable stream cores: other front ends on one circuit, and loads that meet a running stream."""

import zlib
from dataclasses import replace

import numpy as np
import pytest

from bnc_hw import Core, InputError
from bnc_hw.model import Encoding, Layout, QuantizedNetwork, Table, Variable
from bnc_hw.rtl.reloadable.status import ModelStatus
from bnc_hw.rtl.responses import responses
from bnc_hw.stages.front_end.model import FrontEnd
from bnc_hw.tools.simulation.simulate import simulate
from tests.front_ends import SHAPES, random_recordings, random_windows
from tests.rtl.reloadable.cores import just_holding
from tests.rtl.reloadable.hosts import play


def model_of(windows, bins=4):
    """Each feature's bin shows in the scores."""
    rows, shares = windows.rows(random_recordings(windows)), np.arange(1, bins) / bins
    cuts = [np.unique(np.quantile(values, shares).astype(int).clip(-127)) for values in rows.T]
    variables = [Variable(column, each, range(len(each) + 1)) for column, each in enumerate(cuts)]
    tables = [Table((at,), (at % 2,), np.arange(each.size)[:, None]) for at, each in enumerate(variables)]
    encoding = Encoding(Layout(windows.columns, (0, 1)), variables)
    return QuantizedNetwork(encoding, [0, 0], tables, bits=8, unit=1).with_stages(windows)


def two_models(seed, first, second, bins=4):
    windows = random_windows(seed, **first)
    return model_of(windows, bins), model_of(
        random_windows(seed + 50, **first | second, columns=windows.channels), bins
    )


def check(spec, seed, *, simulator="amaranth", verilog="", stress_samples=0, count=2):
    played = random_recordings(FrontEnd.of(spec.model), seed, count=count)
    report = simulate(spec, verilog, played, simulator=simulator, stress_samples=stress_samples, seed=seed)
    assert (report.latency_cycles, report.interval_cycles) == (spec.latency_cycles, spec.interval_cycles)


SMALL = {"filters": 2, "reductions": 2, "features": 2}


@pytest.mark.parametrize(
    ("seed", "shape", "later"),
    [
        (0, "hop of 1", {"parts": 3, "reductions": 3, "features": 1}),
        (1, "hop past the window", {"parts": 2, "filters": 4, "features": 3}),
        (2, "window of 1", {"filters": 0, "reductions": 1}),
        (3, "clips", {"parts": 1, "reductions": 3}),
    ],
)
def test_another_front_end_with_not_a_word_to_spare(seed, shape, later):
    first, second = two_models(seed, SMALL | SHAPES[shape], later)
    check(just_holding(first, second, scores=True, beat_bytes=1 + seed).spec.updated(second), seed)


def test_the_verilog_runs_any_parts_under_stalls_and_resets():
    shape = SHAPES["hop that does not divide"]
    first, second = two_models(4, shape, {"parts": 6, "reductions": 3, "features": 3}, bins=32)
    core = Core(first, reloadable=True, capacity=1.5, scores=True)
    check(core.spec.updated(second), 4, simulator="cxxrtl", verilog=core.verilog, stress_samples=60, count=10)


def test_a_front_end_that_does_not_fit_is_refused_with_what_is_too_large():
    first, second = two_models(0, SMALL, {"parts": 4, "features": 3})
    with pytest.raises(InputError, match=r"statistics: it needs 8 .*\n  features: it needs 3 .* has 2\n"):
        just_holding(first).updated(second)
    other_hop = replace(FrontEnd.of(first), framing=replace(FrontEnd.of(first).framing, hop=2))
    with pytest.raises(InputError, match="windows differ"):
        just_holding(first).updated(first.from_tables.with_stages(other_hop))


def expected(spec, codes):
    due = responses(spec, codes, np.arange(len(codes)) == len(codes) - 1)
    return [int.from_bytes(result.tobytes(), "little") for result in due.results]


async def stream(host, spec, codes, *, last):
    """The results of these steps, each of which is over before the next."""
    results = []
    for number, step in enumerate(spec.model.layout.pack(codes), start=1):
        await host.send(host.core.i, step.tolist(), last=last and number == len(codes))
        await host.until(host.core.i.ready)
        if host.ctx.get(host.core.o.valid) or await comes(host, spec):
            results.append(await host.result())
    return results


async def comes(host, spec):
    await host.ctx.tick().repeat(spec.capacity["cycles"])
    return host.ctx.get(host.core.o.valid)


def small_core(window=3, **shape):
    first, second = two_models(
        7, SMALL | {"window": window, **shape}, {"parts": min(2, window), "features": 1}
    )
    core = just_holding(first, second, scores=True)
    codes = random_recordings(FrontEnd.of(first), 1).codes[8:][:7]
    return core, core.spec.updated(second), codes, int.from_bytes(core.spec.result.cut_short, "little")


def test_a_stream_that_never_stops_starts_anew_after_a_load():
    core, later, codes, no_class = small_core(hop=2)
    half = len(later.image) - 20

    async def bench(host):
        assert await stream(host, later, codes[:4], last=False) == expected(core.spec, codes)[:1]
        await host.load(later.image[:half], last=False)
        assert await stream(host, later, codes[:4], last=False) == [no_class] * 2
        assert await host.load(later.image[half:]) == ModelStatus.READY
        assert await stream(host, later, codes, last=True) == expected(later, codes)

    play(core, bench)


def test_a_clip_that_a_load_has_met_gives_no_class():
    core, later, codes, no_class = small_core(hop=3, clips=True)

    async def bench(host):
        await stream(host, later, codes[:1], last=False)
        await host.load(later.image)
        assert await stream(host, later, codes, last=True) == [no_class]
        assert await stream(host, later, codes[:2], last=True) == expected(later, codes[:2])

    play(core, bench)


def test_a_load_at_any_cycle_of_a_window_s_last_step_gives_the_old_class_or_none():
    core, later, codes, no_class = small_core(window=1, hop=1)
    specs, found = (core.spec, later), []

    async def bench(host):
        for delay in range(0, core.spec.latency_cycles - core.spec.capacity["cycles"] + 3):
            old, new = specs[delay % 2], specs[1 - delay % 2]
            await host.send(host.core.i, old.model.layout.pack(codes[:1])[0].tolist(), last=True)
            await host.ctx.tick().repeat(delay + 1)
            await host.load(new.image)
            found.append({no_class: "none", expected(old, codes[:1])[0]: "old"}[await host.result()])

    play(core, bench)
    assert found == sorted(found) and set(found) == {"none", "old"}


def test_a_load_does_not_wait_for_a_front_end_that_waits_for_its_results():
    core, later, codes, no_class = small_core(window=1, hop=1)

    async def bench(host):
        await host.send(host.core.i, later.model.layout.pack(codes[:2]).ravel().tolist(), last=False)
        await host.ctx.tick().repeat(later.latency_cycles)
        assert await host.load(later.image) == ModelStatus.READY
        assert [await host.result() for _ in range(2)] == [expected(core.spec, codes)[0], no_class]
        assert await stream(host, later, codes, last=True) == expected(later, codes)

    play(core, bench)


def test_no_image_changes_when_results_come():
    """Not even one of random bytes with a sound CRC."""
    core, later, codes, _ = small_core(hop=2)
    rng = np.random.default_rng(0)

    async def bench(host):
        for _ in range(2):
            body = later.image[:8] + rng.bytes(len(later.image) - 12)
            assert await host.load(body + zlib.crc32(body).to_bytes(4, "little")) == ModelStatus.READY
            assert len(await stream(host, later, codes, last=True)) == len(expected(later, codes))
        await host.load(later.image)
        assert await stream(host, later, codes, last=True) == expected(later, codes)

    play(core, bench)
