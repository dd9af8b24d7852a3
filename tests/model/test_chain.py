"""The golden loop, with a small made-up stage at each place in the chain."""

import json
from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import pytest

from bnc_hw import BncWarning, InputError, Network, QuantizedNetwork, load
from bnc_hw.metrics import evaluate
from bnc_hw.model import Encoding, Layout, NumericColumn, Place, Stage, Table, Variable
from bnc_hw.model.recordings import ROWS, Framing, Recordings
from bnc_hw.model.stage import Argmin
from bnc_hw.stages import registry
from bnc_hw.stages.decision.model import Decision

CLASSES = ("low", "high")
PIXEL = Layout((NumericColumn(name="pixel"),), CLASSES)


@dataclass(frozen=True)
class Pixels(Stage):
    """Gives a row for each column of a sample."""

    width: int
    key, place = "pixels", Place.BEFORE_TABLES

    def input_layout(self, output):
        return replace(output, columns=[NumericColumn(name=f"x{at}") for at in range(self.width)])

    def output_layout(self, source):
        return replace(source, columns=PIXEL.columns)

    def apply(self, trace):
        return trace.take(np.arange(len(trace)).repeat(self.width)).with_values(trace.values.reshape(-1, 1))


@dataclass(frozen=True)
class Invert(Stage):
    key, place, order = "invert", Place.BEFORE_TABLES, 1

    def apply(self, trace):
        return trace.with_values(255 - trace.values)


@dataclass(frozen=True)
class Pool(Stage):
    """Adds the sums of so many rows."""

    rows: int
    key, place = "pool", Place.ON_SUMS

    def max_sum(self, max_input):
        return self.rows * max_input

    def apply(self, trace):
        totals = trace.values.reshape(-1, self.rows, len(CLASSES)).sum(axis=1)
        return trace.take(np.arange(self.rows - 1, len(trace), self.rows)).with_values(totals)


@dataclass(frozen=True)
class Ceiling(Argmin):
    """Rejects a winner whose sum is too high."""

    most: int
    rejects = True

    def results(self, sums):
        return np.where(sums.min(axis=1) > self.most, sums.shape[1], sums.argmin(axis=1))


@dataclass(frozen=True)
class Changes(Stage):
    """Gives a recording's first result, and then each that differs from the one before."""

    key, place = "changes", Place.AFTER_DECISION

    def apply(self, trace):
        return trace.take(np.concatenate([np.diff(each, prepend=-1) != 0 for each in trace.recordings()]))


@dataclass(frozen=True)
class EverySecond(Stage):
    """Reads a stream, and gives the last step of each window of two."""

    key, place = "every_second", Place.BEFORE_TABLES

    def input_layout(self, output):
        return replace(output, framing=Framing(2, 2))

    def output_layout(self, source):
        return replace(source, framing=ROWS)

    def apply(self, trace):
        return trace.take(Framing(2, 2).result_samples(trace.lengths))


def chain(*stages):
    """A code below 128 costs the class "high" 1, and any other costs the class "low" 2."""
    encoding, table = Encoding(PIXEL, [Variable(0, [128], [0, 1])]), Table([0], [0, 1], [[0, 1], [2, 0]])
    return QuantizedNetwork(encoding, [0, 0], [table], bits=2, unit=1).with_stages(*stages)


IMAGES = [[0, 0, 0], [0, 0, 200], [200, 0, 200], [200, 200, 200]]


def test_stages_take_their_places_in_whatever_order_they_are_given():
    model = chain(Changes(), Pool(3), Invert(), Decision(1), Pixels(3))
    assert [stage.key for stage in model.stages] == ["pixels", "invert", "pool", "decision", "changes"]
    assert (model.layout.names, model.encoding.layout.names) == (["x0", "x1", "x2"], ["pixel"])
    assert model.with_stages(Pool(1), Decision()).stages == (Pixels(3), Invert(), Pool(1), Changes())
    with pytest.raises(InputError, match="one stage of each kind"):
        replace(model, stages=(Pool(1), Pool(2)))


