"""The arithmetic that every other part relies on: codes, totals, rounding and saving."""

import json
from dataclasses import replace

import numpy as np
import pytest

from bnc_hw import BncWarning, InputError, Network, QuantizedNetwork, load
from bnc_hw.model import CategoryColumn, Encoding, Layout, NumericColumn, Table, Variable
from tests.networks import STRUCTURES, probing_codes, random_network, random_quantized, raw_rows

ONE_BIT = Encoding(Layout((NumericColumn(name="x"),), ("a", "b", "c")), (Variable(0, (5,), (0, 1)),))
every_structure = pytest.mark.parametrize("structure", STRUCTURES)


def probing_rows(model):
    return raw_rows(model.layout, probing_codes(model))


def test_numbers_round_to_even_and_saturate_short_of_the_missing_code():
    column = NumericColumn(name="x", signed=True, fraction_bits=1, nullable=True)
    values = [0.25, 0.75, -0.25, -0.75, 63.5, np.inf, -1e300, None]
    assert column.codes(values).tolist() == [0, 2, 0, -2, 126, 126, -128, 127]
    with pytest.raises(InputError, match=r"missing value.*row 8.*--nullable"):
        replace(column, nullable=False).codes(values)


def test_categories_match_by_spelling_and_the_rest_is_unknown():
    column = CategoryColumn(name="x", categories=("red", 3, True), nullable=True)
    with pytest.warns(UserWarning, match="'x' has categories unknown to the model: 'blue', 0. "):
        assert column.codes(["red", 3.0, "3", True, 0, "blue", None]).tolist() == [0, 1, 1, 2, 3, 3, 255]
    assert replace(column, nullable=False).codes([None]).tolist() == [3]


@pytest.mark.filterwarnings("ignore:.*unknown to the model")
@pytest.mark.parametrize(
    ("categories", "values", "codes"),
    [
        (("TRUE", "FALSE"), np.array([True, False]), [0, 1]),
        ((0, 1), [True, "false", "1.0"], [1, 0, 1]),
        ((True, 1), [1, True, "TRUE"], [1, 0, 2]),
        (("007", "0130"), [7, "13e1"], [0, 2]),
        (("1.1", "1.10"), ["1.10", "1.100"], [1, 2]),
    ],
)
def test_a_category_also_matches_the_one_number_that_it_stands_for(categories, values, codes):
    assert CategoryColumn(name="x", categories=categories).codes(values).tolist() == codes


def test_a_sample_is_little_endian_with_the_first_column_lowest():
    layout = Layout((NumericColumn(name="a", bytes=3, signed=True), NumericColumn(name="b", bytes=2)), (0, 1))
    assert layout.pack(layout.codes([[-2, 0x1234]])).tobytes().hex(" ") == "fe ff ff 34 12"


def test_the_lowest_class_wins_a_tie_and_saturation_makes_ties():
    tables = (Table((0,), (0, 2), [[3, 1], [7, 5]]),)
    model = QuantizedNetwork(ONE_BIT, [2, 6, 4], tables, bits=3, unit=1)
    assert model.sums([[4], [5]]).tolist() == [[5, 6, 5], [9, 6, 9]]
    assert model.predict([[4], [5]]).tolist() == ["a", "b"]
    assert replace(model, sum_bits=2).predict([[5]]).tolist() == ["a"]


def test_rounding_takes_each_rows_best_off_then_rounds_and_clips():
    network = Network(ONE_BIT, [-1.0] * 3, (Table((0,), (0, 1, 2), [[-1, -1.25, -1.75], [-9, -2, -2.6]]),))
    shifted = network.quantize(int_bits=2, frac_bits=1)
    assert (shifted.prior.tolist(), shifted.tables[0].entries.tolist()) == ([0] * 3, [[0, 0, 2], [7, 0, 1]])
    plain = network.quantize(int_bits=2, frac_bits=1, row_shift=False)
    assert (plain.prior.tolist(), plain.tables[0].entries.tolist()) == ([2] * 3, [[2, 2, 4], [7, 4, 5]])


@every_structure
@pytest.mark.parametrize("row_shift", [True, False])
@pytest.mark.filterwarnings("ignore:.*unknown to the model")
def test_fine_rounding_keeps_the_posteriors(structure, row_shift):
    network = random_network(1, structure=structure)
    X, model = probing_rows(network), network.quantize(int_bits=7, frac_bits=20, row_shift=row_shift)
    assert np.abs(model.predict_proba(X) - network.predict_proba(X)).max() < 1e-5


@every_structure
@pytest.mark.parametrize("make", [random_network, random_quantized])
def test_a_model_comes_back_exactly_however_its_file_was_laid_out(tmp_path, make, structure):
    model, path = make(2, structure=structure), tmp_path / "model.json"
    model.save(path)
    reformatted = json.dumps(json.loads(path.read_text()), indent=4, sort_keys=True)
    path.write_text(reformatted, encoding="utf-8-sig", newline="\r\n")
    X = probing_rows(model)
    assert np.array_equal(load(path).predict_proba(X), model.predict_proba(X))
    assert load(path).to_json() == model.to_json()


def test_accuracy_does_not_pass_over_labels_of_another_kind():
    network = Network(ONE_BIT, [0.0, -1.0, -1.0], ())
    with pytest.warns(BncWarning, match="no label is one of the model's classes"):
        assert network.accuracy([[1], [2]], [0, 0]) == 0
    with pytest.raises(InputError, match=r"shape \(2, 1\)"):
        network.accuracy([[1], [2]], np.array([["a"], ["a"]]))
