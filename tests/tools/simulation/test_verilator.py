"""`--simulator verilator`. Debian's build is too old for cocotb, so only `make test-verilator` runs these."""

import pytest

from bnc_hw import Core
from bnc_hw.stages.front_end.model import FrontEnd
from tests.front_ends import random_recordings, random_stream_model
from tests.tools.planted import rewired

pytestmark = pytest.mark.verilator


def test_a_sound_core_passes_and_leaves_its_waves(command, cores, rows, tmp_path):
    waves = tmp_path / "core.vcd"
    result = command("simulate", cores["parallel"], "--simulator", "verilator", "--waves", waves, "--json")
    assert result.exit_code == 0, result.output
    expected = {"samples": len(rows), "mismatches": 0, "simulator": "verilator", "text_checked": True}
    assert {key: result.report[key] for key in expected} == expected
    assert waves.read_text().count("\n#") > 2 * len(rows)


def test_a_planted_bug_is_caught(command, cores):
    result = command("simulate", rewired(cores["serial"], last="1'b0"), "--simulator", "verilator", "--json")
    assert (result.exit_code, result.report["fault"]) == (1, "mismatch")


def test_a_reloadable_stream_core_with_a_bus():
    model = random_stream_model(1, window=3, hop=2, filters=2, reductions=2, features=2)
    recordings = random_recordings(FrontEnd.of(model), count=2)
    report = Core(model, reloadable=True, bus="wishbone").simulate(recordings, simulator="verilator")
    assert report.class_indices.tolist() == model.decide(model.bins(recordings)).tolist()
