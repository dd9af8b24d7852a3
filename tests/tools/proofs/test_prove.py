"""`bnc-hw prove`: sound cores are proved for all time, and each stream rule fails on a planted bug."""

import re
from itertools import islice

import pytest
from click.testing import CliRunner

from bnc_hw import CheckError, Core
from bnc_hw.cli import cli
from bnc_hw.errors import BncWarning
from bnc_hw.export.folder import renew_proofs, renew_simulation
from bnc_hw.reports import Report
from bnc_hw.reports.proofs import prove_for_report
from bnc_hw.tools.proofs import chain, each_proof
from bnc_hw.tools.proofs.results import CLAIMS
from tests.networks import random_quantized
from tests.tools.planted import edited, failures, rewired

ARCHITECTURES = ("parallel", "serial")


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


@pytest.mark.parametrize("bus", ["axi-lite", "wishbone"])
def test_a_bus_wrapper_has_one_clock_too_and_the_report_claims_no_more(bus, tmp_path):
    core, report = Core(random_quantized(2, columns=2), bus=bus), Report()
    prove_for_report(report, core, tmp_path, True)
    assert "of bnc_bus, only one_clock is proved" in str(report)
    start = core.verilog.index("module bnc_bus")
    core.verilog = core.verilog[:start] + core.verilog[start:].replace("posedge", "negedge", 1)
    with pytest.raises(CheckError, match="one_clock: the register"):
        core.prove()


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
    # A serial core's count of results rests on its stalls, and a wrong count puts those out of step first.
    stalls_fail_first = arch == "serial" and broken in ("none_lost", "none_made_up")
    assert "does not stall exactly" in found["data_holds"] if stalls_fail_first else broken in found


def test_a_failure_exits_with_1_and_tells_the_rest(command, cores):
    result = command("prove", rewired(cores["parallel"], **BUGS["no TREADY"][0]), "--json")
    assert result.exit_code == 1
    assert [name for name in CLAIMS if result.report[name] == "proved"] == list(CLAIMS)[:6]
    assert (result.report["passed"], result.report["complete"]) == (False, False)
    assert re.search(r"no_hang: some inputs break the rule in cycle \d+", result.stderr)


def test_a_search_that_is_cut_off_claims_its_depth_and_no_more(command, cores):
    result = command("prove", cores["serial"], "--max-states", 20)
    assert result.exit_code == 1
    assert re.search(
        r"(?s)more than 20 states: raise --max-states .*matches_model.*--allow-unproved", result.stderr
    )
    assert len(re.findall(r"proved only for \d+ cycles after a reset", result.stdout)) == 4
    assert re.search(r"matches_model +NOT PROVED", result.stdout)
    assert "and the first result takes" in result.stdout


def test_the_data_sheet_states_what_was_proved_of_this_verilog(command, cores, tmp_path):
    sheet = tmp_path / "core" / "datasheet.md"
    assert command("prove", cores["parallel"]).exit_code == 0
    assert "| `matches_model` | proved for all time |" in sheet.read_text()
    assert command("prove", rewired(cores["parallel"], data="data ^ 1")).exit_code == 1
    assert "| `matches_model` | FAILED |" in sheet.read_text()


def test_a_failed_simulation_takes_every_proof_out_of_the_data_sheet(cores, tmp_path):
    core, statuses = cores["parallel"], dict.fromkeys(CLAIMS, "proved")
    core.write(tmp_path, facts={"proofs": statuses})

    def claims_a_proof():
        sheet, facts = ((tmp_path / name).read_text() for name in ("datasheet.md", "facts.json"))
        return "proved" in sheet.partition("## Proofs")[2].partition("\n## ")[0] or '"proved"' in facts

    assert claims_a_proof()
    renew_simulation(tmp_path, core.spec, core.verilog, {"passed": False, "mismatches": 0})
    assert not claims_a_proof()
    with pytest.warns(BncWarning, match="failed an earlier simulation"):
        renew_simulation(tmp_path, core.spec, core.verilog, {"passed": True, "mismatches": 0})
    renew_proofs(tmp_path, core.spec, core.verilog, statuses)
    assert not claims_a_proof()
    assert "FAILED its simulation" in (tmp_path / "datasheet.md").read_text()
    renew_proofs(tmp_path, core.spec, core.verilog + "// mended\n", statuses)
    assert claims_a_proof()


