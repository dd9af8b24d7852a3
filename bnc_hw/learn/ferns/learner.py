"""From rows to a trained model of ferns."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bnc_hw.learn import calibration
from bnc_hw.learn.ferns import Ferns
from bnc_hw.learn.ferns.candidates import candidate_tests, comparator_luts
from bnc_hw.learn.ferns.jitter import jittered_copies
from bnc_hw.learn.ferns.kernels import Integers, Outcomes
from bnc_hw.learn.ferns.wiring import Wiring
from bnc_hw.learn.rows import TrainingRows
from bnc_hw.model import Encoding, Layout, QuantizedNetwork, Table, Variable, limits

logger = logging.getLogger(__name__)

CALIBRATION_SHARE = 0.1
MAX_CALIBRATION_ROWS = 2000
MAX_ROWS = 250_000  # of more, a stratified sample is used
MAX_ROWS_TIMES_CLASSES = 2**25
JITTERED_ROWS = 64_000  # a smaller table is filled up to this with jittered copies
MAX_COPIES = 8
# A class's score strays like the root of its number of tables, so these scale with that root.
ENTRY_RANGE = 3.0  # nats from the lowest one-bit entry to the highest, times the root
MARGIN = 0.4  # nats, over the root
MAX_MARGIN = 3.0


def learn_ferns(rows: TrainingRows, options: Ferns, *, calibrate: bool) -> QuantizedNetwork:
    """With `calibrate`, a share of the rows is held out, only to scale `predict_proba`."""
    layout, tables, bits = rows.layout, options.tables, options.bits
    classes = tuple(range(len(layout.classes)))
    entries = tables * len(classes) << options.table_inputs
    limits.MODEL_ENTRIES.check(entries, "the model", "Ask for fewer tables")

    rng = np.random.default_rng(rows.seed)
    rows = replace(rows, weights=rows.weights / np.mean(rows.weights))
    max_rows = min(MAX_ROWS, MAX_ROWS_TIMES_CLASSES // len(classes))
    share = CALIBRATION_SHARE if calibrate else 0
    others, held_out = rows.splitter.hold_out(share, max_rows=MAX_CALIBRATION_ROWS)
    kept = rows.take(others).sample(max_rows)
    copies = int(np.clip(min(JITTERED_ROWS, max_rows) // len(kept), 1, MAX_COPIES)) if options.jitter else 1

    # If every column is constant, tables over any test still learn which class is commonest.
    tests = candidate_tests(layout, kept.codes, kept.targets, kept.weights) or [Variable(0, (1,), (0, 1))]
    lut_inputs = 4 if options.table_inputs <= 4 else 6
    luts = np.array([comparator_luts(layout.columns[test.column], test, lut_inputs) for test in tests])
    wiring = Wiring(
        _outcomes(tests, jittered_copies(layout, kept.codes, kept.targets, copies, options.jitter, rng)),
        np.tile(kept.targets, copies),
        np.tile(kept.weights, copies),
        classes=len(classes),
        inputs=options.table_inputs,
        levels=(1 << bits) - 1,
        entry_range=ENTRY_RANGE * min(bits, 3) ** 0.75 / math.sqrt(tables),
        margin=min(MAX_MARGIN, MARGIN * math.sqrt(tables)),
        prices=options.test_price * luts,
        rng=rng,
    )
    logger.debug("Growing %d tables for each class from %d tests", tables, len(tests))
    groups = [classes] if options.shared_tables else [(target,) for target in classes]
    wiring.train(groups, tables, options.passes)

    settings = {name: getattr(options, name) for name in ("tables", "table_inputs", "shared_tables")}
    facts = {"objective": "conditional", "trained_for_width": True, "free_entries": True}
    model = replace(_network(layout, tests, wiring, bits), provenance={**facts, "hyperparameters": settings})
    return calibration.calibrate(model, rows.take(held_out)) if len(held_out) else model


def _outcomes(tests: Sequence[Variable], codes: Integers) -> Outcomes:
    by_test = np.empty((len(tests), len(codes)), dtype=bool)
    for passed, test in zip(by_test, tests, strict=True):
        # A test's bins alternate, so each threshold flips it. Comparing is far quicker than `test.bin`.
        passed[:] = test.bins[0]
        for threshold in test.thresholds:
            passed ^= codes[:, test.column] >= threshold
    return Outcomes(by_test)


def _network(layout: Layout, tests: Sequence[Variable], wiring: Wiring, bits: int) -> QuantizedNetwork:
    used = np.unique([fern.tests for fern in wiring.ferns])
    encoding = Encoding(layout, tuple(tests[index] for index in used))
    tables = tuple(
        Table(tuple(np.searchsorted(used, fern.tests)), fern.classes, wiring.costs(fern.values).T)
        for fern in wiring.ferns
    )
    prior = np.zeros(len(layout.classes), dtype=np.int64)  # the tables hold it, where it takes no adder
    return QuantizedNetwork(encoding, prior, tables, bits=bits, unit=wiring.unit)
