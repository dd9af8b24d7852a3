"""A short search for hyperparameters on validation rows: one at a time, in the direction that helps."""

import logging
import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from bnc_hw.learn.bayes.binned import Rows
from bnc_hw.learn.bayes.counts import Family, family_entries, fit_counts
from bnc_hw.learn.bayes.descent import start_descent
from bnc_hw.learn.bayes.settings import BATCH_ROWS, Settings
from bnc_hw.model import Model, QuantizedNetwork

log = logging.getLogger(__name__)

MIN_ROWS = 100  # with fewer, validation is noise
FEW_ROWS = 1000  # with fewer, a learned structure fits the noise of the very rows that would validate it
SPARSE_ROWS = 2000  # with fewer, a tree's tables may have too few rows in each cell to beat naive Bayes
SMOOTHINGS, BACKOFFS = (0.3, 0.1), (5.0, 20.0, 80.0)
FOLDS = 5
VALIDATION_ROWS = 1400  # as many folds are used as it takes to reach this
TRIAL_SHARE = 0.35  # of the final run's steps
MIN_TRIAL_STEPS = 120
WORK = 4e9  # what all trials together may touch, in entries and table reads: about a minute
MIN_GAIN = 0.005  # of the error; less is not worth leaving a default for
CLEAR_LEAD = 1.5  # standard errors, by which training must beat the counts
TREE_LEAD = 0.5  # the same, by which a tree must beat naive Bayes

# For each hyperparameter: the factor of one move, the one tried first, and the range.
_MOVES = {
    "margin": (1.6, 0.1, 1e4),
    "smoothness": (3.0, 1e-3, 0.2),
    "dropout": (2.5, 0.005, 0.65),
    "learning_rate": (2.0, 0.005, 0.25),
}
_INT_BITS = range(-2, 7)

Errors = NDArray[np.float64]
StructureLearner = Callable[[Rows], list[Family]]


def fit_tables(rows: Rows, families: Sequence[Family], settings: Settings, seed: int, title: str) -> Model:
    """One run on a fixed structure, quantized if the settings have a width."""
    if settings.steps:
        descent, tables = start_descent(rows, families, settings, seed), np.arange(len(families))
        for batch in descent.batches(title):
            descent.step(batch, tables)
        network = descent.network()
    else:
        network = fit_counts(rows, families, settings.smoothing, settings.backoff)
    width = settings.number_format
    return network if width is None else network.quantize(int_bits=width.int_bits, frac_bits=width.frac_bits)


def counting_settings(rows: Rows, families: Sequence[Family], settings: Settings) -> Settings:
    """The settings for the plain counts, with the split of the width that distorts them least.

    Descent stretches its tables to fill any split. Counts that differ little would all round to zero in
    the same one, and in its neighbours too, which leaves the search no direction.
    """
    settings = replace(settings, steps=0, free_entries=False)
    if settings.bits is None:
        return settings
    rounded = fit_counts(rows, families, settings.smoothing, settings.backoff).quantize(bits=settings.bits)
    return replace(settings, int_bits=rounded.provenance["int_bits"])


def soft_errors(model: Model, rows: Rows) -> Errors:
    """Each row's weighted error, with a close call counted in part. That is far less noisy than 0 or 1."""
    scores = (
        -1.0 * model.sums_of_bins(rows.bins)
        if isinstance(model, QuantizedNetwork)
        else model.scores_of_bins(rows.bins)
    )
    own = np.arange(len(rows)), rows.targets
    leads = scores[own]
    scores[own] = -np.inf
    leads -= scores.max(axis=1)
    close = 0.1 * float(np.median(np.abs(leads))) + 1e-9
    return expit(-leads / close) * rows.weights / rows.weights.mean()


def _trial_steps(settings: Settings) -> int:
    return max(math.ceil(settings.steps * TRIAL_SHARE), min(settings.steps, MIN_TRIAL_STEPS))


