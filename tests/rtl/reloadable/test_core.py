"""The reloadable core against the golden model: every kind of model, on its own core and on another's."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from bnc_hw import BncWarning, Core, InputError
from bnc_hw.model import Encoding, Layout, NumericColumn, QuantizedNetwork, Table, Variable
from bnc_hw.stages.decision.model import Decision, leads
from bnc_hw.tools.simulation.simulate import SimulationError, simulate
from tests.networks import STRUCTURES, probing_codes, random_quantized
from tests.rtl.reloadable.cores import another_model, just_holding
from tests.rtl.test_reject import any_sums


def check(spec, *, rows=6, simulator="amaranth", verilog="", stress_samples=0):
    codes = probing_codes(spec.model)[:rows]
    report = simulate(spec, verilog, codes, simulator=simulator, stress_samples=stress_samples)
    assert (report.latency_cycles, report.interval_cycles) == (spec.latency_cycles, spec.interval_cycles)
    return report


@pytest.mark.parametrize("seed", range(12))
def test_random_networks_with_not_a_cycle_or_a_word_to_spare(seed):
    rng = np.random.default_rng(seed)
    model = random_quantized(
        seed,
        structure=STRUCTURES[seed % 4],
        columns=rng.integers(1, 5),
        classes=rng.choice([2, 3, 5]),
        bits=rng.choice([1, 3, 5]),
        sum_bits=rng.choice([None, None, 2, 4]),
    )
    model = model.with_stages(Decision(min_lead=rng.choice([0, 1, 2.5])))
    options = {"beat_bytes": int(rng.choice([1, 1, 2, 3, 40])), "scores": seed % 5 > 0}
    check(just_holding(model, **options).spec, stress_samples=3 * (seed < 3))


@pytest.mark.parametrize("variables", [(), ((),), ((9,),)], ids=["no table", "a constant", "one test"])
@pytest.mark.parametrize("classes", [1, 2])
def test_the_smallest_models(variables, classes):
    layout = Layout((NumericColumn(name="x"),), tuple(range(classes)))
    encoding = Encoding(layout, [Variable(0, edges, range(len(edges) + 1)) for edges in variables])
    tables = [Table((0,), (0,), [[3], [0]][: len(edges) + 1]) for edges in variables]
    model = QuantizedNetwork(encoding, [0, 2][:classes], tables, bits=2, unit=1)
    check(just_holding(model, scores=True).spec, rows=4)


def test_one_core_runs_every_kind_of_model_and_decision_rule():
    first = random_quantized(3, structure="naive", columns=3, classes=3)
    later = [another_model(first, kind, sum_bits=4 if kind == "tan" else None) for kind in STRUCTURES]
    sums = later[-1].sums_of_bins(later[-1].encoding.bins_of_codes(probing_codes(later[-1])))
    rejecting = later[-1].with_stages(Decision(min_lead=int(np.median(leads(sums))) + 1.5))
    core = just_holding(first, *later, scores=True)
    for model in later[:3]:
        check(core.spec.updated(model), rows=3)
    report = check(core.spec.updated(rejecting), rows=None, simulator="cxxrtl", verilog=core.verilog)
    assert {0, 1} == set(report.class_indices == core.spec.result.reject_index)


def test_the_verilog_has_no_x_under_stalls_and_resets():
    first = random_quantized(1, structure="ferns", columns=2)
    core = just_holding(first, second := another_model(first, "naive"))
    check(core.spec.updated(second), rows=3, simulator="icarus", verilog=core.verilog, stress_samples=3)


def test_a_core_that_stores_no_image_fails_its_simulation():
    """Even with the first model's own image, after which an unchanged RAM would give right results."""
    core = just_holding(random_quantized(1, structure="ferns", columns=2))
    broken = core.verilog.replace("if (entries_enable) planes[", "if (entries_enable && !aresetn) planes[")
    assert broken != core.verilog
    second = replace(core.model, prior=core.model.prior[::-1])
    with pytest.raises(SimulationError, match="where the golden model gives"):
        check(core.spec.updated(second), rows=40, simulator="icarus", verilog=broken)


def test_a_model_that_does_not_fit_is_refused_with_what_is_too_large():
    first = random_quantized(3, structure="naive", bits=2)
    core = just_holding(first)
    wider = replace(first, bits=8, tables=[replace(t, entries=t.entries * 41) for t in first.tables])
    with pytest.raises(
        InputError, match=r"table_bits: it needs [\d,]+ bits.*\n  sum_bits: it needs"
    ) as error:
        core.updated(wider)
    assert "comparisons" not in str(error.value)
    with pytest.raises(InputError, match="classes or windows differ"):
        core.updated(random_quantized(4))
    with pytest.raises(InputError, match="--reloadable"):
        Core(first).updated(first)


def test_the_capacity_can_be_raised():
    model = random_quantized(3, structure="tan", columns=30, classes=20)
    plain = Core(model, reloadable=True, lut_inputs=4).spec
    doubled = Core(model, reloadable=True, lut_inputs=4, capacity=2).spec
    named = Core(model, reloadable=True, lut_inputs=4, capacity={"table_bits": 99_999}).spec
    assert all(plain.capacity[name] >= needed for name, needed in plain.needs.items())
    assert all(doubled.capacity[name] >= 2 * plain.needs[name] for name in set(plain.needs) - {"sum_bits"})
    assert named.capacity == plain.capacity | {"table_bits": 100_000}
    assert len({plain.core_hash, doubled.core_hash, named.core_hash}) == 3
    with pytest.warns(BncWarning, match="needs cycles="):
        assert (
            Core(model, reloadable=True, capacity={"cycles": 5}).spec.latency_cycles == plain.latency_cycles
        )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reloadable": True, "arch": "parallel"}, "applies to the serial"),
        ({"reloadable": True, "lanes": 2}, "--lanes"),
        ({"capacity": 2}, "--reloadable"),
        ({"reloadable": True, "capacity": 0.5}, "factor from 1"),
        ({"reloadable": True, "capacity": {"tables": 3}}, "not 'tables'"),
        ({"reloadable": True, "capacity": {"terms": 3}}, "a stream's front end"),
    ],
)
def test_options_that_cannot_be_met_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        Core(random_quantized(0), **options)


@pytest.mark.parametrize("min_lead", [1.5, 3.5])
def test_a_half_step_of_the_lead_for_every_combination_of_sums(min_lead):
    core = just_holding(any_sums(3, 2, min_lead))
    sums = np.array(list(itertools.product(range(4), repeat=3)))
    report = simulate(core.spec, core.verilog, sums, simulator="icarus", stress_samples=0)
    assert report.class_indices.tolist() == Decision(min_lead).results(sums).tolist()
