"""A model with a front end: the shapes that it takes, and its file."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bnc_hw import load
from bnc_hw.errors import InputError
from bnc_hw.stages.front_end.model import FrontEnd
from tests.front_ends import random_recordings, random_stream_model


@pytest.fixture(scope="module")
def model():
    model = random_stream_model(3)
    return model.with_stages(
        replace(FrontEnd.of(model), framing=replace(FrontEnd.of(model).framing, recording="take"))
    )


def test_the_tables_classify_the_rows_of_the_front_end(model):
    recordings = random_recordings(FrontEnd.of(model))
    sums = model.sums(recordings)
    assert np.array_equal(sums, model.from_tables.sums(FrontEnd.of(model).rows(recordings)))
    assert len(np.unique(sums, axis=0)) > 3
    assert model.layout.names == ["x0", "x1"]


def test_every_shape_of_the_same_recordings_gives_the_same_answers(model):
    cube = np.random.default_rng(0).integers(0, 100, (5, 2, 17))
    table = pd.DataFrame(np.concatenate(cube, axis=1).T, columns=["x0", "x1"])
    table["take"] = np.repeat(list("abcab"), 17)
    expected = np.concatenate([model.sums(recording.T) for recording in cube])
    assert len(expected) == 5 * 3
    for X in (cube, list(cube), cube.tolist(), table[["take", "x1", "x0"]]):
        assert np.array_equal(model.sums(X), expected)


def test_labels_may_be_for_each_recording_or_each_step(model):
    cube, labels = np.random.default_rng(0).integers(0, 100, (6, 2, 12)), np.arange(6) % 3
    expected = np.mean(model.predict(cube) == labels.repeat(2))
    assert model.accuracy(cube, labels) == model.accuracy(cube, labels.repeat(12)) == expected
    with pytest.raises(InputError, match="each of the 6 recordings"):
        model.accuracy(cube, labels[:5])


def test_only_a_stream_model_is_written_as_version_2(model, tmp_path):
    model.save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    assert (loaded.hash, FrontEnd.of(loaded), loaded.layout) == (model.hash, FrontEnd.of(model), model.layout)
    assert [json.loads(each.to_json())["format_version"] for each in (model, model.from_tables)] == [2, 1]


def test_a_stored_model_keeps_its_answers():
    folder = Path(__file__).parents[1] / "fixtures/format_2"
    stored, answers = (
        load(folder / "stream_model.json"),
        json.loads((folder / "stream_answers.json").read_text()),
    )
    assert stored.table_inputs(answers["steps"]).tolist() == answers["features"]
    assert stored.sums(answers["steps"]).tolist() == answers["sums"]


def test_firmware_for_one_hop_does_not_suit_another(model):
    layout = model.layout
    assert replace(layout, framing=replace(layout.framing, hop=5)).hash != layout.hash
    assert replace(layout, framing=replace(layout.framing, recording=None)).hash == layout.hash
