"""The serial core against the golden model: sums, classes and cycles, with stalls, early TLAST and resets."""

from dataclasses import replace

import numpy as np
import pytest
from amaranth.sim import Simulator

from benchmarks.serial_area import bayes
from bnc_hw.model import Encoding, Layout, NumericColumn, QuantizedNetwork, Table, Variable
from bnc_hw.rtl.serial.core import SerialCore
from bnc_hw.rtl.serial.store_plan import StorePlan
from bnc_hw.stages.registry import core_spec
from bnc_hw.tools.simulation.simulate import simulate
from bnc_hw.tools.verilog import generate_verilog
from tests.networks import STRUCTURES, probing_codes, random_quantized


def serial(model, *, in_ram=None, **options):
    """`in_ram` overrides the plan, which would keep the bins of any small model in registers."""
    spec = core_spec(model, arch="serial", **{"scores": True, **options})
    if in_ram is not None:
        store = spec.plan.store
        spec.plan.store = StorePlan(store.binner, store.ports, store.steps, in_ram=in_ram)
    return spec


def check(spec, *, rows=20, simulator="amaranth", stress_samples=6):
    verilog = "" if simulator == "amaranth" else generate_verilog(spec)
    codes = probing_codes(spec.model)[:rows]
    report = simulate(spec, verilog, codes, simulator=simulator, stress_samples=stress_samples)
    assert (report.latency_cycles, report.interval_cycles) == (spec.latency_cycles, spec.interval_cycles)


def with_a_table_each(columns, variables):
    rng = np.random.default_rng(0)
    encoding = Encoding(Layout(tuple(columns), (0, 1)), tuple(variables))
    tables = [Table((i,), (0, 1), rng.integers(64, size=(v.size, 2))) for i, v in enumerate(variables)]
    return QuantizedNetwork(encoding, [0, 1], tuple(tables), bits=6, unit=1.0)


@pytest.mark.parametrize("seed", range(24))
def test_random_networks(seed):
    rng = np.random.default_rng(seed)
    model = random_quantized(
        seed,
        structure=STRUCTURES[seed % 4],
        columns=rng.integers(1, 8),
        classes=rng.choice([2, 3, 5]),
        bits=rng.choice([1, 3, 5]),
        sum_bits=rng.choice([None, None, 2, 4]),
    )
    options = {"lanes": [1, 1, 2, 3, 8], "beat_bytes": [1, 1, 2, 3, 40], "lut_inputs": [4, 6]}
    chosen = {name: int(rng.choice(values)) for name, values in options.items()}
    check(serial(model, in_ram=seed % 8 < 4, scores=seed % 5 > 0, **chosen))


@pytest.mark.parametrize(("structure", "in_ram"), [("tan", True), ("mixed", False)])
def test_every_threshold_its_neighbours_and_every_input_byte(structure, in_ram):
    # Categories and gaps have unused codes, which must be among the bytes.
    models = (random_quantized(seed, structure=structure, columns=5) for seed in range(20))
    model = next(m for m in models if len({(type(c), c.nullable) for c in m.layout.columns}) >= 3)
    check(serial(model, in_ram=in_ram), rows=None, stress_samples=0)


@pytest.mark.parametrize("sizes", [(4,), (1,), (1, 3, 1)], ids=["one", "one constant", "some constant"])
def test_single_and_constant_columns(sizes):
    columns = [NumericColumn(name=f"x{index}") for index in range(len(sizes))]
    variables = [Variable(i, range(64, 64 * size, 64), range(size)) for i, size in enumerate(sizes)]
    check(serial(with_a_table_each(columns, variables)))


@pytest.mark.parametrize("structure", ["naive", "ferns"])
def test_the_lowest_class_wins_a_tie(structure):
    model = random_quantized(5, structure=structure, columns=4, classes=5, bits=1)
    model = replace(model, prior=[1, 0, 0, 0, 0])
    sums = np.sort(model.sums_of_bins(model.encoding.bins_of_codes(probing_codes(model)[:40])))
    assert (sums[:, 0] == sums[:, 1]).any()
    check(serial(model, scores=False), rows=40, stress_samples=0)


