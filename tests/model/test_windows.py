"""The front end's golden model, against a step-by-step reading of its instructions in Python integers."""

import json
from dataclasses import replace

import numpy as np
import pytest

from bnc_hw.errors import InputError
from bnc_hw.model import Layout, NumericColumn
from bnc_hw.model.recordings import Framing, Recordings
from bnc_hw.stages.front_end import model as windows_module
from bnc_hw.stages.front_end.instructions import Feature, Filter, Reduction
from bnc_hw.stages.front_end.model import FrontEnd
from tests.front_ends import SHAPES, random_recordings, random_windows


def interpret(windows, codes):
    """The rows of one recording. Every value is also held against the widths that the model states."""
    framing, steps = windows.framing, codes.tolist()
    if framing.clips:
        steps = (steps + [[0] * len(windows.channels) for _ in range(framing.window)])[: framing.window]
    for t, values in enumerate(steps):
        for step in windows.filters:
            left, right = values[step.left], steps[max(0, t - step.delay)][step.right]
            values.append({"add": left + right, "subtract": left - right}.get(step.operation, abs(left)))
        assert all(low <= v <= high for v, (low, high) in zip(values, windows.signal_ranges, strict=True))
    for start in range(0, len(steps) - framing.window + 1, framing.hop):
        window, statistics = steps[start : start + framing.window], []
        for first in range(0, framing.window, windows.part_steps):
            for reduction in windows.reductions:
                s = [values[reduction.signal] for values in window[first : first + windows.part_steps]]
                totals = {"sum": sum(s), "magnitude": sum(map(abs, s)), "peak": max(0, *s)}
                total, e = totals.get(reduction.kind, -min(0, *s)), reduction.shift
                assert total >> (windows.total_bits - 1) in (0, -1)
                while reduction.kind != "sum" and total >> e >= 32:
                    e += 1
                linear = min(max(total >> e, -2048), 2047)
                statistics.append(linear if reduction.kind == "sum" else 16 * e + (total >> e))
        yield [
            min(max((sum(statistics[at] * by for at, by in feature.terms) >> 4) + feature.bias, -128), 127)
            for feature in windows.features
        ]


@pytest.mark.parametrize("shape", SHAPES)
def test_rows_equal_the_interpreter(shape, monkeypatch):
    monkeypatch.setattr(windows_module, "_BLOCK_VALUES", 1)  # so that long recordings take several blocks
    seen = set()
    for seed in range(12):
        windows = random_windows(seed, **SHAPES[shape])
        recordings = random_recordings(windows, seed + 1)
        expected = [row for codes in recordings for row in interpret(windows, codes)]
        assert windows.rows(recordings).tolist() == expected
        assert len(windows.framing.spans(recordings.lengths)[0]) == len(expected)
        seen.update(np.ravel(expected))
    assert len(seen) > 30


def test_the_widest_signal_at_its_lowest_code_does_not_wrap():
    windows = FrontEnd(
        channels=[NumericColumn(name="x", bytes=3, signed=True)],
        framing=Framing(4, 4),
        filters=[Filter("add", signal, signal) for signal in range(8)],
        reductions=[Reduction(kind, 8) for kind in ("sum", "magnitude", "trough")],
        features=[Feature(((0, 1),))],
    )
    totals = windows.totals(np.full((4, 1), -(2**23)), np.array([0]))
    assert totals.ravel().tolist() == [-(2**33), 2**33, 2**31]
    assert (windows.signal_bits, windows.total_bits) == (32, 35)
    with pytest.raises(InputError, match="33 bits"):
        replace(windows, filters=[*windows.filters, Filter("add", 8, 8)])


def test_spans_stay_inside_their_recordings():
    assert np.array(Framing(4, 3).spans([8, 3, 4])).tolist() == [[0, 3, 11], [3, 6, 14]]
    assert np.array(Framing(4, 4, clips=True).spans([8, 3])).tolist() == [[0, 8], [3, 10]]


def test_recordings_shorter_than_a_window_give_no_row():
    assert random_windows(0).rows(Recordings(np.zeros((5, 2), dtype=int), [2, 3])).shape == (0, 4)


@pytest.mark.parametrize("seed", range(5))
def test_fewer_reductions_keep_their_totals_with_fewer_filters(seed):
    windows = random_windows(seed, parts=2, filters=20, reductions=16)
    fewer, codes, starts = windows.keep_reductions([3, 1]), random_recordings(windows).codes, np.array([0, 9])
    assert np.array_equal(fewer.totals(codes, starts), windows.totals(codes, starts)[:, :, [3, 1]])
    assert len(fewer.filters) < 20


def test_json_gives_the_same_front_end_back():
    windows = random_windows(1, parts=2)
    assert (
        FrontEnd.from_json(
            json.loads(json.dumps(windows.to_json())), Layout(windows.channels, (0, 1), None, windows.framing)
        )
        == windows
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((100_000, 100_000), "limit is 65,536"),
        ((0, 1), "the window must be"),
        ((1024, 1), "--hop 4 or more"),
        ((8, 4, True), "--hop would do nothing"),
        ((8, 4, False, 2e9), "limit is 1,000,000,000"),
        ((8, 4, False, float("nan")), "above 0"),
    ],
)
def test_a_framing_past_the_limits_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        Framing(*arguments)