def test_many_rows_of_one_sample_are_pooled_into_one_result():
    model = chain(Pixels(3), Pool(3))
    assert model.sums(IMAGES).tolist() == [[0, 3], [2, 2], [4, 1], [6, 0]]
    assert model.run(IMAGES).samples.tolist() == [0, 1, 2, 3]
    assert model.with_stages(Invert()).predict(IMAGES).tolist() == ["high", "high", "low", "low"]
    assert (model.max_sum, model.max_score) == (2, 6)


def test_the_tables_alone_read_what_the_stages_give_and_lead_back_to_the_whole():
    model = chain(Pixels(3), Invert())
    tables = model.from_tables
    assert np.array_equal(tables.sums(model.table_inputs(IMAGES)), model.sums(IMAGES))
    assert tables.with_stages(*tables.layout.made_by).hash == model.hash != tables.hash


def test_a_decision_rule_reads_the_pooled_sums():
    model = chain(Pixels(3), Pool(3), Ceiling(1))
    assert model.predict(IMAGES).tolist() == ["low", None, "high", "high"]


def test_a_float_network_keeps_its_stages_when_it_is_quantized():
    table = Table([0], [0, 1], [[0.0, -1.0], [-2.0, 0.0]])
    network = Network(chain().encoding, [0.0, 0.0], [table], stages=(Pixels(3), Pool(3)))
    assert np.array_equal(network.scores(IMAGES), -chain(*network.stages).sums(IMAGES))
    assert np.array_equal(network.quantize(int_bits=2, frac_bits=0).sums(IMAGES), -network.scores(IMAGES))


def test_a_stage_with_state_gives_fewer_results_and_starts_afresh_after_tlast():
    codes = np.array([[0], [0], [200], [200], [200], [0]])
    results = chain(Changes()).run(Recordings.ending_at(codes, np.arange(6) == 3))
    assert results.samples.tolist() == [0, 2, 4, 5]
    assert results.values.tolist() == [0, 1, 1, 0]
    assert results.sums.tolist() == [[0, 1], [2, 0], [2, 0], [0, 1]]


def test_each_result_is_held_against_the_label_of_its_own_window():
    model = chain(EverySecond(), Changes())
    recordings = [np.array([steps]) for steps in ([9, 0, 9, 0, 9, 200, 9], [9], [9, 200])]
    labels = ["low", "high", "high", "low"]  # of the four windows. The second has no result
    with pytest.warns(BncWarning, match="recording"):
        assert model.run(recordings).samples.tolist() == [1, 5, 9]
        assert model.accuracy(recordings, labels) == evaluate(model, recordings, labels).accuracy == 2 / 3


@pytest.mark.parametrize(("stages", "pieces"), [([Pixels(3)], 3), ([Pixels(3), Pool(3), Changes()], 1)])
def test_a_run_in_blocks_gives_the_same_results(stages, pieces):
    whole, blocks = chain(*stages).run(IMAGES), list(chain(*stages).run_in_blocks(IMAGES, 5))
    assert len(blocks) == pieces
    for name in ("values", "samples", "sums"):
        assert np.array_equal(np.concatenate([getattr(each, name) for each in blocks]), getattr(whole, name))


def test_no_rows_give_no_results():
    assert chain(Pixels(3), Pool(3)).sums(np.empty((0, 3))).shape == (0, 2)


def test_a_file_opens_by_the_registry_and_names_a_stage_that_is_not_there(tmp_path, monkeypatch):
    model, path = chain(Pixels(3), Invert(), Pool(3), Decision(1), Changes()), tmp_path / "model.json"
    model.save(path)
    assert json.loads(path.read_text())["format_version"] == 3
    with pytest.raises(InputError, match="has the stage 'changes', which this bnc_hw lacks"):
        load(path)
    records = [SimpleNamespace(golden_type=type(stage)) for stage in reversed(model.stages)]
    monkeypatch.setattr(registry, "STAGES", records)
    loaded = load(path)
    assert (loaded.stages, loaded.layout, loaded.hash) == (model.stages, model.layout, model.hash)
