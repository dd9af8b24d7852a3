"""The accuracy that `--min-accuracy` asks for, and the rows that are set aside to show it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bnc_hw.errors import InputError
from bnc_hw.learn.rows import TrainingRows
from bnc_hw.operating_point import OperatingPoint
from bnc_hw.operating_point.evidence import Sample, hold_out, rows_needed, units_of
from bnc_hw.options.limits import GoalOptions
from bnc_hw.options.quantizing import PointOptions

SHARES = (0.2, 0.35, 0.5)  # of the rows to set aside: the first that leaves room for errors
ROOM = 8  # with no error, the limit should be this many times below the allowed share
MAX_ROWS = 10_000  # more would hardly narrow the margin, unless the goal is strict or the rows are in groups


@dataclass(frozen=True)
class Goal:
    accuracy: float
    confidence: float

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> "Goal | None":
        accuracy = GoalOptions.of(keywords).min_accuracy
        if accuracy is None:
            return None
        if OperatingPoint.of(keywords):
            raise InputError(
                "--min-accuracy counts every row, unlike an operating point: give --max-luts instead"
            )
        return cls(accuracy, PointOptions.of(keywords).confidence)

    def __str__(self) -> str:
        return f"{100 * self.accuracy:g}% at {100 * self.confidence:g}% confidence"

    @property
    def risk(self) -> float:
        return 1 - self.confidence

    def reserve(self, rows: TrainingRows) -> tuple[TrainingRows, Sample]:
        """The rows left to train and choose on, and those that only judge. No model has a say in this."""
        every_row = Sample(rows.codes, rows.targets, units_of(rows.splitter))
        least = SHARES[0] if every_row.groups is not None else min(SHARES[0], MAX_ROWS / len(rows))
        for share in (least, *SHARES):
            kept, held_out = hold_out(rows.splitter, share)
            if (unseen := every_row.take(held_out)).least_limit(self.risk) <= (1 - self.accuracy) / ROOM:
                break
        return rows.take(kept), unseen

    def check_enough(self, unseen: Sample) -> None:
        if (best := 1 - unseen.least_limit(self.risk)) >= self.accuracy:
            return
        rows, units = f"{len(unseen):,} rows that can be set aside", "rows"
        if unseen.n_groups not in (None, len(unseen)):
            rows, units = f"{rows}, in {unseen.n_groups:,} groups or blocks,", "groups or blocks of like size"
        raise InputError(
            f"the {rows} cannot show {self}: with no error at all, they show {best:.2%}. It takes at least "
            f"{rows_needed(1 - self.accuracy, self.risk):,} {units}, set aside. "
            "Give more, or lower --min-accuracy or --confidence, or give --max-luts in its place"
        )
