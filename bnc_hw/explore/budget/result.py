"""What a budget search gives."""

from dataclasses import dataclass
from typing import Any

from bnc_hw.core import Core
from bnc_hw.tools.synthesis.synthesize import SynthesisReport


@dataclass(frozen=True)
class BudgetResult:
    """`synthesis` is the real report on `core`. `tried` describes each model that was trained, as JSON."""

    core: Core
    synthesis: SynthesisReport
    validation_accuracy: float
    estimated_luts: int
    description: str
    tried: tuple[dict[str, Any], ...]
    accuracy_bound: float | None = None  # with `min_accuracy`: the lower limit from the rows set aside
