"""Every gradient against central differences of a loss that is written out anew, in double precision."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import log_softmax, logsumexp, softmax

from bnc_hw.adam import Adam
from bnc_hw.learn.bayes.binned import Rows
from bnc_hw.learn.bayes.counts import as_table, smoothed_counts
from bnc_hw.learn.bayes.descent import SHARPNESS, start_descent
from bnc_hw.learn.bayes.kernels import pad
from bnc_hw.learn.bayes.losses import conditional_loss, margin_loss
from bnc_hw.learn.bayes.settings import Settings
from bnc_hw.learn.bayes.structure import logit_gradient, table_slopes
from bnc_hw.model import Network
from tests.learn.samples import binned, mixed_frame

FAMILIES = [(0,), (0, 1), (1, 2), (2, 3)]
ALL = np.arange(len(FAMILIES))
SETTINGS = Settings(
    objective="hybrid", steps=1, smoothing=0.5, learning_rate=0.1, margin=2.0, margin_weight=3.0,
    dropout=0, smoothness=0,
)  # fmt: skip


def differences(loss, values, step=1e-6):
    values = np.array(values, dtype=np.float64)
    gradient = np.zeros_like(values)
    for index in np.ndindex(values.shape):
        nudge = np.zeros_like(values)
        nudge[index] = step
        gradient[index] = (loss(values + nudge) - loss(values - nudge)) / (2 * step)
    return gradient


def started(**changes):
    """A descent on weighted rows with neutral bins, away from the counts, and its batch of all the rows."""
    rng = np.random.default_rng(0)
    rows = binned(*mixed_frame(60), bins=3, weights=rng.uniform(0.5, 2, 60), nullable=["count"])
    rows.bins[:5, 0] = rows.encoding.variables[0].neutral_bin
    descent = start_descent(rows, FAMILIES, replace(SETTINGS, **changes), seed=0)
    descent.logs[1:, :3] += rng.normal(scale=0.3, size=(len(descent.logs) - 1, 3))
    descent.prior += rng.normal(scale=0.3, size=3)
    descent.refresh(ALL)
    return descent, next(iter(descent.batches("test")))


def loss_of_scores(scores, rows, settings):
    own = scores[np.arange(len(rows)), rows.targets]
    if settings.objective == "conditional":
        return np.average(logsumexp(scores, axis=1) - own, weights=rows.weights)
    eta = SHARPNESS[settings.objective] / settings.margin
    rivals = logsumexp(eta * scores, b=np.arange(3) != rows.targets[:, np.newaxis], axis=1) / eta
    return np.average(np.maximum(0, settings.margin - own + rivals), weights=rows.weights) / settings.margin


def whole_loss(descent, logs, prior):
    rows, settings = descent.rows, descent.settings
    tables = list(descent.stack.unpack(logs, normalize=not settings.free_entries))
    prior = log_softmax(prior)
    network = Network(rows.encoding, prior, [as_table(*pair) for pair in zip(FAMILIES, tables, strict=True)])
    loss = loss_of_scores(network.scores_of_bins(rows.bins), rows, settings)
    if settings.objective == "hybrid" and not settings.free_entries:
        counts = [smoothed_counts(rows, family, settings.smoothing) for family in FAMILIES]
        likelihood = rows.weights @ prior[rows.targets] + sum(map(np.vdot, counts, tables))
        loss -= likelihood / rows.weights.sum() / (settings.margin_weight * settings.margin)
    return loss


@pytest.mark.parametrize("objective", ["conditional", "hybrid", "margin"])
def test_losses(objective):
    rng = np.random.default_rng(0)
    scores, targets = rng.normal(scale=3, size=(30, 3)), rng.integers(3, size=30)
    rows = Rows(None, None, targets, np.ones(30), None)
    settings, gradient = replace(SETTINGS, objective=objective), pad(scores)
    if objective == "conditional":
        losses = conditional_loss(gradient, targets, 3)
    else:
        losses = margin_loss(gradient, targets, 3, settings.margin, SHARPNESS[objective])
    assert losses.mean() == pytest.approx(loss_of_scores(scores, rows, settings), rel=1e-5)
    expected = differences(lambda nudged: 30 * loss_of_scores(nudged, rows, settings), scores)
    np.testing.assert_allclose(gradient, pad(expected), atol=1e-5)


@pytest.mark.parametrize(
    "changes",
    [
        {"objective": "hybrid"},
        {"objective": "margin"},
        {"objective": "conditional"},
        {"free_entries": True, "bits": 24, "int_bits": 5},
    ],
    ids=str,
)
def test_tables_and_prior(changes):
    descent, batch = started(**changes)
    gradients = descent.gradients(batch, ALL)
    expected = differences(
        lambda logs: whole_loss(descent, logs, descent.prior.astype(float)), descent.logs[:, :3]
    )
    assert np.abs(expected).max() > 0.01
    np.testing.assert_allclose(gradients.by_logs[1:, :3], expected[1:], atol=1e-5)
    expected = differences(lambda prior: whole_loss(descent, descent.logs, prior), descent.prior)
    np.testing.assert_allclose(gradients.by_prior, expected, atol=1e-5)


@pytest.mark.parametrize("free_entries", [False, True])
@pytest.mark.parametrize(("bits", "int_bits"), [(1, 1), (2, 0), (3, 2), (8, 3)])
def test_training_reads_what_deployment_stores(bits, int_bits, free_entries):
    descent, batch = started(bits=bits, int_bits=int_bits, free_entries=free_entries, objective="conditional")
    model = descent.network().quantize(int_bits=int_bits, frac_bits=bits - int_bits)
    for trained, table in zip(
        descent.stack.unpack(descent.entries, normalize=False), model.tables, strict=True
    ):
        np.testing.assert_array_equal(trained.reshape(-1, 3), -model.unit * table.entries)
    by_scores = softmax(-model.unit * model.sums_of_bins(batch.bins.T), axis=1) - np.eye(3)[batch.targets]
    np.testing.assert_allclose(
        descent.gradients(batch, ALL).by_scores[:, :3], by_scores * batch.shares[:, np.newaxis], atol=1e-7
    )


def test_curvature_runs_along_numbers_and_not_along_categories_or_missing():
    descent, _ = started()

    def bend(values, axis):
        """Second differences over a number's three bins, with mirrored ends. The missing bin has none."""
        values = np.moveaxis(values, axis, 0)
        bends = np.zeros_like(values)
        bends[:3] = np.diff(values[[0, 0, 1, 2, 2]], n=2, axis=0)
        return np.moveaxis(bends, 0, axis)

    def penalty(logs):
        _, _, shape_level, level_count = descent.stack.unpack(logs, normalize=False)
        shape_level = shape_level[:3]  # the row of an unknown shape is no part of training
        return (
            np.sum(bend(shape_level, 1) ** 2) + np.sum((bend(level_count, 0) + bend(level_count, 1)) ** 2)
        ) / 2

    expected = differences(penalty, descent.logs[:, :3])
    np.testing.assert_allclose(descent.curvature_gradient(ALL)[:, :3], expected, atol=1e-4)


