"""What a narrow model learns from: noisy copies of the training rows, with the float network's posteriors."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from bnc_hw.learn.augmentation import Augmentation
from bnc_hw.learn.bayes.kernels import Cells, Floats, pad
from bnc_hw.learn.rows import TrainingRows
from bnc_hw.model import Network

JITTER = 0.5  # the training rows alone are mostly far from a tie, and so say little of where ties lie
UNKNOWN_SHARE = 0.1  # of the samples get a value that training never saw, or its entries would not be trained
MAX_COPIES = 25
ENOUGH_SAMPLES = 100_000
MAX_CELLS = 2**25  # samples times tables and classes
_SCALING_SAMPLES = 10_000


class TeacherSamples:
    """The tables lie in one array of rows, table i from `starts[i]`. A sample's cells are the rows it reads.

    A network that was trained for a margin is too sure of itself, so its scores are multiplied by `scale`.
    """

    def __init__(self, network: Network, rows: TrainingRows, rng: np.random.Generator) -> None:
        self.training_rows, encoding = len(rows), network.encoding
        samples = min(ENOUGH_SAMPLES, MAX_CELLS // (len(network.tables) + len(network.classes)))
        rows = rows.sample(samples)
        copies = min(MAX_COPIES, max(1, samples // len(rows)))
        noisy = Augmentation(rows, copies=copies, jitter=JITTER, shift=0, rng=rng)
        order = sorted(range(len(encoding.variables)), key=lambda index: encoding.variables[index].column)
        of_variables = noisy.new_copies([encoding.variables[index] for index in order])
        bins = np.array([variable.bin(codes) for variable, codes in of_variables])[np.argsort(order)].T
        for index, variable in enumerate(encoding.variables):
            if variable.neutral_bin is not None:
                bins[rng.random(len(bins)) < UNKNOWN_SHARE / bins.shape[1], index] = variable.neutral_bin

        self.starts = np.cumsum([0, *(len(table.entries) for table in network.tables)])
        self._cells = np.empty((len(bins), len(network.tables)), dtype=np.int32)
        for index, table in enumerate(network.tables):
            self._cells[:, index] = self.starts[index] + encoding.table_rows(table.variables, bins)

        # A rare class gets more than its share, as it would otherwise be the first thing to be given up.
        weights = noisy.weights / np.sqrt(np.bincount(noisy.targets, noisy.weights))[noisy.targets]
        self._weights = (weights / weights.mean()).astype(np.float32)[:, np.newaxis]
        scores = network.scores_of_bins(bins)
        self.scale = _likeliest_scale(scores[:_SCALING_SAMPLES], noisy.targets[:_SCALING_SAMPLES])
        self._posteriors = pad(softmax(self.scale * scores, axis=1))

    def __len__(self) -> int:
        return len(self._cells)

    def take(self, samples: NDArray[np.integer]) -> tuple[Cells, Floats, Floats]:
        """`cells[table, sample]`, and a row for each sample of its posteriors and of its weight."""
        cells = np.ascontiguousarray(self._cells.take(samples, axis=0).T)
        return cells, self._posteriors.take(samples, axis=0), self._weights.take(samples, axis=0)


def _likeliest_scale(scores: NDArray[np.float64], targets: NDArray[np.integer]) -> float:
    def loss(log_scale: float) -> float:
        logs = log_softmax(scores * math.exp(log_scale), axis=1)[np.arange(len(scores)), targets]
        return log_scale**2 - float(logs.sum())  # without that weak prior, no error would mean certainty

    return math.exp(minimize_scalar(loss, bounds=(-5, 3)).x)
