"""The serial plan's promises on rate and memory, and its area estimate against synthesis."""

import pytest

from benchmarks.serial_area import CORES, bayes, ferns
from bnc_hw.rtl.serial.rom_plan import ANY, RomPlan
from bnc_hw.stages.registry import core_spec
from bnc_hw.tools.synthesis.devices import find_device
from bnc_hw.tools.synthesis.synthesize import synthesize
from bnc_hw.tools.verilog import generate_verilog


def test_lanes_trade_area_for_rate():
    model = bayes(columns=64, levels=17, classes=4, bins=8, bits=3, tree=False)
    specs = [
        core_spec(model, arch="serial", lanes=lanes, beat_bytes=8, lut_inputs=4) for lanes in (1, 2, 4, 8)
    ]
    assert [spec.interval_cycles for spec in specs] == [64, 32, 16, 8]
    areas = [area.luts + area.ffs for area in (spec.estimate_area() for spec in specs)]
    assert areas == sorted(set(areas))


def test_per_class_tables_share_one_accumulator_and_need_no_address_adder():
    plan = core_spec(CORES["letter-ferns"][0](), arch="serial").plan
    assert (len(plan.largest_totals), plan.lanes[0].rom.width, plan.address_cycles) == (1, 1, 0)
    assert plan.interval_cycles == 26 * 20


def test_thresholds_that_columns_share_need_no_rom():
    model = ferns(columns=16, levels=16, classes=26, tests=150, tables=32, shared=True)
    spec = core_spec(model, arch="serial", lut_inputs=4)
    assert (spec.plan.binner.thresholds.width, spec.interval_cycles) == (0, 32)


def test_a_rom_stores_no_bit_that_it_can_derive():
    fields = {"constant": [5, ANY, 5, 5], "address": [0, 2, 4, 6], "a": [1, 0, 0, 1], "twin": [2, 0, 0, 2]}
    plan = RomPlan(4, fields)
    assert (plan.words(), plan.constant("constant"), plan.mask("address")) == ([1, 0, 0, 1], 5, 6)


def test_odd_depths_are_packed_and_the_estimate_follows_synthesis():
    # 9 x 9 rows would be padded to 256, and 4,140 rows in all to 8,192.
    model = bayes(columns=52, levels=17, classes=2, bins=9, bits=4, tree=True)
    spec = core_spec(model, arch="serial", lut_inputs=4)
    real = synthesize(spec, generate_verilog(spec), device="ice40up5k", place_and_route=False)
    other_blocks = 4  # thresholds, and a copy of the bins for each of a table's two variables
    assert real.brams <= model.table_bits // 4096 + 1 + other_blocks
    estimate = spec.estimate_area()
    assert estimate.brams == real.brams
    assert estimate.luts == pytest.approx(real.luts, rel=0.1)


@pytest.mark.parametrize("device", ["ecp5-25k", "xc7"])
def test_the_estimate_counts_lut_ram_by_the_luts_that_it_takes(device):
    chip = find_device(device)
    spec = core_spec(CORES["letter-ferns"][0](), arch="serial", lut_inputs=chip.lut_inputs)
    real = synthesize(spec, generate_verilog(spec), device=device, place_and_route=False)
    assert {"TRELLIS_DPR16X4", "RAM32M", "RAM64M"} & set(real.cells)
    estimate = spec.estimate_area(chip.target)
    assert estimate.brams == real.brams
    assert estimate.luts == pytest.approx(real.luts, rel=0.15)
