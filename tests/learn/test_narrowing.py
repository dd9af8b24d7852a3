"""Ever smaller models that imitate a float network."""

from itertools import islice

import numpy as np
import pytest

from bnc_hw import BayesNetClassifier, Core
from bnc_hw.learn.loading import load_rows
from bnc_hw.learn.narrowing import narrower_models
from bnc_hw.learn.row_options import RowOptions
from bnc_hw.rtl.target import XC7
from tests.learn.samples import correlated_blobs, mixed_frame, planted_tree


def narrowed(X, y, structure="chow-liu", **options):
    network = BayesNetClassifier(structure=structure, objective="likelihood", **options).fit(X, y).network_
    return network, narrower_models(
        network, load_rows((X, y), RowOptions(columns={"layout": network.layout}, **options))
    )


def luts(model):
    return Core(model).spec.estimate_area(XC7).luts


def test_a_fine_tuned_model_is_nearer_to_the_float_one_than_a_larger_rounded_one():
    network, models = narrowed(*correlated_blobs(1200))
    tuned, rounded, (X, _) = (
        next(islice(models, 3, None)),
        network.quantize(bits=3),
        correlated_blobs(5000, 1),
    )
    agreement = [np.mean(model.predict(X) == network.predict(X)) for model in (tuned, rounded)]
    assert luts(tuned) < luts(rounded) and agreement[0] > agreement[1]
    assert len({int(top).bit_length() for table in tuned.tables for top in table.entries.max(axis=0)}) > 1


def test_tables_of_noise_go_first_and_the_models_come_to_an_end():
    X, y = planted_tree(450, noise_columns=3)
    _, models = narrowed(np.column_stack([X[:, 6:], y + (X[:, 0] == 0)]), y, "naive")
    *_, last = models
    assert [table.variables for table in last.tables] == [(3,)]


@pytest.mark.filterwarnings("ignore:column 'colour' has categories unknown")
def test_unknown_categories_are_imitated_too_and_the_seed_fixes_the_result():
    X, y = mixed_frame(400)
    (network, first), (_, again) = (narrowed(X, y, class_weight={"idle": 2}) for _ in range(2))
    model = next(first)
    assert model.hash == next(again).hash
    X.loc[::2, "colour"] = "never seen"
    assert np.mean(model.predict(X) == network.predict(X)) > 0.97