def test_a_proof_that_runs_out_of_time_fails_and_replaces_the_earlier_verdict(cores, tmp_path):
    cores["serial"].write(tmp_path, facts={"proofs": dict.fromkeys(CLAIMS, "proved")})
    result = CliRunner().invoke(cli, ["prove", str(tmp_path), "--timeout", "0.001"])
    assert result.exit_code == 1
    assert "gave up after 0.001 s" in result.stderr
    assert "proved for all time" not in (tmp_path / "datasheet.md").read_text()


def test_a_fault_that_a_long_counter_hides_is_not_passed(cores):
    counter = (
        "reg [31:0] n; always @(posedge aclk) if (!aresetn) n <= 0; else if (advance && taken) n <= n + 1;"
    )
    faulty = edited(
        cores["serial"], "assign o_data = i_data;", f"{counter} assign o_data = i_data ^ n[20];", 1
    )
    with pytest.raises(CheckError, match=r"\.n keeps counting.*matches_model"):
        faulty.prove()


@pytest.fixture(scope="module")
def reloadable(model):
    return Core(model, reloadable=True, scores=True)


def test_what_is_left_to_simulation_passes_only_if_that_is_allowed(command, reloadable):
    result = command("prove", reloadable, "--json")
    assert (result.exit_code, result.report["passed"], result.report["complete"]) == (1, False, False)
    assert re.search(r"(?s)whatever image.*\(no_overflow, matches_model\).*--allow-unproved", result.stderr)
    result = command("prove", reloadable, "--json", "--allow-unproved")
    assert (result.exit_code, result.report["complete"]) == (0, False)
    assert list(result.report["proofs"].values()) == ["proved"] * 7 + ["unproved"] * 2


def test_the_model_checker_need_not_count_through_a_long_latency(model):
    core = Core(model, reloadable=True, capacity={"cycles": 7232})
    proofs = islice(each_proof(core.spec, core.verilog), 1, 3)
    assert {proof.name: proof.status for proof in proofs} == {"reset": "proved", "valid_holds": "proved"}


def test_compile_names_what_is_left_open_and_refuses_it_if_asked_to_prove(reloadable, tmp_path):
    prove_for_report(report := Report(), reloadable, tmp_path, None)
    assert re.search(r"(?s)only 7 of 9 .*NOT PROVED.*matches_model", str(report))
    with pytest.raises(CheckError, match=r"(?s)--prove asks for every property.*No core was written"):
        prove_for_report(Report(), reloadable, tmp_path, True)


@pytest.mark.parametrize(
    ("pattern", "replacement", "broken"),
    [
        (r"\(timer - ", "(timer - 1'b1 - ", "none_made_up"),
        (r"(u_argmin \([^;]*?\.advance\()", r"\1s_load_tvalid | ", "data_holds"),
    ],
)
def test_a_bug_in_a_reloadable_cores_handshake_fails_whatever_is_allowed(
    reloadable, pattern, replacement, broken
):
    with pytest.raises(CheckError, match=f"a proof failed:\\s+{broken}"):
        edited(reloadable, pattern, replacement).prove(allow_unproved=True)


def test_compile_proves_where_that_is_quick_and_says_where_it_does_not(cores, tmp_path, monkeypatch):
    def proofs_line(core, wanted=None):
        prove_for_report(report := Report(), core, tmp_path, wanted)
        return str(report), report["proofs"]

    assert proofs_line(cores["parallel"])[1] == dict.fromkeys(CLAIMS, "proved")
    wrong = rewired(cores["parallel"], data="data ^ 1")
    assert proofs_line(wrong, wanted=False)[1] is None
    monkeypatch.setattr(chain, "MAX_QUICK_ENTRIES", 1)
    assert re.search("not run, as they take long .*bnc-hw prove", proofs_line(wrong)[0])
    with pytest.raises(CheckError, match=r"(?s)matches_model.*--no-prove"):
        proofs_line(wrong, wanted=True)
