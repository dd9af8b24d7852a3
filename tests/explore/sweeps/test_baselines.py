"""The neural networks that a sweep compares with."""

from dataclasses import replace

import jax
import numpy as np
import pytest

from bnc_hw import sweep
from bnc_hw.data import learn_layout
from bnc_hw.explore.baselines import Limit, Net, features, training, tune
from bnc_hw.explore.sweeps import steps
from tests.explore.sweeps.samples import FEW_AXES, table
from tests.learn.samples import mixed_frame

MLP = Net(
    family="mlp", inputs=4, classes=3, layers=2, width=10, bits=2, activation="relu", learning_rate=0.05,
    noise=0.0, steps=200,
)  # fmt: skip


@pytest.mark.parametrize("bits", range(1, 9))
def test_weights_take_their_levels_and_the_gradient_passes_straight_through(bits):
    weights, levels = np.linspace(-1.5, 1.5, 2001, dtype=np.float32), 2**bits - 1
    rounded, slope = jax.jvp(lambda w: training.dorefa(w, levels), (weights,), (np.ones_like(weights),))
    steps = (np.asarray(rounded) + 1) / 2 * levels
    assert np.allclose(steps, np.rint(steps), atol=1e-3)
    assert set(np.rint(steps)) == set(range(2**bits))
    assert np.abs(rounded - weights.clip(-1, 1)).max() <= 1 / levels + 1e-6
    assert np.all(slope == 1)


def test_a_sign_has_the_gradient_of_a_ramp():
    values = np.float32([-2, -0.5, 0.5, 2])
    signs, slope = jax.jvp(lambda v: training.activate(v, True), (values,), (np.ones_like(values),))
    assert (signs.tolist(), slope.tolist()) == ([-1, -1, 1, 1], [0, 1, 1, 0])


def test_costs_are_those_counted_by_hand():
    assert (MLP.parameter_bits, MLP.operations) == (70 * 2 + 13 * 32, 70 + 13)
    assert replace(MLP, activation="sign").parameter_bits == 70 * 2 + 10 * 16 + 3 * 32
    cnn = replace(MLP, family="cnn", inputs=196, layers=3, width=8)
    assert cnn.parameter_bits == (9 * 4 + 36 * 8 + 16 * 8 * 3) * 2 + (4 + 8 + 3) * 32
    assert cnn.operations == 49 * 4 * 10 + 16 * 8 * 37 + 3 * 129


def test_a_net_learns_what_no_line_separates_and_uses_only_the_units_that_are_counted():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(1500, 4)).astype(np.float32)
    targets = (rows[:, 0] * rows[:, 1] > 0).astype(int)

    def accuracy(**changes):
        decide = training.fit(replace(MLP, steps=400, **changes), rows[:1000], targets[:1000], seed=0)
        return np.mean(decide(rows[1000:]) == targets[1000:])

    assert accuracy() > 0.85
    assert accuracy(activation="sign", width=16) > 0.72
    assert accuracy(width=1) < 0.72


def test_a_cnn_finds_a_stroke_wherever_it_lies():
    rng = np.random.default_rng(0)
    targets, images = rng.integers(2, size=600), rng.normal(scale=0.3, size=(600, 5, 5)).astype(np.float32)
    for image, upright in zip(images, targets, strict=True):
        (image.T if upright else image)[rng.integers(5)] += 1.5
    rows = images.reshape(600, 25)
    decide = training.fit(replace(MLP, family="cnn", inputs=25), rows[:400], targets[:400], seed=0)
    assert np.mean(decide(rows[400:]) == targets[400:]) > 0.95


def test_categories_and_missing_become_inputs_of_their_own():
    X, y = mixed_frame(200)
    layout = learn_layout(X, y)
    inputs = features.Scaling(layout, layout.codes(X), image=False)(layout.codes(X))
    assert inputs.shape == (200, features.input_count(layout, image=False)) == (200, 3 + 3 + 2 + 1)
    assert np.allclose(inputs.mean(axis=0), 0, atol=1e-4)
    assert np.array_equal(inputs[:, 7] > 0, X["level"].isna())


def test_tuning_fills_each_limit_and_follows_the_scores():
    tried = []

    def score(nets):
        tried.extend(nets)
        return [(net.bits == 3) + (net.activation == "sign") + net.steps / 1e6 for net in nets]

    memory, tiny = Limit("parameter_bits", 5000), Limit("parameter_bits", 10)
    best = tune("mlp", 16, 4, [memory, tiny], score)
    assert (list(best), best[memory].bits, best[memory].activation) == ([memory], 3, "sign")
    assert best[memory].steps == max(net.steps for net in tried) > min(net.steps for net in tried)
    assert {net.bits for net in tried} >= {1, 8}
    for net in tried:
        assert net.parameter_bits <= 5000 < replace(net, width=net.width + 1).parameter_bits


def test_a_sweep_compares_within_matched_limits_and_stores_its_nets(ran, tmp_path, monkeypatch):
    def briefly(problem, net):  # and at one shape, which is compiled already
        return steps.baseline(problem, net=replace(net, layers=2, width=min(net.width, 16), steps=30))

    monkeypatch.setitem(steps.STEPS, "baseline", briefly)
    options = {"axes": FEW_AXES | {"structure": "chow-liu"}, "synth": False, "baselines": ["mlp"]}
    result = sweep(*table(), tmp_path, **options)
    nets, point = result.document["baselines"], result.pick
    assert [(row["resource"], row["limit"]) for row in result.document["comparison"]] == [
        ("parameter_bits", point["parameter_bits"]),
        ("operations", point["operations"]),
    ]
    for row in result.document["comparison"]:
        within = [net for net in nets if net[row["resource"]] <= row["limit"]]
        assert row["best"]["mlp"]["id"] == max(within, key=lambda net: net["validation_accuracy"])["id"]
    assert result.document["comparison"][0]["best"]["mlp"]["accuracy"] > 0.7
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(report.count(f'data-id="{net["id"]}"') == 2 for net in nets)
    ran.clear()
    assert (sweep(*table(), tmp_path, **options).document, ran) == (result.document, [])
