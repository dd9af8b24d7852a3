"""The training half of a search: models of one table of rows, scored on its validation rows."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from bnc_hw.learn.calibration import calibrate
from bnc_hw.learn.learner import Learner
from bnc_hw.learn.rows import TrainingRows
from bnc_hw.learn.training import refit, train_held_out
from bnc_hw.model import QuantizedNetwork


@dataclass(frozen=True)
class Trained:
    """`accuracy` and `brier` are on validation rows, from a model that was not trained on them."""

    learner: Learner
    model: QuantizedNetwork
    accuracy: float
    brier: float

    @property
    def loss(self) -> float:
        """The Brier score follows the error rate, and steadies it: on few rows it is much less noisy."""
        return (1 - self.accuracy + self.brier) / 2


class Trainer:
    """Splits the rows once, and trains each model once. `fixed` names the options that the user set."""

    def __init__(self, rows: TrainingRows, fixed: Collection[str]) -> None:
        self._rows, self._fixed = rows, fixed
        self._kept, self._validation = rows.validation_split()
        self._trained: dict[tuple[Learner, str], Trained] = {}

    def train(self, learner: Learner, stage: str) -> Trained:
        """`stage` is "draft" (trained briefly), "full", or "final" (again, with the validation rows too)."""
        if (learner, stage) not in self._trained:
            self._trained[learner, stage] = (
                self._final(learner) if stage == "final" else self._scored(learner, stage)
            )
        return self._trained[learner, stage]

    def _final(self, learner: Learner) -> Trained:
        full = self.train(learner, "full")
        model = refit(full.learner, self._rows, full.model)
        assert isinstance(model, QuantizedNetwork)
        return replace(full, model=model)

    def _scored(self, learner: Learner, stage: str) -> Trained:
        learner, kept, rows = (
            learner.for_search(self._fixed, draft=stage == "draft"),
            self._kept,
            self._validation,
        )
        if stage == "draft":
            kept = kept.sample(learner.draft_rows(len(kept.layout.columns)))
        model = train_held_out(learner, kept, rows)
        assert isinstance(model, QuantizedNetwork)
        # Brier scores compare only between calibrated models.
        unit = (model if learner.CALIBRATED else calibrate(model, rows)).unit
        sums = model.sums_of_bins(model.encoding.bins_of_codes(rows.codes))
        misses = softmax(-unit * sums, axis=1)
        misses[np.arange(len(rows)), rows.targets] -= 1
        accuracy = np.average(sums.argmin(axis=1) == rows.targets, weights=rows.weights)
        brier = np.average((misses**2).sum(axis=1), weights=rows.weights)
        return Trained(learner, model, float(accuracy), float(brier))
