"""The record of the taps."""

from amaranth.lib import wiring

from bnc_hw.errors import InputError
from bnc_hw.rtl.config import CoreConfig
from bnc_hw.rtl.plan import Plan
from bnc_hw.rtl.stage import Wrapper
from bnc_hw.stages.pooling.model import Pooling
from bnc_hw.stages.taps.circuit import SlidingCore
from bnc_hw.stages.taps.model import Taps
from bnc_hw.stages.taps.plan import TapsPlan
from bnc_hw.stages.taps.proofs.core import TapsProof
from bnc_hw.stages.taps.texts import TapsTexts

# A serial core's step takes far less: about a cycle for each table, class and byte, and 20 more.
_SERIAL_CYCLES, _SERIAL_CYCLES_A_TEST = 500, 2


class SlidingTaps(Wrapper):
    title = "sliding tables"
    golden_type = Taps
    texts = TapsTexts
    proof = TapsProof
    reach = 0
    rate_remedy = "--arch parallel and no --beat-bytes, which take a step in every cycle"

    def __init__(self, golden: Taps) -> None:
        super().__init__(golden)
        self.beat_bytes = golden.pixel_bytes
        if (golden.framing.cycles_a_step or 0) >= _SERIAL_CYCLES + _SERIAL_CYCLES_A_TEST * len(golden.tests):
            self.default_arch = "serial"  # which packs the tables into fewer block RAMs
        self.timing_keys = ("padding_cycles",) if golden.framing.clips else ()

    def rest_beat_bytes(self, config: CoreConfig, sample_bytes: int) -> int:
        return sample_bytes

    def plan(self, config: CoreConfig, rest: Plan) -> TapsPlan:
        shape = self.golden.positions, self.golden.hop
        if shape not in [
            (each.positions, each.hop) for each in config.model.stages if isinstance(each, Pooling)
        ]:
            raise InputError(
                "a core with these taps needs pooling of {} positions in every {}".format(*shape)
            )
        return TapsPlan(self.golden, config, rest)

    def circuit(self, config: CoreConfig, plan: TapsPlan, rest: wiring.Component) -> SlidingCore:
        return SlidingCore(plan, rest)
