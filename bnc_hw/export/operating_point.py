"""OLD"""

from bnc_hw.stages.decision.guarantee import guarantee_lines, reasons_of

__all__ = ["guarantee_lines", "reasons_of"]
