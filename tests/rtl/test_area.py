"""The parallel core's estimated area against synthesis."""

import numpy as np
import pandas as pd
import pytest

from bnc_hw import BayesNetClassifier, Core
from tests.learn.samples import correlated_blobs, mixed_frame


@pytest.mark.parametrize(("device", "lut_inputs"), [("xc7", 6), ("ice40up5k", 4), ("ecp5-25k", 4)])
def test_the_estimate_of_ferns_is_within_a_tenth(device, lut_inputs):
    # With 31 tables a class, both operands of a carry chain are equally wide, and Yosys may swap them.
    classifier = BayesNetClassifier(structure="ferns", tables=31, table_inputs=lut_inputs)
    X, y = correlated_blobs(1000)
    core = Core(classifier.fit((3 * X).round().clip(-7, 8) + 7, y).network_, lut_inputs=lut_inputs)
    real, estimate = core.synthesize(device=device, place_and_route=False), core.spec.estimate_area()
    assert estimate.luts == pytest.approx(real.luts, rel=0.1)
    assert estimate.ffs == pytest.approx(real.ffs, rel=0.1)


def test_the_estimate_counts_a_repeated_table_once():
    X, y = mixed_frame(600)
    few_tests = X[["colour", "shape"]].astype(object).mask(X.level.isna())
    core = Core(BayesNetClassifier(structure="ferns", tables=15).fit(few_tests, y == "run").network_)
    assert core.spec.estimate_area().luts == pytest.approx(core.synthesize().luts, rel=0.15)


def test_the_estimate_knows_that_unused_codes_share_a_bin():
    X = pd.DataFrame(np.random.default_rng(0).choice([*"abcdefghijk", None], size=(600, 4)))
    y = X.isin([*"acdk"]).sum(axis=1) > 1
    core = Core(BayesNetClassifier(structure="naive", bits=2, search=False).fit(X, y).network_)
    assert core.spec.estimate_area().luts == pytest.approx(core.synthesize().luts, rel=0.25)
