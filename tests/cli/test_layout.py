"""`--layout core.json` keeps the result's bytes, or says that it cannot."""

import json
from contextlib import chdir
from pathlib import Path

import pytest
from click.testing import CliRunner

from bnc_hw import BncWarning, Core, load
from bnc_hw.cli import cli
from bnc_hw.stages.decision.model import Decision
from tests.learn.samples import mixed_frame
from tests.networks import random_quantized

TRAINING = "--structure naive --objective likelihood"


def run(command, exit_code=0):
    result = CliRunner().invoke(cli, command, catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result


def firmware_keys(folder):
    manifest = json.loads(Path(folder, "core.json").read_bytes())
    return {key: manifest[key] for key in ("layout_hash", "beat_bytes", "score_bytes", "result_bytes")}


@pytest.fixture(autouse=True, scope="module")
def earlier_cores(tmp_path_factory):
    """Scores take one byte in narrow/, and two in wide/."""
    with chdir(tmp_path_factory.mktemp("cores")):
        make_cores()
        yield


def make_cores():
    X, y = mixed_frame(100)
    X.round(2).assign(state=y).to_csv("rows.csv", index=False)
    for name, bits, score_bytes in ("narrow", 3, 1), ("wide", 10, 2):
        run(f"train rows.csv {TRAINING} --bins 3 --bits {bits} -o {name}.json")
        run(f"generate {name}.json --scores -o {name}")
        assert firmware_keys(name)["score_bytes"] == score_bytes


def test_narrower_sums_keep_the_earlier_width():
    run("generate narrow.json --scores --layout wide/core.json -o new")
    assert firmware_keys("new") == firmware_keys("wide")


def test_the_scores_and_the_input_width_stay_unasked():
    run("generate wide.json --layout wide/core.json --arch serial -o unasked")
    assert firmware_keys("unasked") == firmware_keys("wide")


def test_compile_keeps_the_width_or_refuses():
    command = f"compile rows.csv {TRAINING} --bins 3 --scores --no-synth --simulator amaranth"
    run(f"{command} --bits 3 --layout wide/core.json -o retrained")
    assert firmware_keys("retrained") == firmware_keys("wide")
    refused = run(f"{command} --bits 10 --layout narrow/core.json -o refused", exit_code=2)
    assert "cannot keep the result's bytes" in refused.stderr


def test_wider_sums_are_refused():
    result = run("generate wide.json --scores --layout narrow/core.json -o refused", exit_code=2)
    assert "each score takes 16 bits, and 8 in" in result.stderr
    assert not Path("refused").exists()


def test_a_model_with_other_columns_is_refused():
    Core(random_quantized(0)).write("other")
    assert "columns or classes differ" in run("generate wide.json --layout other/core.json -o new", 2).stderr


@pytest.mark.parametrize(
    ("command", "remedy"),
    [
        (f"train rows.csv {TRAINING} --layout wide/core.json", "give `generate` --layout"),
        ("generate wide.json --layout wide/model.json --scores", "give --layout a core.json"),
        ("generate wide.json --layout wide/core.json --beat-bytes 1", "leave out --beat-bytes"),
    ],
)
def test_other_changes_to_the_bytes_are_warned_of(command, remedy):
    with pytest.warns(BncWarning, match=remedy):
        run(f"{command} -o from_{command.split()[0]}")


def test_a_reject_index_that_the_firmware_does_not_know_is_warned_of():
    model = load("narrow.json")
    model.with_stages(Decision(min_lead=1)).save("unsure.json")
    with pytest.warns(BncWarning, match="rejects with the index"):
        run("generate unsure.json --scores --layout narrow/core.json -o unsure")
