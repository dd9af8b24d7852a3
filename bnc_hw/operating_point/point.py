"""What a user asks of the decision rule."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from bnc_hw.data.names import listed
from bnc_hw.errors import InputError, flag
from bnc_hw.model import Layout
from bnc_hw.operating_point.false_alarms import FalseAlarmRule
from bnc_hw.operating_point.reject import RejectRule
from bnc_hw.options.quantizing import PointOptions

POINT_OPTIONS = ("reject_for_accuracy", "normal", "max_false_alarms")
_FIELDS = (*POINT_OPTIONS, "confidence")

Rule = RejectRule | FalseAlarmRule


@dataclass(frozen=True)
class OperatingPoint:
    reject_for_accuracy: float | None = None
    normal: Any = None
    max_false_alarms: float | None = None
    confidence: float = PointOptions.confidence

    @classmethod
    def of(cls, options: Mapping[str, Any], *, alone: bool = False) -> "OperatingPoint | None":
        """None if the keywords ask for no rule. `alone` says that nothing else reads `confidence`."""
        given = {name: options[name] for name in _FIELDS if options.get(name) is not None}
        if given.keys() - {"confidence"}:
            return cls(**given)
        if given and alone:
            raise InputError("--confidence is that of --reject-for-accuracy or --max-false-alarms: give one")
        return None

    def __post_init__(self) -> None:
        if (self.normal is None) != (self.max_false_alarms is None):
            raise InputError("--normal names the class whose rows --max-false-alarms protects: give both")
        examples = {"reject_for_accuracy": 0.98, "max_false_alarms": 0.01, "confidence": 0.95}
        for name, example in examples.items():
            if (value := getattr(self, name)) is None:
                continue
            if not isinstance(value, Real) or not 1e-9 < float(value) < 1 - 1e-9:
                raise InputError(
                    f"{flag(name)} must be a share between 0 and 1, such as {example}, not {value!r}"
                )
            object.__setattr__(self, name, float(value))
        if isinstance(self.normal, np.generic):
            object.__setattr__(self, "normal", self.normal.item())

    @property
    def keywords(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def rules(self, layout: Layout) -> list[Rule]:
        """In the order in which they are set. Rejecting adds no false alarm, but a bias moves the leads."""
        if len(layout.classes) < 2:
            raise InputError(f"an operating point needs two classes, and there is only {layout.classes[0]!r}")
        rules: list[Rule] = []
        if self.max_false_alarms is not None:
            if (normal := int(layout.class_indices([self.normal])[0])) < 0:
                raise InputError(
                    f"--normal names {self.normal!r}, and the classes are {listed(layout.classes)}"
                )
            rules.append(FalseAlarmRule(normal, self.max_false_alarms, len(layout.classes)))
        if self.reject_for_accuracy is not None:
            rules.append(RejectRule(self.reject_for_accuracy))
        return rules


def score_meaning(keywords: Mapping[str, Any]) -> str:
    """What stands in for the validation accuracy, when a search aims at this operating point."""
    scores = {
        "reject_for_accuracy": "share of rows answered right",
        "normal": "mean recall of the classes but the normal one",
    }
    return "the expected " + ", times the ".join(text for name, text in scores.items() if name in keywords)
