"""Free entries on a float network's tables, trained at their widths to give that network's posteriors."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from bnc_hw.adam import Adam, cosine_decay
from bnc_hw.learn.bayes.kernels import Cells, Floats, gather, pad, scatter
from bnc_hw.learn.narrowing.allocation import Allocator
from bnc_hw.learn.narrowing.teacher import TeacherSamples
from bnc_hw.model import Network, QuantizedNetwork

BATCH_ROWS = 1024
LEARNING_RATE = 0.05  # in steps of an entry
MIN_STEPS, MAX_STEPS = 150, 1600
WORK = 4e8  # what one training may touch, in entries and table reads
PRIOR_SHARE = 0.3  # of the steps, after which the prior is rounded and stays
LEVEL_PENALTY = 2.0  # how strongly entries are drawn to whole steps: one between two would flip to the end
_CURVATURE_SAMPLES = 30_000
_LUT_ROWS = 64
_SUM_LUTS = 0.75  # what adding up one bit takes
_NO_CLASS = -1e4  # the prior of the columns that only fill a vector


class Student:
    """`_scores` and `_prior` are in nats, not rounded, and carry over from each model to the next."""

    def __init__(self, network: Network, teacher: TeacherSamples, rng: np.random.Generator) -> None:
        self._network, self._teacher, self._rng = network, teacher, rng
        self._classes = classes = len(network.classes)
        self._scores = pad(teacher.scale * np.concatenate([table.entries for table in network.tables]))
        self._prior = pad(teacher.scale * network.prior[np.newaxis])
        self._prior[:, classes:] = _NO_CLASS

        shapes = (network.encoding.shape(table.variables) for table in network.tables)
        addresses = np.array([2 ** sum((size - 1).bit_length() for size in shape) for shape in shapes])
        self._prices = np.maximum(1, addresses / _LUT_ROWS) + _SUM_LUTS
        affordable = WORK / (self._scores.size + BATCH_ROWS * len(network.tables))
        steps = min(teacher.training_rows / 3, affordable)
        self._steps = round(min(max(steps, MIN_STEPS), MAX_STEPS))
        self._shift_rows()

    def narrowed(self, mean_bits: float) -> QuantizedNetwork:
        """The model whose tables take about as many LUTs as they would with entries of `mean_bits`."""
        scores = self._scores[:, : self._classes]
        allocation = Allocator(scores, self._curvature(), self._teacher.starts).allocate(
            self._prices, mean_bits
        )
        step, tops = np.float32(allocation.step), pad(self._by_row(2**allocation.widths - 1))
        levels = pad(scores - self._by_row(allocation.lowest)) / step
        self._prior[0, : self._classes] += allocation.lowest.sum(axis=0)
        self._prior[0, : self._classes] -= self._prior[0, : self._classes].max()
        prior = self._prior / step

        self._train(levels, prior, tops, step)
        self._scores, self._prior = levels.clip(0, tops) * step, np.rint(prior) * step
        return self._model(
            -np.rint(levels).astype(np.int64), -np.rint(prior[0]).astype(np.int64), float(step)
        )

    def _train(self, levels: Floats, prior: Floats, tops: Floats, step: np.float32) -> None:
        """Descend in place, with the gradient passed straight through the rounding."""
        room = np.float32(0.49) * (tops > 0)
        least, most = -room, tops + room
        optimizer, prior_optimizer, gradient = Adam(levels), Adam(prior), np.zeros_like(levels)
        every_sample = np.arange(BATCH_ROWS)
        for done in np.arange(self._steps) / self._steps:
            rate, prior_moves = LEARNING_RATE * cosine_decay(done), done < PRIOR_SHARE
            rounded = np.rint(levels.clip(least, most, out=levels))
            cells, wanted, weights = self._teacher.take(
                self._rng.integers(len(self._teacher), size=BATCH_ROWS)
            )
            given = _posteriors(rounded * step, (prior if prior_moves else np.rint(prior)) * step, cells)
            errors = (given - wanted) * weights
            gradient[:] = 0
            scatter(errors, cells, every_sample, gradient)
            optimizer.step(gradient, rate)
            if prior_moves:
                prior_optimizer.step(errors.sum(axis=0), rate / 2)
            levels += np.float32(LEVEL_PENALTY * rate * done**2) * (rounded - levels)
        levels.clip(least, most, out=levels)

    def _curvature(self) -> Floats:
        """The loss's second derivative by each entry. It is small where few samples are near a tie."""
        samples = np.arange(min(len(self._teacher), _CURVATURE_SAMPLES))
        cells, posteriors, weights = self._teacher.take(samples)
        curvature = np.full_like(self._scores, 1e-3)
        scatter(posteriors * (1 - posteriors) * weights, cells, samples, curvature)
        return curvature[:, : self._classes]

    def _shift_rows(self) -> None:
        """Move each row, which changes no decision, to where the classes' entries vary least."""
        scores, curvature, starts = self._scores[:, : self._classes], self._curvature(), self._teacher.starts
        for _ in range(3):
            means = np.add.reduceat(curvature * scores, starts[:-1]) / np.add.reduceat(curvature, starts[:-1])
            scores -= np.average(scores - self._by_row(means), axis=1, weights=curvature, keepdims=True)

    def _by_row(self, of_tables: NDArray[np.number]) -> Floats:
        return np.repeat(of_tables, np.diff(self._teacher.starts), axis=0).astype(np.float32)

    def _model(self, costs: NDArray[np.int64], prior: NDArray[np.int64], step: float) -> QuantizedNetwork:
        """Its unit is the power of two nearest to the step, on the float network's own scale."""
        network, tables, prior = self._network, [], prior[: self._classes]
        of_tables = np.split(costs[:, : self._classes], self._teacher.starts[1:-1])
        for table, entries in zip(network.tables, of_tables, strict=True):
            lowest = entries.min(axis=0)
            prior = prior + lowest
            if (entries != lowest).any():
                tables.append(replace(table, entries=entries - lowest))
        bits = max((int(table.entries.max()).bit_length() for table in tables), default=0)
        frac_bits = round(math.log2(self._teacher.scale / step))
        facts = {"int_bits": bits - frac_bits, "frac_bits": frac_bits, "float_tables": len(network.tables)}
        return QuantizedNetwork(
            network.encoding,
            prior - prior.min(),
            tuple(tables),
            bits=bits,
            unit=2.0**-frac_bits,
            provenance={**network.provenance, **facts},
        )


def _posteriors(scores: Floats, prior: Floats, cells: Cells) -> Floats:
    sums = np.repeat(prior, cells.shape[1], axis=0)
    gather(scores, cells, sums)
    by_class = np.ascontiguousarray(sums.T)  # NumPy is slow along short rows
    odds = np.exp(np.maximum(by_class - by_class.max(axis=0), -30))
    return np.ascontiguousarray((odds / odds.sum(axis=0)).T)
