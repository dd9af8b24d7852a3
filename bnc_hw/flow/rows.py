"""The rows of `compile` and `update`."""

from typing import Any

from bnc_hw.flow.options import CompileOptions
from bnc_hw.learn.loading import RowOptions, load_rows
from bnc_hw.learn.rows import TrainingRows
from bnc_hw.model.recordings import ROWS


def load(data: Any, test: Any, given: CompileOptions) -> TrainingRows:
    options = RowOptions(
        reading=given.reading,
        columns=given.columns,
        framing=given.framing or ROWS,
        groups=given.groups,
        ordered=given.ordered,
        class_weight=given.training.get("class_weight"),
        seed=given.seed,
    )
    return load_rows(
        data,
        options,
        test=test,
        set_aside="test or folds",
        validates=given.validates,
        reserves=bool(given.point) or "min_accuracy" in given.limits,
        front_end_limits=given.allowance,
    )
