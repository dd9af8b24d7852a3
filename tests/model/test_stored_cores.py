"""Folders of format 2 open whole, and a reloadable core in the field takes today's images.

Never regenerate tests/fixtures/format_2: it stands for what users have on their disks and in their FPGAs.
Commit 696d28a wrote the cores, the sweep, the later models and answers.json, from made-up rows.
"""

import json
import shutil
import subprocess
import zlib
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

import bnc_hw
from bnc_hw import CheckError, Core, load
from bnc_hw.cli import cli
from bnc_hw.data import read_rows
from bnc_hw.explore import SweepResult
from bnc_hw.tools.simulation.simulate import SimulationError
from bnc_hw.tools.verilog import generate_verilog

STORED = Path(__file__).parents[1] / "fixtures/format_2"
ANSWERS = json.loads((STORED / "answers.json").read_text(encoding="utf-8"))
RELOADABLE = ["reloadable_table", "reloadable_stream"]
CORES = [*RELOADABLE, "fixed_stream"]
HANDSHAKE = {"one_clock", "reset", "valid_holds"}


def rows(model):
    return read_rows(
        STORED / f"{'stream' if model.layout.framing.is_stream else 'table'}_rows.csv", model.layout
    ).X


def assert_same_model(model, name):
    assert model.hash == ANSWERS[name]["model_hash"]
    assert model.sums(rows(model)).tolist() == ANSWERS[name]["sums"]
    assert model.decision.results(model.sums(rows(model))).tolist() == ANSWERS[name]["results"]


def simulated(core):
    return core.simulate(rows(core.model), simulator="icarus").class_indices.tolist()


def bench_output(folder):
    bench = "iverilog -o tb.vvp bnc.v bnc_tb.v && vvp tb.vvp"
    return subprocess.run(bench, shell=True, cwd=folder, capture_output=True, text=True).stdout


def command(*arguments):
    return CliRunner().invoke(cli, [*map(str, arguments)])


@pytest.mark.parametrize("name", CORES)
def test_a_stored_core_opens_whole_and_its_verilog_gives_the_answers_that_it_gave(name):
    core, stored = Core.open(STORED / name), json.loads((STORED / name / "core.json").read_bytes())
    assert {key: core.manifest[key] for key in stored} == stored
    assert_same_model(core.model, name)
    assert simulated(core) == ANSWERS[name]["results"]


@pytest.mark.parametrize("name", CORES)
def test_what_was_proved_of_a_stored_core_still_is(name):
    of_datapath = {"data_holds", "none_made_up", "no_overflow", "matches_model"}
    proofs = Core.open(STORED / name).prove(allow_unproved=True).proofs
    proved = {key for key, proof in proofs.items() if proof.status == "proved"}
    assert proved >= (HANDSHAKE if name in RELOADABLE else HANDSHAKE | of_datapath)


@pytest.mark.parametrize("name", RELOADABLE)
def test_a_stored_image_loads_into_the_circuit_of_today(name):
    core = Core.open(STORED / name)
    assert core.spec.core_hash == ANSWERS[name]["core_hash"]
    assert core.image == (STORED / name / "bnc.bin").read_bytes()
    core.spec = replace(core.spec, stored_timing=None)
    core.verilog = generate_verilog(core.spec)
    assert simulated(core) == ANSWERS[name]["results"]


