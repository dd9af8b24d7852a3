"""Choosing a decision rule's threshold, with a guarantee. docs/operating-point.md has the method.

`point` holds what the user asked for, as rules: `reject` and `false_alarms`. `guarantee` sets rows aside for
them before training, and sets their thresholds after it. `evidence` is what those rows can show.
"""

from bnc_hw.operating_point.guarantee import Guarantee
from bnc_hw.operating_point.point import POINT_OPTIONS, OperatingPoint
from bnc_hw.operating_point.trained_models import set_operating_point

__all__ = ["POINT_OPTIONS", "Guarantee", "OperatingPoint", "set_operating_point"]
