"""The training half of a search: models of one table of rows, scored on rows that they never saw."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import joblib
import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from bnc_hw.data.normal_rows import are_all_normal
from bnc_hw.data.splitting.splitter import Split
from bnc_hw.errors import InputError
from bnc_hw.learn.calibration import calibrate, takes_unit_from_validation, with_unit_of
from bnc_hw.learn.density.made_up import made_up_anomalies, with_anomalies
from bnc_hw.learn.learner import Learner
from bnc_hw.learn.rows import NO_VALIDATION_ROWS, TrainingRows
from bnc_hw.learn.training import refit, train_held_out
from bnc_hw.model import QuantizedNetwork
from bnc_hw.operating_point.guarantee import Forecast, Guarantee

ENOUGH_ROWS = 3000  # to choose on; a table with fewer validation rows is cross-validated
MAX_CELLS_AT_ONCE = 2**28  # rows times columns and classes, over all threads: that keeps memory near 3 GB


@dataclass(frozen=True, eq=False)
class Trained:
    """`model` is that of the first fold. The rest is on `Trainer.held_out`, the rows of all folds.

    With an operating point, `accuracy` is the score of the `forecast`, and `model` has no thresholds yet.
    """

    learner: Learner
    model: QuantizedNetwork
    accuracy: float
    brier: float
    is_right: NDArray[np.bool_]
    forecast: Forecast | None = None

    @property
    def model_to_cost(self) -> QuantizedNetwork:
        return self.forecast.applied(self.model) if self.forecast else self.model

    @property
    def loss(self) -> float:
        """What a search ranks by. The Brier score follows the error rate, and is much less noisy."""
        return (1 - self.accuracy + self.brier) / 2


@dataclass(frozen=True)
class _Fold:
    """A model, and its calibrated probabilities and sums on the rows that it never saw."""

    model: QuantizedNetwork
    probabilities: NDArray[np.floating]
    sums: NDArray[np.int64]


class Trainer:
    """Splits the rows once, and trains each model once. `fixed` names the options that the user set.

    Models and folds train side by side, each from the same seed, so no result depends on the processor.
    """

    def __init__(
        self,
        rows: TrainingRows,
        fixed: Collection[str],
        *,
        splits: Sequence[Split] = (),
        guarantee: Guarantee | None = None,
    ) -> None:
        self.layout, self.rows, self._fixed, self.guarantee = rows.layout, rows, fixed, guarantee
        enough_rows = max(ENOUGH_ROWS, guarantee.rows_to_forecast(rows.targets) if guarantee else 0)
        splits = splits or rows.splitter.validation_folds(NO_VALIDATION_ROWS, enough_rows)
        self._folds = [(rows.take(kept), rows.take(held_out)) for kept, held_out in splits]
        self.held_out = rows.take(np.concatenate([held_out for _, held_out in splits]))
        if are_all_normal(rows.layout, rows.targets):  # made-up anomalies stand in as the second class
            kept, held_out = self._folds[0]
            self.held_out = with_anomalies(held_out, made_up_anomalies(kept))
            self._folds = [(kept, self.held_out)]
        self._trained: dict[tuple[Learner, str], Trained | InputError] = {}

    def train(self, learner: Learner, stage: str) -> Trained:
        """`stage` is "draft" (trained briefly), "full", or "final" (again, with the validation rows too)."""
        self.train_all([learner], stage)
        if isinstance(outcome := self._trained[learner, stage], InputError):
            raise outcome
        return outcome

    def train_all(self, learners: Sequence[Learner], stage: str) -> None:
        """Train on every processor core, for `train` to give."""
        new = [learner for learner in dict.fromkeys(learners) if (learner, stage) not in self._trained]
        to_score = [(each, self._scored_as(each) if stage == "final" else stage) for each in new]
        to_score = [key for key in to_score if key not in self._trained]
        to_refit = new if stage == "final" else []

        jobs: list[Callable[[], Any]] = [
            partial(refit, each.for_search(self._fixed), self.rows, None) for each in to_refit
        ]
        for learner, scored_as in to_score:
            completed = learner.for_search(self._fixed, draft=scored_as == "draft")
            jobs += [partial(_fit, completed, *fold, scored_as == "draft") for fold in self._folds]
        outcomes = iter(self._run(jobs))

        final_models = [next(outcomes) for _ in to_refit]
        for learner, scored_as in to_score:
            completed = learner.for_search(self._fixed, draft=scored_as == "draft")
            folds = [next(outcomes) for _ in self._folds]
            errors = [fold for fold in folds if isinstance(fold, InputError)]
            self._trained[learner, scored_as] = errors[0] if errors else self._scored(completed, folds)
        for learner, model in zip(to_refit, final_models, strict=True):
            self._trained[learner, stage] = self._final(learner, model)

    def _run(self, jobs: Sequence[Callable[[], Any]]) -> list[Any]:
        cells = len(self.rows) * (len(self.layout.columns) + 4 * len(self.layout.classes) + 200)
        threads = max(1, min(joblib.cpu_count(), len(jobs), MAX_CELLS_AT_ONCE // cells))
        pool = joblib.Parallel(threads, backend="threading", batch_size=1)
        return list(pool(map(joblib.delayed(_outcome_of), jobs)))

    def _scored_as(self, learner: Learner) -> str:
        """A model that takes minutes is not trained in full only to be scored: its draft stands in."""
        return "draft" if learner.SLIDES and (learner, "full") not in self._trained else "full"

    def _final(self, learner: Learner, model: QuantizedNetwork | InputError) -> Trained | InputError:
        """No row is left to score or to calibrate a model of all the rows, so the held-out model does."""
        scored = self._trained[learner, self._scored_as(learner)]
        if isinstance(scored, InputError):
            return scored
        if isinstance(model, InputError):
            return model
        model = with_unit_of(scored.model, model, learner, self.rows)
        return replace(scored, learner=learner.for_search(self._fixed), model=model)

    def _scored(self, learner: Learner, folds: list[_Fold]) -> Trained:
        """The one place where models are judged."""
        rows = self.held_out
        misses = np.concatenate([fold.probabilities for fold in folds])
        misses[np.arange(len(rows)), rows.targets] -= 1
        sums = np.concatenate([fold.sums for fold in folds])
        is_right = sums.argmin(axis=1) == rows.targets
        forecast = self.guarantee.forecast(sums, rows.targets) if self.guarantee else None
        accuracy = forecast.score if forecast else np.average(is_right, weights=rows.weights)
        brier = np.average((misses**2).sum(axis=1), weights=rows.weights)
        return Trained(learner, folds[0].model, float(accuracy), float(brier), is_right, forecast)


def _outcome_of(job: Callable[[], Any]) -> Any:
    """An error is returned, so that one model over a limit on size does not stop the others."""
    try:
        return job()
    except InputError as error:
        return error


def _fit(learner: Learner, kept: TrainingRows, held_out: TrainingRows, is_draft: bool) -> _Fold:
    if is_draft:
        kept = kept.sample(learner.draft_rows(len(kept.layout.columns)))
    model = train_held_out(learner, kept, held_out)
    assert isinstance(model, QuantizedNetwork)
    # Brier scores compare only between calibrated models.
    unit = (model if takes_unit_from_validation(learner, kept) else calibrate(model, held_out)).unit
    sums = model.costs_of_codes(held_out.codes)
    wins = np.arange(sums.shape[1]) == sums.argmin(axis=1)[:, np.newaxis]
    # Narrow sums often tie, and training counts on who wins then. That is worth half a step.
    return _Fold(model, softmax(unit * (wins / 2 - sums), axis=1), sums)
