"""Commands take several files or a folder wherever they take one file."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from bnc_hw import load
from bnc_hw.cli import cli

COUNTED = "--structure naive --objective likelihood"


def run(command, exit_code=0):
    result = CliRunner().invoke(cli, command, catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result


@pytest.fixture(autouse=True)
def recordings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for part, count in ("train", 12), ("test", 10):
        for name, level in (("slow/1", 1), ("slow/2", 3), ("fast/1", 20)):
            Path(part, name).parent.mkdir(parents=True, exist_ok=True)
            Path(part, f"{name}.csv").write_text("level\n" + f"{level}\n{level + 1}\n" * count)


def test_each_step_takes_a_folder_or_several_files():
    trained = json.loads(run(f"train train --test test --label-from-file {COUNTED} -o m.json --json").stdout)
    assert (trained["label"], trained["classes"], trained["accuracy"]) == ("folder", ["fast", "slow"], 1)
    predicted = run("predict m.json test/slow/2.csv test/fast").stdout.split()
    assert predicted == ["predicted", *["slow"] * 20, *["fast"] * 20]
    run("bounds m.json test/fast test/slow --label-from-file --bits 4")
    run("quantize m.json --data test --label-from-file --bound worst -o q.json")
    run("generate q.json -o out")
    simulated = json.loads(run("simulate out test --label-from-file --simulator amaranth --json").stdout)
    assert (simulated["samples"], simulated["accuracy"]) == (60, 1)


@pytest.mark.filterwarnings("ignore:the measured bound needs")
def test_compile_does_not_read_its_own_output_as_data():
    command = f"compile train --test test --label-from-file {COUNTED} --no-synth --simulator amaranth"
    Path("train/sweep").mkdir()
    Path("train/sweep/sweep.json").write_text("{}")
    Path("train/sweep/points.csv").write_text("luts\n5\n")
    assert json.loads(run(f"{command} -o train/out --json").stdout)["accuracy"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train --test test/slow/1.csv test/fast/1.csv -o m.json", "--test takes one file or folder"),
        ("train --test train/slow -o m.json", "train/slow lies in train"),
        ("train -o train/slow/1.csv", "would overwrite the input"),
    ],
)
def test_no_file_serves_twice(arguments, message):
    assert message in run(f"train {arguments} --label-from-file", exit_code=2).stderr


@pytest.mark.parametrize("command", ["train train -o m.json", "compile train -o out"])
def test_noise_in_a_number_is_named_by_its_file_and_row(command):
    Path("train/slow/2.csv").write_text("# restarted\nlevel\n3\n4~\n5\n")
    message = run(f"{command} --label-from-file", exit_code=2).stderr
    assert f"row 4 of {Path('train/slow/2.csv')} has '4~'" in message


def test_stated_categories_keep_their_spelling_and_an_unknown_one_is_told_once():
    Path("bus.csv").write_text("frame,class\n0004,a\n04e0,b\n0210,b\n")
    Path("new.csv").write_text("frame,class\n21e1,a\n")
    command = f"train bus.csv --test new.csv --categorical frame {COUNTED} -o m.json"
    program = [sys.executable, "-c", "from bnc_hw.cli import main; main()", *command.split()]
    errors = subprocess.run(program, capture_output=True, text=True, check=True).stderr
    assert load("m.json").layout.columns[0].categories == ("0004", "0210", "04e0")
    assert errors.count("unknown to the model: '21e1'") == 1