def test_slopes_of_drawn_and_undrawn_tables():
    descent, batch = started()
    network, rows = descent.network(), descent.rows
    reads = [table.entries[rows.encoding.table_rows(table.variables, rows.bins)] for table in network.tables]

    def loss(factors):
        return loss_of_scores(network.prior + np.tensordot(factors, reads, 1), rows, descent.settings)

    gradients = descent.gradients(batch, np.array([0, 2]))
    np.testing.assert_allclose(
        table_slopes(descent, batch, gradients), differences(loss, [1, 0, 1, 0]), atol=1e-5
    )


def test_structure_logits():
    logits, noise, slopes, prices = np.random.default_rng(0).normal(size=(4, 3, 5))

    def loss(nudged):
        return np.sum(softmax((nudged + noise) / 0.7, axis=1) * slopes + softmax(nudged, axis=1) * prices)

    np.testing.assert_allclose(
        logit_gradient(logits, noise, 0.7, slopes, prices), differences(loss, logits), atol=1e-7
    )


def test_adam_steps_a_span_on_its_own_clock():
    values = np.zeros((4, 2), dtype=np.float32)
    adam, gradient = Adam(values), np.tile([3.0, -0.01], (4, 1))
    for span in ([0, 2], [0, 2], [2, 3]):
        adam.step(gradient, 0.1, np.array([span]))
    np.testing.assert_allclose(values, [[-0.2, 0.2], [-0.2, 0.2], [-0.1, 0.1], [0, 0]], rtol=1e-4)
