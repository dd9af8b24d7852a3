"""A stream takes the path that does best on held-out windows, among those that are open to it."""

from dataclasses import replace

import numpy as np
import pytest

from bnc_hw import BayesNetClassifier, Core, InputError, set_operating_point
from bnc_hw.data.reading.recordings import read_segments
from bnc_hw.data.splitting.splitter import Splitter
from bnc_hw.explore.budget.limits import Budget
from bnc_hw.learn.clear_gain import is_clear_gain
from bnc_hw.learn.loading import load_rows
from bnc_hw.learn.row_options import RowOptions
from bnc_hw.learn.rows import TrainingRows
from bnc_hw.learn.sliding import Sliding
from bnc_hw.learn.sliding.outline import outline_model
from bnc_hw.learn.streams import StreamPath, choice, open_paths
from bnc_hw.learn.streams.choice import Bounds, choose_path
from bnc_hw.learn.streams.sizes import serial_sizes
from bnc_hw.learn.streams.sliding_rows import band_layout, window_codes
from bnc_hw.learn.training import learn_model
from bnc_hw.stages.front_end.learn.size_limits import FrontEndLimits
from bnc_hw.stages.front_end.model import FrontEnd
from bnc_hw.tools.synthesis.devices import find_device

STEPS, RATE = 1024, 2000


def chirps(count, seed=0, steps=STEPS):
    """Short sweeps, up or down, anywhere in a clip and at any pitch. Both have the same spectrum."""
    rng, y = np.random.default_rng(seed), np.arange(count) % 2
    X, sweep = rng.normal(0, 60, (count, 1, steps)), np.linspace(-0.5, 0.5, 256)
    for clip, is_up in zip(X, y, strict=True):
        pitches = rng.uniform(0.8, 2.3) + (sweep if is_up else -sweep)
        clip[0, rng.integers(steps - 256) :][:256] += 150 * np.hanning(256) * np.sin(pitches.cumsum())
    return np.rint(X), y


def segments_of(X, y, **stream):
    return read_segments((X, y), RowOptions.of(stream, X).framing, reading={}, columns={})


def choice_for(data, *, fits=None, **stream):
    return choose_path(
        segments_of(*data, **stream), tuple(StreamPath), Bounds(FrontEndLimits.within, fits), 0
    )


@pytest.fixture(scope="module")
def on_bands():
    return BayesNetClassifier(rate=RATE, tables=4, table_inputs=5).fit(*chirps(200)).network_


def test_patterns_that_move_in_time_and_pitch_get_tables_on_bands(on_bands):
    assert on_bands.provenance["path"].startswith("sliding tables on bands")
    assert FrontEnd.of(on_bands).bands
    assert on_bands.accuracy(*chirps(100, seed=1)) > 0.9
    assert Core(on_bands).spec.arch == "serial"


def test_rows_of_frames_give_the_sums_of_the_recordings(on_bands):
    X, _ = chirps(5, seed=2)
    assert np.array_equal(on_bands.costs_of_codes(on_bands.codes_by_label(X)), on_bands.run(X).sums)


def test_bands_take_no_limit_on_false_alarms_as_they_would_hide_a_stuck_channel(on_bands):
    X, y = chirps(200, seed=3)
    with pytest.raises(InputError, match="cannot show a stuck channel"):
        set_operating_point(on_bands, X, y, normal=y[0], max_false_alarms=0.2)


def test_overlapping_windows_learn_without_asking_for_the_time():
    X, y = chirps(12, steps=2 * STEPS)
    options = replace(RowOptions.of({"window": STEPS, "hop": 128, "rate": RATE}), paths=(StreamPath.BANDS,))
    model, rows = learn_model((X, y), options, {"tables": 2, "table_inputs": 4})
    assert np.array_equal(model.costs_of_codes(rows.codes), model.run(X).sums)
    assert rows.copies.shape == (12 * 9, 5, rows.codes.shape[1])


def test_nothing_slides_where_the_front_end_is_nearly_always_right(monkeypatch):
    monkeypatch.delattr(choice, "_sliding_hits")
    y = np.arange(200) % 2
    X = np.rint(np.random.default_rng(0).normal(0, 20, (200, 1, 32)) + 50 * y[:, None, None])
    assert choice_for((X, y)) == (StreamPath.FRONT_END, "the front end: its draft got 100.0% of 60 windows")


def test_a_few_windows_get_no_drafts(monkeypatch):
    monkeypatch.delattr(choice, "draft_front_end")
    assert choice_for(chirps(40)) == (StreamPath.FRONT_END, None)


def test_only_tables_on_steps_keep_up_with_a_step_a_cycle():
    rows = load_rows(data := chirps(20), RowOptions.of({"rate": 12e6}, data[0]))
    assert rows.path_reason == "sliding tables on steps, as no other keeps up"
    assert rows.options({}) == {"structure": "sliding"}


def test_a_path_whose_least_core_is_over_the_budget_is_left_out():
    X, y = chirps(200)
    budget = Budget(find_device("xc7"), max_luts=450, max_brams=8)
    path, reason = choice_for((X[..., :16], y), fits=budget.may_hold)
    assert path is StreamPath.STEPS
    assert "front end" not in reason


@pytest.mark.parametrize(
    ("training", "core", "names"),
    [
        ({}, {}, "FRONT_END STEPS BANDS"),
        ({"bits": 3}, {"arch": "parallel"}, "FRONT_END STEPS"),
        ({"structure": "sliding"}, {}, "STEPS BANDS"),
        ({"structure": "ferns"}, {}, "FRONT_END"),
        ({"objective": "likelihood"}, {}, "FRONT_END"),
        ({}, {"reloadable": True}, "FRONT_END"),
    ],
)
def test_options_close_the_paths_that_they_do_not_suit(training, core, names):
    assert [path.name for path in open_paths(training, core)] == names.split()


def test_a_gain_from_one_group_is_not_clear():
    earlier, hits = np.arange(200) >= 100, np.arange(200) >= 60
    assert is_clear_gain(hits, earlier, np.arange(200))
    assert not is_clear_gain(hits, earlier, np.arange(200) // 50)


@pytest.mark.parametrize("classes", [2, 12, 35])
@pytest.mark.parametrize("on_steps", [True, False])
def test_the_default_tables_of_a_slow_stream_fit_a_up5k(classes, on_steps):
    X, y = chirps(2 * classes, steps=2 * STEPS)[0], np.arange(2 * classes) % classes
    segments = segments_of(X, y, window=STEPS, hop=256, rate=8000)
    layout = segments.layout if on_steps else band_layout(segments.layout)
    rows = TrainingRows(layout, window_codes(segments, layout), Splitter(segments.window_targets, 0), 0)
    learner = Sliding(structure="sliding", patch=64 if on_steps else None, **serial_sizes(layout, {}))
    spec = Core(outline_model(rows, learner), lut_inputs=4).spec
    area = spec.estimate_area(find_device("ice40up5k").target)
    assert spec.arch == "serial"
    assert area.luts <= 3000
    assert area.brams <= 30
