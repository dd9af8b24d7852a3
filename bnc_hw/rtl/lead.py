"""The reject rule's test, for every architecture: are two sums closer than the model's `min_lead`?

An argmin need not find the runner-up. In each comparison the winner's lead is its lead so far or its lead
over the loser, whichever is less. So one flag beside the winner is enough: whether some lead was too small.
"""

from amaranth import Const, Mux, Value

from bnc_hw.model import Decision


def difference(first: Value, second: Value) -> Value:
    """`first - second` in two's complement. Its top bit is set where `first` is the lower."""
    return (first - second)[: max(len(first), len(second)) + 1]


def is_close(difference: Value, decision: Decision) -> Value:
    """Whether a later class's sum less an earlier one's is too near 0. Pass a signal: it is read often."""
    above, below = decision.lead_over_later, decision.lead_over_earlier
    if below > 1 << (len(difference) - 1) or len(difference) == 1:
        return Const(1)
    if below == 1:
        return ~difference.any()
    # Only the low bits are compared, which spares a carry chain. The others must repeat the sign.
    width = (below - 1).bit_length()
    low, high = difference[:width], difference[width:]
    return Mux(difference[-1], high.all() & (low > (1 << width) - below), ~high.any() & (low < above))
