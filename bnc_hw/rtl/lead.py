"""How every argmin compares two sums, if a stage needs to know whether the winner's lead is too small.

An argmin need not find the runner-up. In each comparison the winner's lead is its lead so far or its lead
over the loser, whichever is less. So one flag beside the winner is enough: whether some lead was too small.
"""

from amaranth import Value


def difference(first: Value, second: Value) -> Value:
    """`first - second` in two's complement. Its top bit is set where `first` is the lower."""
    return (first - second)[: max(len(first), len(second)) + 1]
