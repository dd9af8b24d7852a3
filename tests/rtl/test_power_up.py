"""Cores on chips and tools that do not power up as a simulator does."""

import json
import re
from copy import copy

import pytest

from bnc_hw import CheckError, Core
from bnc_hw.rtl.probes import core_probes
from bnc_hw.rtl.spec import STARTUP_CYCLES
from bnc_hw.stages.front_end.model import FrontEnd
from bnc_hw.tools.proofs.design import read_design
from bnc_hw.tools.proofs.results import ProofFailed
from bnc_hw.tools.proofs.startup import after_startup
from bnc_hw.tools.simulation.simulate import simulate
from tests.export.cases import run_icarus
from tests.front_ends import random_recordings, random_stream_model
from tests.networks import probing_codes, random_quantized
from tests.rtl.bus.cases import FIRST
from tests.rtl.bus.test_firmware import NO_CLASS, printed_by
from tests.rtl.reloadable.cores import just_holding

MODEL = random_quantized(1, structure="tan", columns=8, bits=6)
CODES = probing_codes(MODEL)[:20]
STREAM = random_stream_model(0, filters=2, reductions=2, window=3, hop=2)
BLANK_CYCLES = 1000  # 3 us at 333 MHz


@pytest.fixture(scope="module")
def core():
    return Core(MODEL, arch="serial")


def edited(core, pattern, replacement):
    other = copy(core)
    other.verilog, count = re.subn(pattern, replacement, core.verilog)
    assert count
    return other


def with_blank_ram(core):
    """Every memory reads zeros at first."""
    clocked = edited(core, r"\n\);\n", "\n);\n  integer age = 0;\n  always @(posedge aclk) age <= age + 1;\n")
    return edited(clocked, r"<=\s+(\w+_r[ao]m\[)", rf"<= age < {BLANK_CYCLES} ? 0 : \1")


def without_initial_values(core):
    """Registers power up at zero. Memories keep their contents."""
    other = copy(core)
    declarations = re.compile(r"\breg\b[^;]*;|\boutput reg\b.*")
    other.verilog = declarations.sub(lambda found: re.sub(r"= \d+'\w+", "= 0", found[0]), core.verilog)
    assert not re.search(r"\b(verdict|stored|timer) = \d+'", other.verilog) and other.verilog != core.verilog
    return other


def mismatches(core, samples=CODES):
    """Icarus gives one to three cycles of reset, and offers the first beat at once."""
    return simulate(core.spec, core.verilog, samples, simulator="icarus", stress_samples=0).mismatches


def test_block_ram_that_reads_zeros_at_first_changes_no_class(core):
    assert mismatches(with_blank_ram(core)) == 0
    impatient = edited(core, r"\bwaited = \d+'\w+", f"waited = {STARTUP_CYCLES}")
    with pytest.raises(CheckError):
        mismatches(with_blank_ram(impatient))


def test_only_a_core_with_block_ram_waits_whichever_chip_it_is_planned_for():
    large = random_quantized(1, structure="tan", columns=24, bits=6)
    waiting = [Core(large, arch="serial", lut_inputs=lut_inputs) for lut_inputs in (4, 6)]
    waiting += [Core(MODEL, reloadable=True), Core(random_stream_model(0), arch="parallel")]
    assert {each.spec.startup_cycles for each in waiting} == {STARTUP_CYCLES}
    for other in Core(large), Core(FIRST, arch="serial"):
        assert other.spec.startup_cycles == 0 and "startup_cycles" not in other.manifest


def test_a_stored_core_that_does_not_wait_is_not_said_to(core, tmp_path):
    core.write(tmp_path / "new")
    assert "holds itself in reset" in (tmp_path / "new/datasheet.md").read_text(encoding="utf-8")
    assert "PASS" in run_icarus(tmp_path / "new", "bnc.v", "bnc_tb.v").stdout
    manifest = dict(core.manifest)
    assert manifest.pop("startup_cycles") == STARTUP_CYCLES
    (tmp_path / "new/core.json").write_text(json.dumps(manifest))
    Core.open(tmp_path / "new").write(tmp_path / "stored")
    assert "does not wait for it" in (tmp_path / "stored/datasheet.md").read_text(encoding="utf-8")


def test_a_core_that_waits_is_proved(core):
    assert core.prove().complete


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        (r"if \(!waited\[10\]\) ", ""),  # the wait comes round again
        (r"waited \+ \d+'\w+", "waited + 2"),
        (r"assign core_resetn = [^;]*", "assign core_resetn = waited[10]"),
        (r"assign core_resetn = [^;]*", "assign core_resetn = aresetn"),
    ],
)
def test_a_wrong_wait_is_not_proved(core, pattern, replacement):
    with pytest.raises(ProofFailed, match="power-up"):
        after_startup(
            core.spec, read_design("bnc", edited(core, pattern, replacement).verilog, core_probes(core.spec))
        )


def test_fixed_cores_need_no_initial_value(core):
    assert mismatches(without_initial_values(Core(MODEL))) == mismatches(without_initial_values(core)) == 0
    assert (
        mismatches(without_initial_values(Core(STREAM)), random_recordings(FrontEnd.of(STREAM), count=2)) == 0
    )


@pytest.mark.parametrize("model", [FIRST, STREAM], ids=["table", "stream"])
def test_a_reloadable_core_without_initial_values_has_no_model_until_a_load(model, tmp_path):
    if model.layout.framing.is_stream:
        samples = random_recordings(FrontEnd.of(model), count=1)
        codes, expected = samples.codes[:3], model.run(samples).values[0]
    else:
        codes = probing_codes(model)[:1]
        expected = model.decide(model.encoding.bins_of_codes(codes))[0]
    core = without_initial_values(just_holding(model, bus="wishbone"))
    show = f"""
        for (at = 0; at < {len(codes)}; at++) result = bnc_bus_classify(&bus, samples[at]);
        PRINT((bnc_bus_read(&bus, BNC_REG_STATUS) & BNC_STATUS_MODEL) >> 4); PRINT(result);"""
    program = f"int at, result; {show} PRINT(bnc_bus_load(&bus, image, sizeof image)); {show}"
    printed = printed_by(program, core, tmp_path, samples=model.layout.pack(codes), image=list(core.image))
    assert printed == [5, NO_CLASS, 0, 0, expected]
