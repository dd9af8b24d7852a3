"""The record of pooling."""

from bnc_hw.rtl.stage import Inside
from bnc_hw.stages.pooling.model import Pooling


class SumPooling(Inside):
    title = "sliding tables"
    golden_type = Pooling
