import re
from dataclasses import replace

import numpy as np
import pytest

from bnc_hw import Core
from bnc_hw.export.vectors import bench_codes
from tests.export.cases import run, run_icarus
from tests.networks import probing_codes, random_quantized
from tests.tools.planted import rewired

SHAPES = {
    "padded beats, saturating scores": (
        {"structure": "ferns", "sum_bits": 4},
        {"beat_bytes": 3, "scores": True, "logic_depth": 3, "lut_inputs": 4},
    ),
    "one class": ({"classes": 1}, {}),
    "a sample and a result of several literals": (
        {"columns": 30, "classes": 33, "bits": 1},
        {"scores": True},
    ),
    "serial, lanes and scores": ({"columns": 3}, {"arch": "serial", "lanes": 2, "scores": True}),
    "serial, one beat": ({"structure": "tan", "columns": 2}, {"arch": "serial", "beat_bytes": 8}),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_bench_and_lint_pass(shape, tmp_path):
    model, options = SHAPES[shape]
    Core(random_quantized(2, **model), **options).write(tmp_path)
    done = run_icarus(tmp_path, "bnc.v", "bnc_tb.v")
    assert (done.returncode, done.stdout[:11]) == (0, "PASS bnc_tb")
    every_warning = ["-Wall", "-Wfuture-PROCASSINIT", "-DBNC_HW_WAIVE_PROCASSINIT"]
    assert "%Warning" not in run("verilator", "--lint-only", *every_warning, "bnc.v", cwd=tmp_path).stdout


def test_two_benches_both_run_to_their_end_in_system_verilog_mode(parallel_core, serial_core, tmp_path):
    parallel_core.write(tmp_path / "a")
    serial_core.write(tmp_path / "b")
    done = run_icarus(tmp_path, "a/fast.v", "a/fast_tb.v", "b/lean.v", "b/lean_tb.v", standard="-g2012")
    assert done.returncode == 0
    assert sorted(re.findall(r"PASS \w+", done.stdout)) == ["PASS fast_tb", "PASS lean_tb"]


def test_the_bench_fails_on_a_corrupted_rom(serial_core, tmp_path):
    serial_core.write(tmp_path)

    def invert(word):
        return f"{word[1]}~{word[2]}"

    corrupted, count = re.subn(r"(lane0_tables_rom\[1\] = )(\d+'h\w+;)", invert, serial_core.verilog)
    assert count == 1
    (tmp_path / "lean.v").write_text(corrupted)
    done = run_icarus(tmp_path, "lean.v", "lean_tb.v")
    assert done.returncode != 0
    assert "the result is wrong" in done.stdout
    assert "PASS" not in done.stdout


def harmful_changes(model):
    """The model with the top bit of one entry flipped, wherever that is seen to change a decision."""
    bins = model.encoding.bins_of_codes(probing_codes(model, rows=3000))
    decisions = model.decide(bins)
    for index, table in enumerate(model.tables):
        for place in np.ndindex(table.entries.shape):
            entries, tables = table.entries.copy(), list(model.tables)
            entries[place] ^= 1 << (model.bits - 1)
            tables[index] = replace(table, entries=entries)
            changed = replace(model, tables=tables)
            if (changed.decide(bins) != decisions).any():
                yield changed


def test_the_vectors_expose_nearly_every_harmful_bit_of_a_small_model(parallel_core):
    model = parallel_core.model
    bins = model.encoding.bins_of_codes(bench_codes(parallel_core.spec))
    exposed = [(changed.decide(bins) != model.decide(bins)).any() for changed in harmful_changes(model)]
    assert len(exposed) > 100
    assert np.mean(exposed) >= 0.98


def test_the_bench_fails_on_one_wrong_bit_of_a_parallel_core(parallel_core, tmp_path):
    parallel_core.write(tmp_path)
    changed = (Core(model, name="fast") for model in harmful_changes(parallel_core.model))
    wrong = next(core for core in changed if core.spec.latency_cycles == parallel_core.spec.latency_cycles)
    (tmp_path / "fast.v").write_text(wrong.verilog)
    done = run_icarus(tmp_path, "fast.v", "fast_tb.v")
    assert done.returncode != 0
    assert "the result is wrong" in done.stdout


def test_the_vectors_give_a_rare_class_its_share_and_are_close_calls():
    model = random_quantized(3, structure="naive", columns=40, classes=4)
    codes = bench_codes(Core(model).spec)
    chance = np.column_stack([np.random.default_rng(i).permutation(codes[:, i]) for i in range(40)])

    def margins_and_rarest_share(codes):
        sums = model.sums_of_bins(model.encoding.bins_of_codes(codes))
        margins = np.diff(np.sort(sums)[:, :2])
        return margins.mean(), np.bincount(sums.argmin(axis=1), minlength=4).min() / len(codes)

    margin, rarest = margins_and_rarest_share(codes)
    chance_margin, chance_rarest = margins_and_rarest_share(chance)
    assert rarest > max(0.2, chance_rarest)
    assert margin < chance_margin / 2


FAULTS = {
    "an X in the result": ({"data": "{1'bx, data[6:0]}"}, "the result is X"),
    "an undriven TREADY": ({"ready": "1'bz"}, "TREADY or TVALID is X"),
    "no result": ({"valid": "0"}, "time-out"),
    "no TREADY": ({"ready": "0", "offered": "0"}, "time-out"),
    "no TLAST": ({"last": "0"}, "TLAST is wrong"),
    "a made-up result": ({"valid": "1"}, "for no sample"),
    "a late result": ({"valid": "valid && was_valid", "taken": "m_axis_tready && was_valid"}, "latency"),
    "a lower rate": (
        {"ready": "ready && cycle == 0", "offered": "s_axis_tvalid && cycle == 0"},
        "interval",
    ),
    "deaf to back-pressure": ({"taken": "1'b1"}, "TVALID fell"),
    "data that moves in a stall": ({"data": "data ^ was_stalled"}, "the result is wrong"),
    "deaf to reset": ({"resetn": "1'b1"}, "for no sample"),
    "a class for a sample cut short": ({"data": "&data ? 0 : data"}, "expected ff"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_bench_names_a_planted_fault(fault, serial_core, tmp_path):
    wiring, complaint = FAULTS[fault]
    rewired(serial_core, **wiring).write(tmp_path)
    done = run_icarus(tmp_path, "lean.v", "lean_tb.v")
    assert done.returncode != 0
    assert complaint in done.stdout
