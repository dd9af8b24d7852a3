"""The record of pooling."""

from typing import ClassVar

from bnc_hw.rtl.stage import Inside
from bnc_hw.stages.pooling.model import Pooling
from bnc_hw.stages.pooling.parallel import InParallel
from bnc_hw.stages.pooling.proof import PoolingProof
from bnc_hw.stages.pooling.serial import InSerial
from bnc_hw.stages.pooling.texts import PoolingTexts


class SumPooling(Inside):
    title = "sliding tables"
    golden_type = Pooling
    texts = PoolingTexts
    forms: ClassVar = {"parallel": InParallel, "serial": InSerial}
    proof = PoolingProof
    reach = 0
