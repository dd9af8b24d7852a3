"""`bnc-hw run --load`, with a simulated board that powers up with an earlier model."""

import json
from types import SimpleNamespace

import pandas as pd
import pytest

from bnc_hw import Core
from bnc_hw.rtl.uart.protocol import IMAGE, Frame
from tests.networks import probing_codes, random_quantized, raw_rows
from tests.rtl.reloadable.cores import another_model, just_holding
from tests.tools.board.simulated_board import Wire, compile_board, corrupt, dropped
from tests.tools.board.test_run import port_of, run

pytestmark = pytest.mark.filterwarnings("ignore:.*categories unknown")


@pytest.fixture(scope="module")
def setup(tmp_path_factory):
    folder = tmp_path_factory.mktemp("load")
    first = random_quantized(1, structure="ferns", columns=2)
    core = just_holding(first, second := another_model(first, "tan"), scores=True)
    core.write(folder / "first")
    core.updated(second).write(folder / "second")
    rows = raw_rows(first.layout, probing_codes(second)[:8])
    pd.DataFrame(rows, columns=first.layout.names).to_csv(folder / "rows.csv", index=False)
    folders = {"first": folder / "first", "folder": folder / "second"}
    board = compile_board(core, folder / "board")
    return SimpleNamespace(core=core, second=second, data=folder / "rows.csv", board=board, **folders)


def test_the_board_answers_with_the_model_that_was_loaded_last(setup):
    with port_of(setup.board) as port:
        at_power_up, not_loaded = run(setup, port, folder=setup.first), run(setup, port)
        loaded, kept = run(setup, port, "--load", "--json"), run(setup, port)
        replaced = run(setup, port, folder=setup.first)
    assert [each.exit_code for each in (at_power_up, not_loaded, loaded, kept, replaced)] == [0, 1, 0, 0, 1]
    assert f"another model: {setup.core.model.hash[:16]}" in not_loaded.stderr
    assert "--load" in not_loaded.stderr
    assert json.loads(loaded.stdout).items() >= {"loaded": setup.second.hash, "mismatches": 0}.items()


@pytest.mark.parametrize("fault", [dropped, corrupt])
def test_a_damaged_image_goes_again(setup, fault):
    with port_of(setup.board, Wire({60: fault})) as port:
        result = run(setup, port, "--load", "--json", timeout=3)
    assert result.exit_code == 0, result.output
    assert json.loads(result.stdout)["resent"] >= 1


def test_a_load_that_was_cut_off_is_reported_and_recovered_from(setup):
    wire = Wire(cut_after=60)
    with port_of(setup.board, lambda chunk: wire(chunk)) as port:
        cut = run(setup, port, "--load", timeout=0.5)
        wire = Wire()
        without, again = run(setup, port, timeout=3), run(setup, port, "--load")
    assert (cut.exit_code, without.exit_code, again.exit_code) == (3, 1, 0)
    assert "may give no class" in cut.stderr
    assert "holds no model (a reset came during the load)" in without.stderr


def test_noise_that_looks_like_an_image_leaves_the_model_alone(setup):
    noise = Frame(IMAGE, 0, b"noise").encode()
    with port_of(setup.board, Wire({0: lambda byte: noise + bytes([byte])})) as port:
        assert run(setup, port, folder=setup.first).exit_code == 0


def test_another_core_is_sent_no_image(setup, tmp_path):
    Core(setup.second, reloadable=True, scores=True).write(tmp_path / "larger")
    Core(setup.second, arch="serial").write(tmp_path / "fixed")
    with port_of(setup.board) as port:
        larger, fixed = (run(setup, port, "--load", folder=tmp_path / name) for name in ("larger", "fixed"))
        assert run(setup, port, folder=setup.first).exit_code == 0
    assert (larger.exit_code, fixed.exit_code) == (1, 2)
    assert "another capacity or layout" in larger.stderr
    assert "--reloadable" in fixed.stderr
