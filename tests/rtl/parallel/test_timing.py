"""Registers placed by delay, and the argmin that compares several classes at once."""

from itertools import product

import numpy as np
import pytest

from bnc_hw import Core, InputError
from bnc_hw.rtl.parallel.timing import Step, by_delay, period_levels
from bnc_hw.stages.registry import core_spec
from tests.networks import random_quantized
from tests.rtl.parallel.test_core import check


@pytest.mark.parametrize("seed", range(20))
def test_no_other_placement_has_a_shorter_period_or_as_short_with_fewer_registers(seed):
    rng = np.random.default_rng(seed)
    steps = [Step(int(rng.integers(1, 5)), int(rng.integers(1, 99))) for _ in range(rng.integers(1, 9))]
    max_latency = int(rng.integers(1, 6))

    def rank(registered):
        bits = sum(step.bits for step, register in zip(steps, registered, strict=True) if register)
        return period_levels(steps, registered), sum(registered), bits

    every = [(*earlier, True) for earlier in product([False, True], repeat=len(steps) - 1)]
    assert rank(by_delay(steps, max_latency)) == min(rank(one) for one in every if sum(one) <= max_latency)


@pytest.mark.parametrize(
    ("classes", "max_latency", "groups"), [(3, 1, [3]), (10, 1, [10]), (14, 1, [4, 4]), (26, 1, [3, 3, 3])]
)
def test_groups_of_any_size_pick_the_lowest_class_of_a_tie(classes, max_latency, groups):
    model = random_quantized(classes, structure="naive", columns=2, classes=classes, bits=2)
    options = {"max_latency": max_latency, "scores": classes == 14}
    spec = core_spec(model, **options)
    assert (spec.plan.argmin.groups, spec.latency_cycles) == (groups, max_latency)
    check(model, simulator="icarus" if classes == 14 else "amaranth", **options)


def test_a_generous_latency_spends_no_luts_and_fewer_flip_flops():
    model = random_quantized(0, structure="ferns", columns=6, classes=5, bits=3)
    usual, timed = core_spec(model), core_spec(model, max_latency=99)
    assert timed.estimate_area().luts == usual.estimate_area().luts
    assert timed.estimate_area().ffs < usual.estimate_area().ffs
    assert timed.plan.placement(99).period_levels == usual.plan.placement(None).period_levels


def test_the_option_is_stored_and_does_not_mix_with_logic_depth(tmp_path):
    model = random_quantized(0, structure="naive", columns=2, classes=3, bits=2)
    Core(model, max_latency=2).write(tmp_path)
    assert Core.open(tmp_path).manifest["max_latency"] == 2
    assert "max_latency" not in Core(model).manifest
    with pytest.raises(InputError, match="each place the registers"):
        Core(model, max_latency=2, logic_depth=2)
