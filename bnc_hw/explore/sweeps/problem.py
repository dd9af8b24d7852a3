"""All that a sweep's workers are sent of the data, and the keys under which their results are stored."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

from bnc_hw.data.splitting.splitter import Split, Splitter
from bnc_hw.data.streams.event_streams import EventRows
from bnc_hw.explore.budget.limits import Budget
from bnc_hw.learn.guard import reserve
from bnc_hw.learn.loading import load_rows
from bnc_hw.learn.row_options import RowOptions
from bnc_hw.learn.rows import NO_VALIDATION_ROWS, TrainingRows
from bnc_hw.metrics.evaluation import data_hash
from bnc_hw.model import Layout
from bnc_hw.model.layout import digest
from bnc_hw.model.table_model import rows_by_label
from bnc_hw.operating_point import Guarantee, OperatingPoint
from bnc_hw.stages.front_end.learn.size_limits import FrontEndLimits


@dataclass(frozen=True, eq=False)
class Problem:
    """The `guarantee` has rows of its own. All points share its guard, and a stream's one front end."""

    rows: TrainingRows
    guarantee: Guarantee | None = None

    @classmethod
    def load(
        cls, data: Any, test: Any, options: RowOptions, point: OperatingPoint | None, budget: Budget
    ) -> Self:
        max_brams = budget.device.brams if budget.max_brams is None else budget.max_brams
        rows = load_rows(
            data,
            options,
            test=test,
            set_aside="test",
            validates=True,
            reserves=bool(point),
            front_end_limits=partial(FrontEndLimits.within, max_brams=max_brams),
            fits=budget.may_hold if budget.max_luts or budget.device.luts or max_brams is not None else None,
        )
        if point is None:
            return cls(rows)
        rows, guarantee = reserve(rows, point, max_luts=budget.max_luts, lut_inputs=budget.device.lut_inputs)
        return cls(rows.rebalanced(), guarantee)

    @property
    def layout(self) -> Layout:
        return self.rows.layout

    @cached_property
    def test(self) -> TrainingRows:
        """The test rows as the tables read them. Their `dataset` is what the core takes."""
        assert self.rows.test is not None
        rows = self.rows.test.rows
        rows = rows.segments.windows() if isinstance(rows, EventRows) else rows
        codes = rows_by_label(self.layout, self.rows.wire.recordings(rows.X))
        splitter = Splitter.of(self.layout.class_indices(rows.y), self.rows.seed, rows.groups)
        return TrainingRows(self.layout, codes, splitter, self.rows.seed, source=rows)

    @cached_property
    def digests(self) -> dict[str, str]:
        """Equal for rows that no model can tell apart, whatever file they came from."""
        return {"rows": _digest(self.rows), "test": _digest(self.test)}

    @cached_property
    def settings(self) -> dict[str, Any]:
        """What a model depends on beside the rows and its own options."""
        given: dict[str, Any] = {
            "ordered": self.rows.splitter.ordered,
            "class_weight": self.rows.class_weight,
        }
        if self.rows.events:
            given["operating_point"] = self.rows.events.point.keywords | {
                "data_hash": self.rows.events.data_hash
            }
        elif self.guarantee:
            hashes = [data_hash(rows.codes, rows.targets) for rows in self.guarantee.unseen.values()]
            given["operating_point"] = self.guarantee.point.keywords | {"data_hash": digest(hashes)}
        return {"seed": self.rows.seed} | {name: value for name, value in given.items() if value}

    @property
    def split(self) -> Split:
        """Which of `rows` every model learns from, and which validate it."""
        return self.rows.splitter.validation(NO_VALIDATION_ROWS)


def _digest(rows: TrainingRows) -> str:
    groups, layout = rows.splitter.groups, rows.layout
    stages = [[stage.to_json(), repr(stage.input_layout(layout))] for stage in layout.made_by]
    grouping = None if groups is None else data_hash(rows.codes[:, :0], groups)
    return digest([layout.to_json(), data_hash(rows.codes, rows.targets), grouping, stages])
