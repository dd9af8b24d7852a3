"""A stream core's proofs: sound front ends pass, and a bug in any stage, or between two, fails."""

from dataclasses import replace

import pytest

from bnc_hw import Core
from bnc_hw.model import Encoding, Variable
from bnc_hw.stages.front_end.model import FrontEnd
from bnc_hw.tools.proofs import is_quick
from tests.front_ends import SHAPES, random_stream_model
from tests.tools.planted import edited, failures


@pytest.fixture(scope="module")
def core():
    return Core(random_stream_model(0, **SHAPES["hop that does not divide"]), arch="serial")


def not_proved(report):
    return {name: proof.problem for name, proof in report.proofs.items() if proof.status != "proved"}


def test_a_sound_core_is_proved_with_its_counts_of_cycles(core):
    report = core.prove()
    assert report.complete
    assert "plus at most the stalled cycles" in report.proofs["none_lost"].claim


def test_clips_before_parallel_tables():
    report = Core(random_stream_model(1, **SHAPES["clips"]), arch="parallel").prove()
    assert "a short clip's padding" in report.proofs["no_hang"].claim


@pytest.mark.parametrize(("count", "broken"), [("latency_cycles", "none_lost"), ("step_cycles", "no_hang")])
def test_a_count_of_cycles_that_the_verilog_does_not_keep(core, monkeypatch, count, broken):
    assert core.verilog
    monkeypatch.setitem(core.spec.timing, count, core.spec.timing[count] + 1)
    assert "core.json states" in failures(core)[broken]


def test_tables_that_are_right_but_slow_to_take_each_feature(core):
    rest = "reg [3:0] rest; always @(posedge aclk) if (!aresetn) rest <= 0;"
    rest += " else if (advance) rest <= {rest[2:0], taken};"
    slow = edited(
        core,
        r"(?s)(module bnc__input\b.*?)assign is_open = ([^;]*);",
        rf"\1{rest} assign is_open = !rest & (\2);",
    )
    assert "the latency can take" in failures(slow)["none_lost"]


def test_tables_that_read_no_feature():
    model = random_stream_model(0, **SHAPES["hop of 1"])
    tables = model.from_tables
    encoding = Encoding(tables.layout, [Variable(0, [], [0])])
    constant = replace(tables, encoding=encoding, tables=[replace(tables.tables[0], entries=[[1, 0, 2]])])
    assert Core(constant.with_stages(FrontEnd.of(model))).prove().complete


def test_a_visit_that_is_cut_off_proves_nothing(core):
    problems = not_proved(core.prove(max_states=100, allow_unproved=True))
    assert len(problems) == 6
    assert "front end has more than 100 states" in problems["matches_model"]


def test_compile_leaves_out_the_proof_of_a_long_window(core):
    assert is_quick(core.spec)
    assert not is_quick(Core(random_stream_model(0, window=1000, hop=20, filters=0), arch="serial").spec)


@pytest.mark.parametrize("rom", ["lane0_tables", "instructions", "scales", "terms", "biases"])
def test_a_wrong_word_in_a_rom(core, rom):
    problem = failures(edited(core, rf"({rom}_rom\[0\] = \d+'h\w+)", r"\1 ^ 1"))["matches_model"]
    assert ("front end" in problem) == (rom != "lane0_tables")


# What to replace, by what, and a part of the message.
BUGS = {
    "a channel without its sign": (r"\{\{6\{code\[23\]\}\}, code\}", "code", "INPUT"),
    "history that is lost as the ring wraps": (r" & !has_wrapped", "", "reads a wrong word"),
    "a window that ends a step late": (r"closes <= \(age == 2'h2\)", "closes <= (age == 2'h3)", "has_window"),
    "a total that is not started anew": (r"so_far = starts \?", "so_far = 1'b0 ?", "a total adds wrongly"),
    "a total that does not stall": (r"if \(advance\) total <=", "total <=", "in a stall"),
    "a logarithm without its carry": (r"\+(\s+\{\d+'[bh]0, shifted1\[4\])", r"^\1", "logarithm"),
    "a weight without its carry": (r"negated <= ", "negated <= 1'b0 && ", "adds a term wrongly"),
    "stages that are joined wrongly": (
        r"\.window_starts_part\(\w+\)(?![\s\S]*\.window_starts_part)",
        ".window_starts_part(run)",
        "front end",
    ),
    "a result that is not made all ones": (r"<= no_window", "<= 1'b0", "m_axis_tdata"),
}


@pytest.mark.parametrize("bug", BUGS)
def test_a_bug_in_the_front_end(core, bug):
    pattern, replacement, message = BUGS[bug]
    assert message in failures(edited(core, pattern, replacement, count=1))["matches_model"]


def test_a_sum_that_does_not_saturate(core):
    """The other core's sum is shifted so far that it never has to."""
    windows = FrontEnd.of(core.model)
    unshifted = replace(windows, reductions=[replace(each, shift=0) for each in windows.reductions])
    faulty = edited(Core(core.model.from_tables.with_stages(unshifted)), r"\(overflows_by2 \| ", "(1'b0 | ")
    assert "scaled sum with a shift of 0" in failures(faulty)["matches_model"]
