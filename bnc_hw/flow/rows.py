"""The rows of `compile`: those to learn from, and those that only report."""

import logging
from pathlib import Path
from typing import Any

from sklearn.datasets import load_digits

from bnc_hw.data import Dataset, learn_layout
from bnc_hw.data.labelled import labelled_rows, training_rows, warn_of_unread
from bnc_hw.data.splits import Splitter
from bnc_hw.flow.options import CompileOptions
from bnc_hw.model import Layout

logger = logging.getLogger(__name__)


def read(data: Any, test: Any, given: CompileOptions) -> tuple[Layout, Dataset, Splitter, Dataset]:
    """The layout, the rows to learn from, their splitter, and the rows to report on."""
    warn_of_unread(given.reading, data, test)
    logger.info("Reading the data" if data is not None else "No DATA given: using scikit-learn's digits")
    source = _digits() if data is None else data
    rows = training_rows(source, layout=given.columns.get("layout"), **given.reading)
    # Formats come from every row, so that the rows set aside have codes for their labels and missing values.
    layout = learn_layout(rows.X, rows.y, label=rows.label, **given.columns)
    groups = rows.groups if given.groups is None else given.groups
    splitter = Splitter.of(layout.class_indices(rows.y), given.seed, groups, given.ordered)
    if test is not None:
        return layout, rows, splitter, labelled_rows(test, layout, **given.reading)
    kept, held_out = splitter.test()
    return layout, rows.take(kept), splitter.take(kept), rows.take(held_out)


def _digits() -> Dataset:
    digits = load_digits(as_frame=True)
    return Dataset(digits.data, digits.target.to_numpy(), "digit")


def origin_of(test: Any) -> str:
    if test is None:
        return "set aside before training"
    return f"from {Path(test).name}" if isinstance(test, str | Path) else "as given"