@pytest.mark.parametrize(("structure", "in_ram"), [("tan", True), ("ferns", True), ("mixed", False)])
def test_the_verilog_gives_no_x(structure, in_ram):
    model = random_quantized(3, structure=structure, columns=5, sum_bits=4)
    check(serial(model, in_ram=in_ram, lanes=2, lut_inputs=4), simulator="icarus")


@pytest.mark.parametrize(("classes", "structure"), [(1, "mixed"), (17, "ferns"), (17, "tan"), (300, "naive")])
def test_class_counts(classes, structure):
    model = random_quantized(1, structure=structure, columns=2, classes=classes, bits=2)
    check(serial(model, scores=classes < 100), rows=4, stress_samples=0 if classes > 100 else 3)


def test_a_winner_whose_index_takes_two_bytes():
    model = random_quantized(1, structure="ferns", columns=1, classes=300, bits=1)
    spec = serial(replace(model, prior=[99] * 298 + [0, 99]))
    assert spec.expected_results(probing_codes(model)[:1])[0, :2].tolist() == [298 - 256, 1]
    check(spec, rows=2, stress_samples=0)


@pytest.mark.parametrize(
    "model",
    [
        pytest.param(replace(random_quantized(1), tables=()), id="no tables"),
        pytest.param(random_quantized(1, bits=0), id="no bits"),
        pytest.param(random_quantized(1, sum_bits=0), id="no sum bits"),
        pytest.param(replace(random_quantized(1, bits=1), prior=[2**31, 5, 2**31]), id="wide priors"),
        pytest.param(replace(random_quantized(1, sum_bits=3), prior=[900, 0, 1]), id="saturated priors"),
        pytest.param(random_quantized(1, structure="naive", bits=32), id="wide entries"),
    ],
)
def test_extreme_models(model):
    check(serial(model), rows=6, stress_samples=3)


@pytest.mark.parametrize(("beat_bytes", "lut_inputs"), [(1, 4), (4, 6), (5, 4)])
def test_every_threshold_of_wide_columns_that_straddle_beats(beat_bytes, lut_inputs):
    columns = [NumericColumn(name=f"x{size}", bytes=size, signed=size % 2 == 0) for size in (1, 6, 3, 2)]
    variables = [
        Variable(index, (column.min_code + 1, 7 + shift, 100 + shift, column.max_code), (2, 0, 3, 1, 2))
        for index, column in enumerate(columns)
        for shift in range(3)
    ]
    spec = serial(with_a_table_each(columns, variables), beat_bytes=beat_bytes, lut_inputs=lut_inputs)
    check(spec, rows=None, stress_samples=0)


@pytest.mark.parametrize("in_ram", [False, True])
def test_a_variable_with_more_thresholds_than_comparators(in_ram):
    many = Variable(0, tuple(range(1, 71)), np.random.default_rng(0).permutation(71))
    spec = serial(with_a_table_each([NumericColumn(name="x")], [many]), in_ram=in_ram)
    assert spec.plan.binner.words > 1
    check(spec, rows=150, stress_samples=3)


def test_a_rom_so_deep_that_it_is_cut_into_slices():
    model = bayes(columns=11, levels=256, classes=2, bins=15, bits=3, tree=True)
    spec = serial(model)
    assert spec.plan.lanes[0].rom.slices > 2
    check(spec, rows=30, simulator="icarus", stress_samples=0)


@pytest.mark.parametrize(("sum_bits", "carries"), [(None, False), (4, True)])
def test_only_saturating_accumulators_carry_out(sum_bits, carries):
    model = random_quantized(0, structure="naive", columns=9, sum_bits=sum_bits)
    largest = [replace(table, entries=np.full_like(table.entries, 7)) for table in model.tables]
    spec = serial(replace(model, tables=tuple(largest)))
    check(spec, rows=3, stress_samples=0)

    core, seen = SerialCore(spec), []

    async def bench(ctx):
        ctx.set(core.i.valid, 1)
        ctx.set(core.o.ready, 1)
        for _ in range(2 * spec.interval_cycles + spec.latency_cycles):
            await ctx.tick()
            seen.append(ctx.get(core.carry_outs))

    simulator = Simulator(core)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    assert any(seen) == carries
