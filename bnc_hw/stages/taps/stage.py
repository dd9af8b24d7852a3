"""The record of the taps."""

from typing import NoReturn

from bnc_hw.errors import InputError
from bnc_hw.rtl.stage import Wrapper
from bnc_hw.stages.taps.model import Taps


class SlidingTaps(Wrapper):
    title = "sliding tables"
    golden_type = Taps

    def rest_beat_bytes(self, *sizes: object) -> NoReturn:
        raise InputError("sliding tables have no circuit")