@pytest.mark.parametrize(
    ("name", "later"),
    [
        ("reloadable_table", "table_later.json"),
        ("reloadable_stream", "stream_later.json"),
        ("reloadable_stream", "stream_in_parts.json"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*is never predicted")
def test_an_update_of_today_loads_into_the_stored_verilog(name, later, tmp_path):
    test = STORED / f"{name.removeprefix('reloadable_')}_rows.csv"
    is_random = later == "stream_in_parts.json"
    report = bnc_hw.update(
        STORED / name, STORED / later, tmp_path, test=test, force=is_random, simulator="icarus"
    )
    assert (report["samples"], report["mismatches"]) == (len(ANSWERS[later]["results"]), 0)
    assert (tmp_path / "bnc.v").read_bytes() == (STORED / name / "bnc.v").read_bytes()
    core = Core.open(tmp_path)
    assert core.spec.core_hash == ANSWERS[name]["core_hash"]
    assert_same_model(core.model, later)
    assert "PASS" in bench_output(tmp_path)


@pytest.mark.filterwarnings("ignore:.*made with another bnc_hw")
def test_a_stored_sweep_opens_and_gives_its_pick(tmp_path):
    folder = shutil.copytree(STORED / "sweep", tmp_path / "sweep")
    stored = json.loads((folder / "sweep.json").read_bytes())
    assert {key: SweepResult.open(folder).document[key] for key in stored} == stored
    result = command("pick", folder, "-o", tmp_path / "core", "--json")
    assert result.exit_code == 0, result.output
    assert json.loads(result.stdout)["id"] == ANSWERS["sweep"]["pick"]
    assert_same_model(Core.open(tmp_path / "core").model, "sweep")


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(STORED / "reloadable_table", tmp_path / "core")


def sealed(body):
    return body + zlib.crc32(body).to_bytes(4, "little")


def with_inverted_entries(folder, which):
    """A whole image, of the right core and model. The entries are its last memory."""
    spec = Core.open(folder).spec
    body = bytearray(spec.image[:-4])
    for index in range(len(body))[-spec.tables.plan.memories["entries"].words :][which]:
        body[index] ^= 0xFF
    (folder / "bnc.bin").write_bytes(sealed(body))
    return Core.open(folder)


def test_an_image_may_have_other_bytes_than_we_would_give_it(folder):
    core = with_inverted_entries(folder, slice(-8, None))  # which this model leaves unused
    assert core.image == (folder / "bnc.bin").read_bytes() != core.updated(core.model).image
    result = command("simulate", folder, STORED / "table_rows.csv", "--simulator", "icarus")
    assert result.exit_code == 0, result.output


def test_the_stored_bytes_are_what_is_simulated(folder):
    with pytest.raises(SimulationError, match="where the golden model gives"):
        simulated(with_inverted_entries(folder, slice(8)))


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda core: core.updated(load(STORED / "table_later.json")).image, "holds the model"),
        (lambda core: Core(core.model, reloadable=True).image, "is for the core"),
        (lambda core: core.image[:40] + bytes([core.image[40] ^ 4]) + core.image[41:], "is damaged"),
        (lambda core: core.image[:-1], "is damaged"),
        (lambda core: b"", "is damaged"),
        (lambda core: sealed(core.image), "bytes, and the core takes"),
        (None, "is missing"),
    ],
)
def test_a_stale_or_damaged_image_is_neither_simulated_nor_loaded(folder, spoil, fault):
    if spoil:
        (folder / "bnc.bin").write_bytes(spoil(Core.open(folder)))
    else:
        (folder / "bnc.bin").unlink()
    with pytest.raises(CheckError, match=fault):
        simulated(Core.open(folder))
    for name, *options in ["simulate"], ["run", "--load", "--port", folder / "no-port"]:
        result = command(name, folder, STORED / "table_rows.csv", *options)
        assert (result.exit_code, fault in result.stderr) == (1, True), result.output


def test_update_writes_a_lost_image_again(folder, monkeypatch):
    monkeypatch.setattr("bnc_hw.flow.update.MADE_UP_ROWS", 3)
    (folder / "bnc.bin").unlink()
    bnc_hw.update(folder, folder / "model.json", folder, simulator="icarus")
    assert (folder / "bnc.bin").read_bytes() == Core.open(folder).image


def test_a_core_that_does_not_check_the_crc_fails_the_simulation_and_the_bench(folder):
    core = Core.open(folder)
    assert core.verilog.count(" & match_detected;") == 1
    core.verilog = core.verilog.replace(" & match_detected;", ";")
    with pytest.raises(SimulationError, match=r"(?s)model_status should be 3, and is 0.*one bit flipped"):
        simulated(core)
    core.write(folder)
    assert "an image with a flipped bit is not refused" in bench_output(folder)
