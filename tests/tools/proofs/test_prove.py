"""`bnc-hw prove`: sound cores are proved for all time, and each proof fails on a planted bug."""

import re

import pytest

from bnc_hw import CheckError, Core
from bnc_hw.rtl.parallel import table_plan
from bnc_hw.tools.proofs.results import CLAIMS
from tests.networks import random_quantized
from tests.tools.planted import edited, rewired

ARCHITECTURES = ("parallel", "serial")


def failures(core):
    """The problem of each proof that fails."""
    with pytest.raises(CheckError) as caught:
        core.prove()
    return {name: proof.problem for name, proof in caught.value.report.proofs.items() if proof.problem}


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_a_sound_core_is_proved_for_all_time(command, cores, arch):
    result = command("prove", cores[arch])
    assert result.exit_code == 0, result.output
    assert re.findall(r"^(\w+) +proved for all time", result.stdout, re.MULTILINE) == list(CLAIMS)


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ({"structure": "ferns", "sum_bits": 3}, {"logic_depth": 3, "lut_inputs": 4, "scores": True}),
        ({"classes": 1}, {}),
        (
            {"structure": "tan", "sum_bits": 3},
            {"arch": "serial", "lanes": 2, "lut_inputs": 4, "scores": True},
        ),
        ({"structure": "ferns"}, {"arch": "serial", "beat_bytes": 40}),
        ({"classes": 1}, {"arch": "serial", "scores": True}),
        ({"classes": 1}, {"arch": "serial"}),
    ],
    ids=str,
)
def test_cores_of_other_shapes_are_proved(shape, options):
    assert Core(random_quantized(2, **shape), **options).prove().complete


# Each with the proof that it must break.
BUGS = {
    "TREADY after a reset": ({"ready": "ready || was_reset"}, "reset"),
    "TVALID that falls in a stall": ({"valid": "valid && !was_stalled"}, "valid_holds"),
    "TDATA that moves in a stall": ({"data": "data ^ was_stalled"}, "data_holds"),
    "TLAST that moves in a stall": ({"last": "last && !was_stalled"}, "data_holds"),
    "every fourth result lost": ({"valid": "valid && results != 3"}, "none_lost"),
    "a result that comes twice": ({"taken": "m_axis_tready && was_valid"}, "none_made_up"),
    "a result made up": ({"valid": "valid || was_valid && !was_stalled"}, "none_made_up"),
    "no TREADY": ({"ready": "1'b0", "offered": "1'b0"}, "no_hang"),
}


@pytest.mark.parametrize("arch", ARCHITECTURES)
@pytest.mark.parametrize("bug", BUGS)
def test_a_bug_in_the_handshake(cores, arch, bug):
    wiring, broken = BUGS[bug]
    found = failures(rewired(cores[arch], **wiring))
    assert broken in found
    assert "no_overflow" not in found


def narrowed(register):
    """The edit that takes a register out of its list of five-bit ones, and gives it four."""
    return rf"(reg \[4:0\] [^;]*){register}( = [^;]*;)", rf"\1spare\2 reg [3:0] {register};"


OVERFLOWS = {
    "adders that drop their carries": (
        ("parallel", r"(class\d_layer\w+ <?= [^;]*)\s\+\s", r"\1 ^ "),
        "a carry is lost",
    ),
    "entries too large for the sums": (
        ("parallel", r"(table\d\w*_rom\[0\] = \d+)'h\w+", r"\1'hfff"),
        "can add up to",
    ),
    "an accumulator one bit short": (
        ("serial", *narrowed("total0_class0")),
        "total0 has 4 bits, and the model's sums reach",
    ),
    "an accumulator that drops its carry": (
        ("serial", r"(added0\w* = )(.* \+ .*);", r"\1(\2) & 4'hf;"),
        "an accumulator can lose a carry",
    ),
    "an accumulator that is never cleared": (
        ("serial", r"(starts_pass <= )i_.*;", r"\g<1>1'b0;"),
        "a pass over the tables can have the wrong length",
    ),
    "a sum that is cut on its way": (
        ("serial", *narrowed("queue_class1")),
        "never reaches the comparison",
    ),
}


@pytest.mark.parametrize("bug", OVERFLOWS)
def test_a_sum_that_can_overflow(cores, bug):
    (arch, pattern, replacement), problem = OVERFLOWS[bug]
    found = failures(edited(cores[arch], pattern, replacement))
    assert list(found) == ["no_overflow"]
    assert problem in found["no_overflow"]


def test_sums_of_whole_words_are_proved_unless_a_carry_is_lost(model, monkeypatch):
    for limit in "MAX_BITS_WIRED_SINGLY", "MAX_NARROW_BITS_WIRED_SINGLY":
        monkeypatch.setattr(table_plan, limit, -1)
    core = Core(model)
    assert core.prove().complete
    assert list(failures(edited(core, r"(_adders\w+ <= )([^;]*\s\+\s[^;]*);", r"\1{ \2 };"))) == [
        "no_overflow"
    ]


def test_a_failure_exits_with_1_and_tells_the_rest(command, cores):
    result = command("prove", rewired(cores["parallel"], **BUGS["no TREADY"][0]), "--json")
    assert result.exit_code == 1
    assert {name: result.report[name] for name in CLAIMS} == dict.fromkeys(CLAIMS, "proved") | {
        "no_hang": "failed"
    }
    assert (result.report["passed"], result.report["complete"]) == (False, False)
    assert re.search(r"no_hang: some inputs break the rule in cycle \d+", result.stderr)


def test_a_search_that_is_cut_off_claims_its_depth_and_no_more(command, cores):
    late_bug = rewired(cores["serial"], **BUGS["every fourth result lost"][0])
    result = command("prove", late_bug, "--max-states", 100)
    assert result.exit_code == 0
    assert "for all time" not in result.stdout
    assert len(re.findall(r"proved only for \d+ cycles after a reset", result.stdout)) == len(CLAIMS)
    assert "and a whole sample's result takes" in result.stdout
