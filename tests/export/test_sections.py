"""What the input, the stages and the architecture add to the folder's templates."""

import re
from pathlib import Path

import pytest

import bnc_hw
from bnc_hw import CheckError, Core
from bnc_hw.export.folder import data_sheet_text
from bnc_hw.tools.simulation.simulate import simulate
from tests.export.cases import run_icarus
from tests.networks import probing_codes, random_quantized
from tests.tools.planted import edited

STORED = Path(__file__).parents[1] / "fixtures" / "format_2" / "reloadable_table"


def test_every_block_fills_a_section_and_every_section_has_a_block():
    """A misspelt name would leave its text out in silence."""
    text = "".join(path.read_text(encoding="utf-8") for path in Path(bnc_hw.__file__).parent.rglob("*.j2"))
    sections = set(re.findall(r'\bsections?\((?:each, )?"(\w+)"', text))
    assert set(re.findall(r"{% block (\w+)", text)) == sections


def test_only_a_core_that_has_the_status_no_model_is_said_to():
    stored = Core.open(STORED)
    assert "NO_MODEL" not in data_sheet_text(stored.spec, {})
    assert "NO_MODEL" in data_sheet_text(Core(stored.model, reloadable=True).spec, {})


def test_a_core_that_skips_its_wait_after_power_up_fails_simulation_and_the_bench(tmp_path):
    core = Core(random_quantized(0, structure="naive", columns=2), reloadable=True)
    impatient = edited(core, r"\bwaited = \d+'\w+", "waited = 8")
    with pytest.raises(CheckError, match="within the wait of 1024 cycles"):
        simulate(core.spec, impatient.verilog, probing_codes(core.model)[:4], simulator="llvm")
    impatient.write(tmp_path)
    assert "during the wait after power-up" in run_icarus(tmp_path, "bnc.v", "bnc_tb.v").stdout
