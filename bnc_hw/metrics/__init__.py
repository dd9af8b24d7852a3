"""The one source of every accuracy that is reported. docs/accuracy.md has the method."""

from bnc_hw.metrics.evaluation import Evaluation, evaluate

__all__ = ["Evaluation", "evaluate"]
