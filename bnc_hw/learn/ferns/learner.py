"""From rows to a trained model of ferns."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bnc_hw.errors import InputError
from bnc_hw.learn import calibration
from bnc_hw.learn.augmentation import Augmentation
from bnc_hw.learn.ferns import Ferns
from bnc_hw.learn.ferns.candidates import candidate_tests
from bnc_hw.learn.ferns.selection import MIN_POOL
from bnc_hw.learn.ferns.wiring import Wiring
from bnc_hw.learn.rows import TrainingRows
from bnc_hw.learn.strangers import with_strangers
from bnc_hw.model import Encoding, Layout, QuantizedNetwork, Table, Variable, limits

logger = logging.getLogger(__name__)

CALIBRATION_SHARE = 0.1
MAX_CALIBRATION_ROWS = 2000
MAX_ROWS = 250_000  # of more, a stratified sample is used
MAX_ROWS_TIMES_CLASSES = 2**25
NOISY_ROWS_A_PASS = 1200  # longer training fills a small table up with more noisy copies
MAX_COPIES = 12
FEW_NOISY_ROWS, MAX_COPIES_OF_FEW = 7200, 30  # a very small table gains by still more
ROWS_A_PASS, PASSES_A_POOL = 20, 20
FEW_TABLES = 3


def learn_ferns(rows: TrainingRows, options: Ferns, *, calibrate: bool) -> QuantizedNetwork:
    """With `calibrate`, a share of the rows is held out to scale `predict_proba`."""
    classes = len(rows.layout.classes)
    entries = options.tables * classes << options.table_inputs
    limits.MODEL_ENTRIES.check(entries, "the model", "Ask for fewer tables")
    is_uneven = len(set(options.table_counts(rows))) > 1
    if is_uneven and rows.with_strangers:
        raise InputError(
            "--reject-unknown needs every class's sum to reach as high, and --uneven-tables caps those of "
            "rare classes: leave that out"
        )

    max_rows = min(MAX_ROWS, MAX_ROWS_TIMES_CLASSES // classes)
    others, held_out = rows.splitter.hold_out(CALIBRATION_SHARE * calibrate, max_rows=MAX_CALIBRATION_ROWS)
    kept = (rows.take(others) if len(held_out) else rows).sample(max_rows)
    model = _trained(kept, options, max_rows)

    settings = {name: getattr(options, name) for name in ("tables", "table_inputs", "shared_tables")}
    settings |= {"uneven_tables": True} if is_uneven else {}
    facts = {"objective": "conditional", "trained_for_width": True, "free_entries": True}
    facts |= {"strangers": True} if rows.with_strangers else {}
    model = replace(model, provenance={**facts, "hyperparameters": settings})
    if len(held_out):
        return calibration.calibrate(model, rows.take(held_out))
    return calibration.calibrate_stream(model, rows, options) if calibrate else model


def _trained(rows: TrainingRows, options: Ferns, max_rows: int) -> QuantizedNetwork:
    """`max_rows` limits the noisy copies too."""
    rng = np.random.default_rng(rows.seed)
    # If every column is constant, tables over any test still learn which class is commonest.
    weights = rows.weights / rows.weights.mean()
    tests = candidate_tests(rows.layout, rows.codes, rows.targets, weights, bit_tests=options.bit_tests)
    tests = tests or [Variable(0, (1,), (0, 1))]

    passes = min(options.passes, _useful_passes(len(rows), len(tests)))
    # A few tables can settle on poor tests, so the passes that are saved go into further starts.
    starts = options.passes // passes if options.tables <= FEW_TABLES else 1
    options = replace(options, passes=passes)
    most_copies = np.clip(FEW_NOISY_ROWS // len(rows), MAX_COPIES, MAX_COPIES_OF_FEW)
    copies = np.clip(round(min(NOISY_ROWS_A_PASS * options.passes, max_rows) / len(rows)), 1, most_copies)
    taught = with_strangers(rows, rng) if rows.with_strangers else rows
    noisy_rows = Augmentation(taught, copies=int(copies), jitter=options.jitter, shift=options.shift, rng=rng)
    counts = options.table_counts(rows)

    logger.debug("Training %d tables, with %d tests to choose from", sum(counts), len(tests))
    models = []
    for _ in range(starts):
        wiring = Wiring(rows.layout, tests, noisy_rows, options, counts, rng)
        wiring.train()
        models.append(_network(rows.layout, tests, wiring, options.bits))
    return max(models, key=lambda each: _accuracy(each, rows)) if starts > 1 else models[0]


def _useful_passes(rows: int, tests: int) -> int:
    """Few rows are soon learned, unless the tests are so many that they must take turns in the pool."""
    return max(rows // ROWS_A_PASS, PASSES_A_POOL * math.ceil(tests / MIN_POOL))


def _accuracy(model: QuantizedNetwork, rows: TrainingRows) -> float:
    return float(np.average(model.decide_codes(rows.codes) == rows.targets, weights=rows.weights))


def _network(layout: Layout, tests: Sequence[Variable], wiring: Wiring, bits: int) -> QuantizedNetwork:
    used = np.unique(wiring.tests)
    encoding = Encoding(layout, tuple(tests[index] for index in used))
    variables, entries = np.searchsorted(used, wiring.tests), wiring.entries
    most = max(map(len, wiring.spans))
    tables = tuple(
        Table(tuple(variables[span[place]]), tuple(classes), entries[span[place]].T)
        for place in range(most)
        for span, classes in zip(wiring.spans, wiring.groups, strict=True)
        if place < len(span)
    )
    # The tables hold the prior, where it takes no adder. Each that a class lacks counts as its middle entry,
    # and `table_counts` makes it lack them in pairs.
    lacking = np.repeat([most - len(span) for span in wiring.spans], len(wiring.groups[0]))
    prior = lacking // 2 * ((1 << bits) - 1)
    return QuantizedNetwork(encoding, prior, tables, bits=bits, unit=wiring.unit)
