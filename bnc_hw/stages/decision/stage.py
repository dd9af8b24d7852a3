"""The record of the decision rule."""

from typing import Any, ClassVar, Self

from bnc_hw.model import Decision
from bnc_hw.rtl.stage import Inside
from bnc_hw.stages.decision.circuit import InParallel, InSerial


class DecisionRule(Inside):
    title = "a reject rule"
    golden_type = Decision
    forms: ClassVar = {"parallel": InParallel, "serial": InSerial}

    def for_capacity(self, capacity: Any) -> Self:
        """Every reloadable core has the rule in its argmin, since any later model may need it."""
        return self
