"""The accuracy that `compile` reports: the hardware's on test rows or, with few groups, cross-validated."""

import logging
import warnings
from typing import Any

import numpy as np
import pandas as pd

from bnc_hw.data import Dataset
from bnc_hw.data.names import listed
from bnc_hw.data.splitting.copies import repeated_rows
from bnc_hw.errors import BncWarning, InputError
from bnc_hw.flow.options import CompileOptions
from bnc_hw.flow.training import check_on_folds, retrain
from bnc_hw.learn.rows import TrainingRows
from bnc_hw.metrics import Evaluation
from bnc_hw.metrics.evaluation import data_hash
from bnc_hw.model import Model, Network, QuantizedNetwork
from bnc_hw.reports import Report
from bnc_hw.reports.accuracy import report_accuracy, report_on_rows, report_repeats, report_split

logger = logging.getLogger(__name__)


def report_test(
    report: Report, rows: TrainingRows, network: Network | None, model: QuantizedNetwork, decisions: Any
) -> None:
    """`decisions` are the simulated core's, for the test rows."""
    test = rows.test
    assert test is not None
    if test.is_given:
        model.check_rows(test.rows.X)
    evaluation = report_on_rows(
        report, "hardware accuracy", model, test.rows, test.origin, decisions=decisions, ordered=test.ordered
    )
    if evaluation is None or model.is_monitor:
        return
    for name, each in ("float", network), ("quantized", model):
        if each is not None:
            right = _evaluate(each, test.rows).right[evaluation.places]
            report.add_accuracy(f"{name} accuracy", f"{name}_accuracy", float(right.mean()))
    learned = np.unique(rows.targets)
    if unmeasured := [model.classes[index] for index in learned if not evaluation.class_rows[index]]:
        warnings.warn(
            f"no test {evaluation.unit} is of class {listed(unmeasured)}, so the accuracy says nothing of "
            f"whether it is ever found. Give {evaluation.unit}s of it with --test",
            BncWarning,
            stacklevel=2,
        )


def report_folds(
    report: Report, rows: TrainingRows, model: QuantizedNetwork, given: CompileOptions
) -> Evaluation:
    """Each group is judged by a model that is trained as `model` was, but without that group's fold."""
    decisions, labels, groups, float_right, repeated = [], [], [], [], 0
    for number, (fold, held_out) in enumerate(rows.test_folds(), start=1):
        test = held_out.dataset
        logger.info("Cross-validation over the groups, fold %d", number)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", BncWarning)  # the core's own training has given them
            try:
                network, fold_model = retrain(model, fold, given)
            except InputError as error:
                share = len(fold) / len(rows)
                raise InputError(
                    f"a fold of the cross-validation has only {share:.0%} of the data, and there {error}. "
                    "With --test, no folds are needed"
                ) from error
        decisions.append(_evaluate(fold_model, test).decisions)
        labels.append(np.asarray(test.y))
        groups.append(test.groups)
        repeated += repeated_rows(fold.codes, held_out.codes)
        if network is not None:
            float_right.append(_evaluate(network, test).right)

    evaluation = Evaluation.of(
        model, np.concatenate(decisions), np.concatenate(labels), groups=pd.concat(groups)
    )
    check_on_folds(model, evaluation)
    if float_right:
        report.add_accuracy("float accuracy", "float_accuracy", float(np.concatenate(float_right).mean()))
    origin = (
        f"by cross-validation in {len(decisions)} folds. "
        "Each group was judged by a model trained without it. The core itself has seen every group"
    )
    report_accuracy(report, "accuracy", evaluation, origin)
    report.update(
        quantized_accuracy=evaluation.accuracy,
        folds=len(decisions),
        data_hash=data_hash(rows.codes, rows.targets),
    )
    report_repeats(report, repeated, evaluation.unit)
    report_split(report, model)
    return evaluation


def report_overlap(report: Report, rows: TrainingRows) -> None:
    """How many test rows repeat a training row. Two samples can have the same features, and be no copies."""
    if rows.test is not None and rows.source is not None and not rows.layout.made_by:
        repeated = repeated_rows(rows.codes, rows.layout.codes(rows.test.rows.X))
        report_repeats(report, repeated, rows.layout.framing.result_name)


def _evaluate(model: Model, rows: Dataset) -> Evaluation:
    return Evaluation.of(model, model.run(model.layout.recordings(rows.X)).values, rows.y)
