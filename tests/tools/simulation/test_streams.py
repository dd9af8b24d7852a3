"""A stream core's Verilog and netlist in simulation."""

import numpy as np
import pytest

from bnc_hw import Core, InputError
from bnc_hw.stages.front_end.model import FrontEnd
from bnc_hw.tools.simulation import simulate
from bnc_hw.tools.simulation.netlist import check_netlist
from bnc_hw.tools.synthesis.devices import ICE40
from bnc_hw.tools.synthesis.synthesize import map_to_cells
from tests.front_ends import random_recordings, random_stream_model


@pytest.fixture(scope="module")
def core():
    model = random_stream_model(4, window=11, hop=4, parts=3, filters=12, reductions=8)
    return Core(model, arch="serial", scores=True, lut_inputs=4)


@pytest.mark.parametrize("simulator", simulate.COMPILED)
def test_recordings_that_play_side_by_side_keep_their_order(core, simulator, monkeypatch):
    monkeypatch.setattr(simulate, "MIN_CYCLES_A_PROCESS", 1)
    monkeypatch.setattr("joblib.cpu_count", lambda: 3)
    model, recordings = core.model, random_recordings(FrontEnd.of(core.model), 4, count=30)
    assert simulate._runs(core.spec, recordings) == 3
    report = core.simulate(recordings, simulator=simulator)
    assert report.class_indices.tolist() == model.decide(model.bins(recordings)).tolist()
    assert len(set(report.class_indices)) > 1 and report.stress_samples > 0


def test_recordings_that_hold_no_window_do_not_pass(core):
    with pytest.raises(InputError, match="one takes 11 steps, and the longest recording has 10"):
        core.simulate(np.zeros((3, 2, 10)))


def test_icarus_finds_no_x_under_stress():
    model = random_stream_model(1, window=3, hop=2, filters=2, reductions=2, features=2)
    report = Core(model, arch="serial").simulate(
        random_recordings(FrontEnd.of(model), count=2), simulator="icarus"
    )
    assert report.x_checked and report.stress_samples > 0


def test_the_netlist_has_no_multiplier_and_equals_the_golden_model(core):
    netlist = map_to_cells(core.spec.name, core.verilog, ICE40)
    assert "SB_MAC16" not in netlist.cells and " * " not in core.verilog
    assert core.spec.estimate_area().luts == pytest.approx(ICE40.count("luts", netlist.cells), rel=0.25)
    assert check_netlist(core.spec, netlist, random_recordings(FrontEnd.of(core.model), 4)).x_checked
