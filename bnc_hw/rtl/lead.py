"""The reject rule's test, for every architecture: are two sums closer than the model's `min_lead`?

An argmin need not find the runner-up. In each comparison the winner's lead is its lead so far or its lead
over the loser, whichever is less. So one flag beside the winner is enough: whether some lead was too small.
"""

from amaranth import Const, Mux, Value


def difference(first: Value, second: Value) -> Value:
    """`first - second` in two's complement. Its top bit is set where `first` is the lower."""
    return (first - second)[: max(len(first), len(second)) + 1]


def is_close(difference: Value, min_lead: int) -> Value:
    """Whether a `difference` is less than `min_lead` from zero. Pass a signal, as it is read many times."""
    if min_lead > 1 << (len(difference) - 1) or len(difference) == 1:
        return Const(1)
    if min_lead == 1:
        return ~difference.any()
    # Only the low bits are compared, which spares a carry chain. The others must repeat the sign.
    width = (min_lead - 1).bit_length()
    low, high = difference[:width], difference[width:]
    return Mux(difference[-1], high.all() & (low > (1 << width) - min_lead), ~high.any() & (low < min_lead))
