"""`bnc-hw run`, over a pseudo-terminal, with a simulated board at the other end."""

import json
from contextlib import contextmanager
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from bnc_hw import Core
from bnc_hw.cli import cli
from bnc_hw.rtl.uart.protocol import BUFFER_BYTES, END, IDENTITY, Frame
from bnc_hw.stages.decision.model import Decision
from tests.networks import probing_codes, random_quantized, raw_rows
from tests.surface.describe import missing_keys
from tests.tools.board.simulated_board import (
    SimulatedBoard,
    Wire,
    compile_board,
    corrupt,
    doubled,
    dropped,
    pseudo_terminal,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*categories unknown")

ROWS = 32
PATIENT = "30"  # seconds; a busy machine must not make an answer count as lost


@pytest.fixture(scope="module")
def setup(tmp_path_factory):
    """A core's folder, its board, and rows of which three in four have the label that the model gives."""
    folder = tmp_path_factory.mktemp("run")
    core = Core(random_quantized(2, structure="tan", columns=12), arch="serial")
    core.write(folder / "core")
    layout = core.model.layout
    rows = pd.DataFrame(raw_rows(layout, probing_codes(core.model)[:ROWS]), columns=layout.names)
    rows["class"] = (core.model.predict(rows) + (rows.index % 4 == 0)) % 3
    rows.to_csv(folder / "rows.csv", index=False)
    board = compile_board(core, folder / "board")
    return SimpleNamespace(core=core, folder=folder / "core", data=folder / "rows.csv", board=board)


@contextmanager
def port_of(program, to_board=bytes, from_board=bytes):
    with SimulatedBoard(program) as board:
        with pseudo_terminal(lambda chunk: from_board(board.exchange(to_board(chunk)))) as port:
            yield port


def run(setup, port, *options, folder=None, timeout=PATIENT):
    arguments = [folder or setup.folder, setup.data, "--port", port, "--timeout", timeout, *options]
    return CliRunner().invoke(cli, ["run", *map(str, arguments)])


def test_every_row_is_answered_and_the_buffer_is_never_overrun(setup):
    bursts = []
    with port_of(setup.board, lambda chunk: bursts.append(len(chunk)) or chunk) as port:
        result = run(setup, port, "--json")
    assert result.exit_code == 0, result.output
    report = json.loads(result.stdout)
    assert not missing_keys(report, "run")
    assert report["samples_per_second"] > 0
    expected = {"passed": True, "samples": ROWS, "mismatches": 0, "accuracy": 0.75, "resent": 0}
    assert report.items() >= expected.items()
    assert report["accuracy_interval"][0] < 0.75 < report["accuracy_interval"][1]
    assert BUFFER_BYTES / 2 < max(bursts) <= BUFFER_BYTES < sum(bursts)


def test_a_rejected_row_comes_back_as_the_reject_index(tmp_path):
    core = Core(random_quantized(0, structure="naive", columns=2).with_stages(Decision(min_lead=2)))
    core.write(tmp_path / "core")
    layout = core.model.layout
    rows = pd.DataFrame(raw_rows(layout, probing_codes(core.model)[:ROWS]), columns=layout.names)
    answered = np.mean([label is not None for label in core.model.predict(rows)])
    rows.assign(**{"class": core.model.sums(rows).argmin(axis=1)}).to_csv(tmp_path / "rows.csv", index=False)
    with port_of(compile_board(core, tmp_path / "board")) as port:
        result = run(SimpleNamespace(folder=tmp_path / "core", data=tmp_path / "rows.csv"), port, "--json")
    report = json.loads(result.stdout)
    assert 0 < answered < 1
    assert (report["mismatches"], report["answered"], report["answered_accuracy"]) == (0, answered, 1)


@pytest.mark.parametrize("fault", [dropped, corrupt, doubled])
def test_a_damaged_request_and_a_damaged_answer_go_again(setup, fault):
    with port_of(setup.board, Wire({99: fault}), Wire({100: fault})) as port:
        result = run(setup, port, "--json")
    assert result.exit_code == 0, result.output
    report = json.loads(result.stdout)
    assert (report["samples"], report["mismatches"], report["accuracy"]) == (ROWS, 0, 0.75)
    assert report["resent"] == 2


def test_a_board_in_mid_frame_and_a_lost_first_request(setup):
    wire = Wire({0: lambda byte: b"S\x07\x01\x02" + bytes([byte]), 2: dropped})
    with port_of(setup.board, wire) as port:
        result = run(setup, port, timeout=4)
    assert result.exit_code == 0, result.output
    assert f"0 mismatches in {ROWS} rows" in result.stdout
    assert "75.00%" in result.stdout


def test_a_board_that_stops_answering(setup):
    with port_of(setup.board, Wire(cut_after=100)) as port:
        result = run(setup, port, timeout=2)
    assert result.exit_code == 3
    assert f"stopped answering after 3 of {ROWS} rows" in result.stderr


def test_a_board_with_another_model_gets_no_sample(setup, tmp_path):
    other = replace(setup.core.model, prior=setup.core.model.prior + 1)
    Core(other, arch="serial").write(tmp_path / "other")
    Core(setup.core.model, arch="serial", scores=True).write(tmp_path / "scores")
    wire = Wire()
    with port_of(setup.board, wire) as port:
        another_model, with_scores = (
            run(setup, port, folder=tmp_path / name) for name in ("other", "scores")
        )
    assert (another_model.exit_code, with_scores.exit_code) == (1, 1)
    assert f"another model: {setup.core.model.hash[:16]}" in another_model.stderr
    assert "without --scores" in with_scores.stderr
    assert wire.count == 2 * 6


@pytest.mark.filterwarnings("ignore:class 2 has .* is never predicted")
def test_a_board_that_computes_wrongly(setup, tmp_path):
    model = setup.core.model
    faulty = Core(model, arch="serial")
    faulty.verilog = Core(replace(model, prior=np.add(model.prior, [0, 0, 8])), arch="serial").verilog
    with port_of(compile_board(faulty, tmp_path)) as port:
        result = run(setup, port, "--json")
    assert result.exit_code == 1
    assert 0 < json.loads(result.stdout)["mismatches"] < ROWS
    assert "where the golden model gives 2" in result.stderr


@pytest.mark.parametrize(
    ("exchange", "exit_code", "message"),
    [
        pytest.param(lambda chunk: b"", 3, "no board answers", id="silence"),
        pytest.param(lambda chunk: chunk, 3, "bytes that are none", id="echo"),
        pytest.param(lambda chunk: bytes([1, END, 2] * 9), 3, "115200 baud", id="noise"),
        pytest.param(lambda chunk: Frame(IDENTITY, chunk[2], b"\x02").encode(), 1, "version 1", id="newer"),
    ],
)
def test_something_else_on_the_port(setup, exchange, exit_code, message):
    with pseudo_terminal(exchange) as port:
        result = run(setup, port, timeout=0.2)
    assert result.exit_code == exit_code
    assert message in result.stderr


def test_a_port_that_does_not_exist(setup, tmp_path):
    result = run(setup, tmp_path / "absent")
    assert result.exit_code == 2
    assert "cannot open the port" in result.stderr