class _Validation:
    """Scores settings on the same folds with the same random numbers, until the work is spent."""

    def __init__(
        self, rows: Rows, families: list[Family], seed: int, relearn: StructureLearner | None = None
    ) -> None:
        self._seed = seed
        self._families_for = cache(relearn) if relearn and len(rows) < FEW_ROWS else lambda _kept: families
        self._folds = list(islice(rows.folds(FOLDS), math.ceil(VALIDATION_ROWS * FOLDS / len(rows))))
        self._step_work = sum(family_entries(rows.encoding, family) + BATCH_ROWS for family in families)
        self._work_left = WORK
        self._errors: dict[tuple[Settings, int], Errors] = {}

    def affords(self, settings: Settings, trials: int = 1) -> bool:
        return trials * len(self._folds) * self._work(settings) <= self._work_left

    def _work(self, settings: Settings) -> float:
        return _trial_steps(settings) * self._step_work

    def improves(self, challenger: Settings, holder: Settings) -> bool:
        """Most moves fail, so one that falls behind is given up without running the remaining folds."""
        for n_folds in range(1, len(self._folds)):
            if self.errors(challenger, n_folds).mean() > self.errors(holder, n_folds).mean():
                return False
        return bool(self.errors(challenger).mean() < self.errors(holder).mean() * (1 - MIN_GAIN))

    def errors(self, settings: Settings, n_folds: int | None = None) -> Errors:
        """Of the rows that the first folds hold out, by default all folds."""
        return np.concatenate(
            [self._fold_errors(settings, fold) for fold in range(n_folds or len(self._folds))]
        )

    def _fold_errors(self, settings: Settings, fold: int) -> Errors:
        if (settings, fold) not in self._errors:
            self._work_left -= self._work(settings)
            kept, held_out = self._folds[fold]
            trial = replace(settings, steps=_trial_steps(settings))
            title = f"search, run {len(self._errors) + 1}"
            model = fit_tables(kept, self._families_for(kept), trial, self._seed, title)
            errors = soft_errors(model, held_out)
            log.debug("soft error %.4f on fold %d with %s", errors.mean(), fold, settings.to_json())
            self._errors[settings, fold] = errors
        return self._errors[settings, fold]


def choose_counts(
    rows: Rows, tree: list[Family], first: Settings, *, relearn: StructureLearner, smooths: bool, seed: int
) -> tuple[list[Family], Settings]:
    """The tree or naive Bayes, and the smoothing, whose counts do best on folds. A tie goes to naive."""
    naive, counts = [family[-1:] for family in tree], replace(first, steps=0, bits=None)
    validation = _Validation(rows, naive, seed)
    best = counts
    for smoothing in SMOOTHINGS if smooths else ():
        sharper = replace(counts, smoothing=smoothing)
        if validation.improves(sharper, best):
            best = sharper
    first = replace(first, smoothing=best.smoothing)
    if tree == naive:
        return naive, first
    of_trees = _Validation(rows, tree, seed, relearn)
    backed = min((replace(best, backoff=each) for each in BACKOFFS), key=lambda s: of_trees.errors(s).mean())
    if _lead(validation.errors(best) - of_trees.errors(backed)) > TREE_LEAD:
        return tree, replace(first, backoff=backed.backoff)
    log.info("on so few rows, a tree does no better than naive Bayes: leaving its edges out")
    return naive, first


def _lead(gains: Errors) -> float:
    """The mean gain, in standard errors."""
    return float(gains.mean() / (gains.std() / math.sqrt(len(gains)) + 1e-12))


def search_settings(
    rows: Rows,
    families: list[Family],
    first: Settings,
    *,
    fixed: Collection[str],
    plain_families: list[Family],
    relearn: StructureLearner | None,
    seed: int,
) -> tuple[list[Family], Settings]:
    """Improve on `first`, leaving the `fixed` hyperparameters alone.

    Unless the user fixed any, the counts on `plain_families` win if training does not clearly beat them.
    On small data, a narrow lead is as likely to be luck, and each fold gets a structure from `relearn`.
    """
    if len(rows) < MIN_ROWS or not first.tunable:
        return families, first
    validation = _Validation(rows, families, seed, relearn)
    if not validation.affords(first, trials=2):
        log.info("the model is too large for a search: training with the default settings")
        return families, first
    best = _climb(validation, first, fixed)
    if best.steps and not fixed:
        plain = _Validation(rows, plain_families, seed)
        counts = _climb(plain, counting_settings(rows, plain_families, first), fixed)
        if _lead(plain.errors(counts) - validation.errors(best)) <= CLEAR_LEAD:
            log.info("training does not clearly beat the plain counts in validation: keeping the counts")
            return plain_families, counts
    return families, best


def _climb(validation: _Validation, best: Settings, fixed: Collection[str]) -> Settings:
    for name in best.tunable:
        start = best
        for direction in (1, -1):
            while name not in fixed and (moved := _move(best, name, direction)) and validation.affords(moved):
                if not validation.improves(moved, best):
                    break
                best = moved
            if best != start:
                break
    return best


def _move(settings: Settings, name: str, direction: int) -> Settings | None:
    if name == "int_bits":
        int_bits = settings.int_bits + direction
        return replace(settings, int_bits=int_bits) if int_bits in _INT_BITS else None
    factor, least, most = _MOVES[name]
    value = float(f"{getattr(settings, name) * factor**direction:.3g}")
    return replace(settings, **{name: value}) if least <= value <= most else None  # type: ignore[arg-type]
