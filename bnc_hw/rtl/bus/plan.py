"""What the register wrapper adds to a core's area."""

from bnc_hw.rtl.area import Cost
from bnc_hw.rtl.bus.registers import WORD_BITS, RegisterMap
from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.rtl.target import Target

CONTROL_LUTS = 60  # decoding, commands and handshakes, as Yosys maps them
CONTROL_FFS = 18


def wrapper_cost(spec: CoreSpec, target: Target) -> Cost:
    """The queue's word and the word that is read, the choice of that word, and a beat."""
    sources = 2 + RegisterMap(spec)["RESULT"].words + spec.reloadable
    luts = CONTROL_LUTS + WORD_BITS * target.mux_luts(sources)
    cost = target.registers(2 * WORD_BITS + CONTROL_FFS, luts=luts)
    if spec.beat_bytes > 1:
        cost += target.registers(8 * spec.beat_bytes) + target.counter(spec.beat_bytes)
    return cost
