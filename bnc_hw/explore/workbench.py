"""The steps of a search, one candidate at a time: train, score on validation rows, estimate, synthesize."""

import logging
import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from bnc_hw.core import Core
from bnc_hw.data import learn_layout, split_rows
from bnc_hw.errors import BncWarning, InputError
from bnc_hw.explore.candidates import FERNS_OPTIONS, BayesNet, Candidate, Ferns
from bnc_hw.learn import BayesNetClassifier, inputs
from bnc_hw.learn.ferns import calibrate, learn_ferns
from bnc_hw.model import QuantizedNetwork
from bnc_hw.rtl.area import Area, estimate_area
from bnc_hw.tools.synthesis.devices import Device, find_device
from bnc_hw.tools.synthesis.synthesize import FitError, SynthesisReport

logger = logging.getLogger(__name__)

VALIDATION_SHARE = 0.2
MOST_VALIDATION_ROWS = 10_000
# A draft learns from a sample of a large table. Only a network's time grows with the columns.
FERNS_DRAFT_ROWS = 60_000
NETWORK_DRAFT_ROWS = 30_000
NETWORK_DRAFT_CELLS = 6_000_000  # rows times columns
DRAFT_PASSES, FULL_PASSES = 2, 8
_LAYOUT_OPTIONS = ("layout", "formats", "nullable", "categorical")


@dataclass(frozen=True, kw_only=True)
class Trial:
    """A trained candidate. `accuracy` and `brier` are on validation rows, from a model that never saw them.

    `stage` is "draft" (trained briefly), "full", or "final" (trained again, with the validation rows too).
    """

    candidate: Candidate
    stage: str
    core: Core
    accuracy: float
    brier: float
    estimate: Area
    synthesis: SynthesisReport | None = None

    @property
    def loss(self) -> float:
        """The Brier score follows the error rate, and steadies it: on few rows it is much less noisy."""
        return (1 - self.accuracy + self.brier) / 2

    def to_json(self) -> dict[str, Any]:
        scores = {"validation_accuracy": self.accuracy, "validation_brier": self.brier}
        area = {"estimated_luts": self.estimate.luts, "estimated_brams": self.estimate.brams}
        if self.synthesis:
            area |= {"luts": self.synthesis.luts, "ffs": self.synthesis.ffs, "brams": self.synthesis.brams}
        return {**self.candidate.to_json(), "stage": self.stage, **scores, **area}


