"""Stream cores against the golden model: results and cycles, under stalls, early TLAST and resets."""

from dataclasses import replace

import numpy as np
import pytest
from amaranth.sim import Simulator
from click.testing import CliRunner

from bnc_hw import Core, InputError
from bnc_hw.cli import cli
from bnc_hw.model import Encoding, Layout, NumericColumn, QuantizedNetwork, Table, Variable
from bnc_hw.model.recordings import Framing
from bnc_hw.stages.front_end.circuit.statistics import Statistics
from bnc_hw.stages.front_end.instructions import Feature, Reduction, statistics_of
from bnc_hw.stages.front_end.model import FrontEnd
from bnc_hw.stages.registry import core_spec
from bnc_hw.tools.simulation import stimulus
from bnc_hw.tools.simulation.simulate import simulate, verilog_bench
from bnc_hw.tools.simulation.verdicts import judge
from tests.front_ends import SHAPES, random_recordings, random_stream_model, random_windows


def revealing_model(windows):
    """Class `n`'s sum is feature `n` plus 128, so that the scores show every bit of every feature."""
    count = len(windows.features)
    variables = [Variable(column, range(-127, 128), range(256)) for column in range(count)]
    tables = [Table((index,), (index,), np.arange(256)[:, None]) for index in range(count)]
    encoding = Encoding(Layout(windows.columns, tuple(range(count + 1))), variables)
    return QuantizedNetwork(encoding, np.zeros(count + 1, dtype=int), tables, bits=8, unit=1).with_stages(
        windows
    )


def check(model, seed, *, stress=False, **options):
    spec = core_spec(model, scores=True, **options)
    played = random_recordings(FrontEnd.of(model), seed, count=5)
    report = simulate(spec, "", played, simulator="amaranth", stress_samples=3 * stress, seed=seed)
    assert report.class_indices.tolist() == model.run(played).values.tolist()
    assert (report.latency_cycles, report.interval_cycles) == (spec.latency_cycles, spec.interval_cycles)
    return spec


@pytest.mark.parametrize(("seed", "shape"), list(enumerate(SHAPES)))
def test_random_front_ends_give_every_bit_of_every_feature(seed, shape):
    model = revealing_model(random_windows(seed, **SHAPES[shape]))
    check(model, seed, arch="serial", beat_bytes=1 + seed % 3)


SMALL = {"channels": 2, "filters": 2, "reductions": 2, "features": 2}


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ({"window": 3, "hop": 2}, {"arch": "parallel", "beat_bytes": 1}),
        ({"window": 3, "hop": 3, "clips": True}, {"arch": "serial"}),
    ],
)
def test_stalls_resets_early_tlast_and_a_sensor_at_the_fastest_rate(shape, options):
    check(random_stream_model(1, **SMALL, **shape), 1, stress=True, **options)


def test_slow_tables_set_the_interval_when_every_step_gives_a_result():
    spec = check(random_stream_model(2, classes=30, window=2, hop=1, **SMALL), 2, stress=True, arch="serial")
    assert spec.plan.rest_cycles > 0


def test_a_sensor_that_is_one_cycle_too_fast_is_seen_to_wait():
    spec = core_spec(random_stream_model(1, window=3, hop=2, **SMALL))
    hasty = replace(
        spec, stored_timing=tuple((spec.timing | {"interval_cycles": spec.interval_cycles - 1}).values())
    )
    faults = []
    for each in spec, hasty:
        paced = stimulus.stress(each, None, samples=8)[-1]
        (verdict,) = judge(each, [paced], verilog_bench(spec, {}, "amaranth"))
        faults.append(verdict.fault and verdict.fault.kind)
    assert faults == [None, "interval"]


@pytest.mark.parametrize(("channel_bytes", "window", "most_shift"), [(1, 1, 1), (2, 128, 15), (3, 2**16, 47)])
def test_statistics_at_every_power_of_two(channel_bytes, window, most_shift):
    """Totals that no short simulation reaches."""
    shifts = sorted({0, 1, most_shift // 3, most_shift // 2, most_shift})
    windows = FrontEnd(
        channels=[NumericColumn(name="x", bytes=channel_bytes, signed=True)],
        framing=Framing(window, window),
        filters=[],
        reductions=[Reduction(kind, 0, shift) for kind in ("sum", "magnitude") for shift in shifts],
        features=[Feature([(0, 1)])],
    )
    plan, rng = core_spec(revealing_model(windows)).plan, np.random.default_rng(0)
    powers = 2 ** np.arange(windows.total_bits - 1)
    sizes = np.concatenate([powers, 2 * powers - 1, rng.integers(powers, 2 * powers)])
    totals = np.column_stack([sizes] * 2 * len(shifts))
    totals[::2, : len(shifts)] ^= -1
    stage, found = Statistics(plan), []

    async def bench(ctx):
        ctx.set(stage.advance, 1)
        for cycle, total in enumerate([0, *totals.ravel().tolist(), *[0] * stage.latency]):
            ctx.set(stage.address, cycle % totals.shape[1])
            ctx.set(stage.total, total)
            found.append(ctx.get(stage.statistic.as_signed()))
            await ctx.tick()

    simulator = Simulator(stage)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    assert found[1 + stage.latency :] == statistics_of(totals, windows.reductions).ravel().tolist()


def test_a_stream_is_serial_unless_the_user_says_otherwise(tmp_path):
    model = random_stream_model(0, filters=1, reductions=1)
    assert (Core(model).spec.arch, Core(model, arch="parallel").spec.arch) == ("serial", "parallel")
    assert Core(model.from_tables).spec.arch == "parallel"
    model.save(tmp_path / "model.json")
    run = CliRunner().invoke(cli, ["generate", str(tmp_path / "model.json"), "-o", str(tmp_path / "out")])
    assert run.exit_code == 0, run.output
    assert Core.open(tmp_path / "out").spec.arch == "serial"
    with pytest.raises(InputError, match="give --arch parallel"):
        Core(model, logic_depth=2)
