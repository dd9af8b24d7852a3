"""`matches_model` and `no_overflow`: any edit that changes a result fails, and says where."""

import re
from copy import copy
from dataclasses import replace

import numpy as np
import pytest

from bnc_hw import Core, ToolError
from bnc_hw.rtl.parallel import table_plan
from bnc_hw.stages.decision.model import Decision
from bnc_hw.tools.proofs import each_proof, provers
from bnc_hw.tools.proofs.matching.decision import result_index
from bnc_hw.tools.proofs.symbolic.terms import Terms, constant, number
from tests.front_ends import random_stream_model
from tests.tools.edits import KINDS, random_edit
from tests.tools.planted import edited, failures, rewired

ARCHITECTURES = ("parallel", "serial")


def held_against(core, model):
    """The core's Verilog, beside another model's file."""
    other = copy(core)
    other.verilog, other.spec = (
        core.verilog,
        replace(core.spec, model=model, stored_timing=[*core.spec.timing.values()]),
    )
    return other


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_a_wrong_entry_is_named(cores, model, arch):
    entries = model.tables[1].entries.copy()
    entries[2, 1] ^= 1
    tables = (model.tables[0], replace(model.tables[1], entries=entries), model.tables[2])
    problem = failures(held_against(cores[arch], replace(model, tables=tables)))["matches_model"]
    assert re.search(r"class 1.* by [-+]1 for the codes 'x1' = \d+.* reads row 2 of table 1$", problem)


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_a_threshold_that_is_off_by_one_is_named(cores, model, arch):
    first, *others = model.encoding.variables
    moved = replace(first, thresholds=(*first.thresholds[:-1], first.thresholds[-1] + 1))
    other = replace(model, encoding=replace(model.encoding, variables=(moved, *others)))
    problem = failures(held_against(cores[arch], other))["matches_model"]
    assert f"and {first.thresholds[-1]} of the column 'x0', where the model has no threshold" in problem


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_a_wrong_prior_shows_the_sums(cores, model, arch):
    problem = failures(held_against(cores[arch], replace(model, prior=model.prior + np.array([0, 1, 0]))))[
        "matches_model"
    ]
    assert re.match(r"for the sums \[\d+, \d+, \d+\] the result's bytes are 0\d, and not 0\d", problem)


def narrowed(register):
    """The edit that takes a register out of its list of five-bit ones, and gives it four."""
    return rf"(reg \[4:0\] [^;]*){register}( = [^;]*;)", rf"\1spare\2 reg [3:0] {register};"


BUGS = {
    "adders that drop their carries": (
        "parallel",
        r"(class\d_layer\w+ <?= [^;]*)\s\+\s",
        r"\1 ^ ",
        "a carry is lost",
    ),
    "entries too large for the sums": (
        "parallel",
        r"(table\d\w*_rom\[0\] = \d+)'h\w+",
        r"\1'hfff",
        "can add up to",
    ),
    "a top bit dropped after the sums": (
        "parallel",
        r"\.(class1_sum)\((\w+)\)(?=[^;]*\.winner)",
        r".\1(\2 & 4'hf)",
        "sum",
    ),
    "TLAST that is lost on the way": (
        "parallel",
        r"\.i_last\(\w+\)(?=[^;]*\.winner)",
        ".i_last(1'b0)",
        "TLAST",
    ),
    "a stage that does not stall": (
        "parallel",
        r"(u_tables \([^;]*\.advance\()advance",
        r"\g<1>1'b1",
        "stalled|rule",
    ),
    "an accumulator one bit short": ("serial", *narrowed("total0_class0"), "a carry is lost"),
    "a sum that is cut on its way": ("serial", *narrowed("queue_class1"), "a carry is lost"),
    "an accumulator that is never cleared": (
        "serial",
        r"(starts_pass <= )i_.*;",
        r"\g<1>1'b0;",
        "more than its sample",
    ),
    "bins written into the half in use": ("serial", r"(half_written <= )!", r"\1", "more than its sample"),
    "words not restarted after a short sample": (
        "serial",
        r"(discard_line <= ).*;",
        r"\g<1>3'h0;",
        "more than its sample",
    ),
}


@pytest.mark.parametrize("bug", BUGS)
def test_a_bug_in_the_datapath(cores, bug):
    arch, pattern, replacement, problem = BUGS[bug]
    assert re.search(problem, " ".join(failures(edited(cores[arch], pattern, replacement)).values()))


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_a_bug_that_waits_for_one_input_beat(cores, arch):
    assert failures(rewired(cores[arch], data="data ^ (s_axis_tdata == 16'hbeef)"))


def test_sums_of_whole_words_are_proved_unless_a_carry_is_lost(model, monkeypatch):
    for limit in "MAX_BITS_WIRED_SINGLY", "MAX_NARROW_BITS_WIRED_SINGLY":
        monkeypatch.setattr(table_plan, limit, -1)
    core = Core(model)
    assert core.prove().complete
    assert list(failures(edited(core, r"(_adders\w+ <= )([^;]*\s\+\s[^;]*);", r"\1((\2) << 1) >> 1;"))) == [
        "no_overflow"
    ]


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_the_reject_rule_is_proved_with_its_threshold(model, arch):
    core = Core(model.with_stages(Decision(min_lead=3)), arch=arch)
    assert core.prove().complete
    assert list(failures(held_against(core, model.with_stages(Decision(min_lead=3.5))))) == ["matches_model"]


def test_a_sum_with_constant_bits_that_nearly_fills_its_register_is_proved():
    assert Core(random_stream_model(6, features=12).from_tables, arch="serial").prove().complete


@pytest.mark.parametrize("arch", ARCHITECTURES)
@pytest.mark.parametrize("min_lead", [0, 1, 2.5])
def test_the_reference_decides_as_the_golden_model(model, arch, min_lead):
    spec = Core(model.with_stages(Decision(min_lead=min_lead)), arch=arch).spec
    sums = np.random.default_rng(0).integers(12, size=(200, 5))
    found = [number(result_index(spec, Terms(), [*map(constant, row)])) for row in sums.tolist()]
    assert found == spec.model.decision.results(sums).tolist()


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_a_sample_of_seeded_edits(cores, rows, arch):
    """Now and then an edit changes nothing. benchmarks/mutations.py makes hundreds, and lists those."""
    core, passed = copy(cores[arch]), []
    for seed in range(len(KINDS)):
        edit = random_edit(cores[arch].verilog, seed)
        if not any(proof.status == "failed" for proof in each_proof(core.spec, edit.verilog)):
            passed.append(edit[:4])
            core.verilog = edit.verilog
            core.simulate(rows, simulator="llvm")
    assert len(passed) <= 1, passed


@pytest.mark.parametrize("text", [None, "", "snl_ABORTED 3", "proved"])
def test_only_the_solvers_own_word_counts_as_a_proof(tmp_path, text):
    if text is not None:
        (tmp_path / "answer").write_text(text)
    with pytest.raises(ToolError, match="not understood"):
        provers.read_answer(tmp_path / "answer")