class Workbench:
    """Labelled rows, split once, and the options that all candidates share. `trials` is all that was tried.

    `training` holds parameters of `BayesNetClassifier`, and `core_options` those of `Core`.
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        device: str,
        training: Mapping[str, Any],
        core_options: Mapping[str, Any],
        seed: int,
    ) -> None:
        self.device: Device = find_device(device)
        self._training, self._seed = training, inputs.as_seed(seed)
        self._core_options = {"lut_inputs": self.device.lut_inputs, **core_options}
        self._trials: dict[tuple[Candidate, str], Trial] = {}

        label = y.name if isinstance(getattr(y, "name", None), str) else None
        self._X = inputs.as_table(X)
        self._labels = inputs.as_labels(y, self._X)
        columns = {name: training[name] for name in _LAYOUT_OPTIONS if name in training}
        self.layout = learn_layout(self._X, self._labels, label=label, **columns)
        self._codes, self._targets = self.layout.codes(self._X), self.layout.class_indices(self._labels)
        ones = np.ones(len(self._targets))
        factors = inputs.class_factors(training.get("class_weight"), self.layout, self._targets, ones)
        self._weights = factors[self._targets]

        share = min(VALIDATION_SHARE, MOST_VALIDATION_ROWS / len(ones))
        self._kept_rows, self.validation_rows = split_rows(self._targets, share, self._seed)
        if not self._weights[self.validation_rows].any():
            raise InputError(f"{len(ones)} rows are too few to set any aside, which a search needs")

    @property
    def trials(self) -> tuple[Trial, ...]:
        return tuple(self._trials.values())

    def train(self, candidate: Candidate, stage: str) -> Trial:
        """Train as a "draft" or in "full", score on the validation rows, and estimate the area."""
        if (candidate, stage) not in self._trials:
            model = self._fit(candidate, stage)
            rows = self.validation_rows
            bins = model.encoding.bins_of_codes(self._codes[rows])
            targets, weights = self._targets[rows], self._weights[rows]
            calibrated = calibrate(model, bins, targets, weights=weights)
            scores = _scores(calibrated, bins, targets, weights)
            self._record(candidate, stage, calibrated if isinstance(candidate, Ferns) else model, *scores)
        return self._trials[candidate, stage]

    def finish(self, trial: Trial) -> Trial:
        """Train a fully trained candidate again on all rows. Its scores and calibration carry over."""
        if (trial.candidate, "final") not in self._trials:
            model = self._fit(trial.candidate, "final")
            if isinstance(trial.candidate, Ferns):
                model = replace(model, unit=trial.core.model.unit)
            self._record(trial.candidate, "final", model, trial.accuracy, trial.brier)
        return self._trials[trial.candidate, "final"]

    def synthesize(self, trial: Trial, *, place_and_route: bool) -> Trial:
        """The trial with its real area. If the core does not fit the chip, the report's `fits` is False."""
        report = synthesize_on(trial.core, self.device, place_and_route=place_and_route)
        logger.info("Synthesis gives %s LUTs and %d block RAMs", f"{report.luts:,}", report.brams)
        trial = self._trials[trial.candidate, trial.stage] = replace(trial, synthesis=report)
        return trial

    def _record(
        self, candidate: Candidate, stage: str, model: QuantizedNetwork, accuracy: float, brier: float
    ) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", BncWarning)  # of large tables, which the budget will rule out
            core = Core(model, **{**self._core_options, "arch": candidate.arch})
        area = estimate_on(core, self.device)
        self._trials[candidate, stage] = Trial(
            candidate=candidate, stage=stage, core=core, accuracy=accuracy, brier=brier, estimate=area
        )
        blocks = f" and {area.brams} block RAMs" if area.brams else ""
        logger.info(
            "%s: %s: %.2f%% in about %s LUTs%s", stage, candidate, 100 * accuracy, f"{area.luts:,}", blocks
        )

    def _rows(self, candidate: Candidate, stage: str) -> NDArray[np.intp]:
        kept = self._kept_rows
        if stage != "draft":
            return kept if stage == "full" else np.arange(len(self._targets))
        for_networks = min(NETWORK_DRAFT_ROWS, NETWORK_DRAFT_CELLS // len(self.layout.columns))
        most = FERNS_DRAFT_ROWS if isinstance(candidate, Ferns) else for_networks
        return kept[split_rows(self._targets[kept], max(0, 1 - most / len(kept)), self._seed)[0]]

    def _fit(self, candidate: Candidate, stage: str) -> QuantizedNetwork:
        rows = self._rows(candidate, stage)
        if isinstance(candidate, BayesNet):
            return self._fit_network(candidate, rows, stage)
        model = learn_ferns(
            self.layout,
            self._codes[rows],
            self._targets[rows],
            weights=self._weights[rows],
            tables=candidate.tables,
            table_inputs=candidate.table_inputs,
            shared=candidate.shared_tables,
            bits=candidate.bits,
            test_price=candidate.test_price,
            jitter=candidate.jitter,
            passes=DRAFT_PASSES if stage == "draft" else FULL_PASSES,
            holdout=0,
            seed=self._seed,
        )
        return replace(model, provenance={**model.provenance, "seed": self._seed, "training_rows": len(rows)})

    def _fit_network(self, candidate: BayesNet, rows: NDArray[np.intp], stage: str) -> QuantizedNetwork:
        given = {k: v for k, v in self._training.items() if k not in (*FERNS_OPTIONS, *_LAYOUT_OPTIONS)}
        chosen = {name: value for name, value in candidate.to_json().items() if name != "arch"}
        defaults: dict[str, Any] = {"free_entries": candidate.bits <= 2, "search": stage != "draft"}
        classifier = BayesNetClassifier(
            **defaults | given | chosen, layout=self.layout, random_state=self._seed
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", BncWarning)  # they would be of options that the user never set
            X = self._X.iloc[rows] if hasattr(self._X, "iloc") else self._X[rows]
            model = classifier.fit(X, self._labels[rows]).network_
        assert isinstance(model, QuantizedNetwork)
        return model


def estimate_on(core: Core, device: Device) -> Area:
    """The estimated area, in this device's block RAMs."""
    area = estimate_area(core.spec)
    if device.lut_inputs == 4:  # that estimate counts blocks of 4 kbit
        area = replace(area, brams=math.ceil(area.brams * 4096 / device.family.bram_bits))
    return area


def synthesize_on(core: Core, device: Device, *, place_and_route: bool) -> SynthesisReport:
    """The real area. If the core does not fit the chip, the report's `fits` is False."""
    try:
        return core.synthesize(device=device.name, place_and_route=place_and_route)
    except FitError as error:
        if error.report is None:
            raise
        return error.report


def _scores(
    model: QuantizedNetwork,
    bins: NDArray[np.integer],
    targets: NDArray[np.integer],
    weights: NDArray[np.floating],
) -> tuple[float, float]:
    """The accuracy and the Brier score."""
    sums = model.sums_of_bins(bins)
    misses = softmax(-model.unit * sums, axis=1)
    misses[np.arange(len(targets)), targets] -= 1
    accuracy = np.average(sums.argmin(axis=1) == targets, weights=weights)
    return float(accuracy), float(np.average((misses**2).sum(axis=1), weights=weights))
