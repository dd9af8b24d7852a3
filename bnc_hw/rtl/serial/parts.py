"""Moved to `bnc_hw.rtl.parts`."""

from bnc_hw.rtl.parts import Counter, registered, select

__all__ = ["Counter", "registered", "select"]
