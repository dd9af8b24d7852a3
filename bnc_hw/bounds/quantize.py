"""From the width options that a user gave to a quantized model."""

from collections.abc import Iterable
from typing import Any

from bnc_hw.bounds.widths import best_split, choose_widths
from bnc_hw.data import Dataset
from bnc_hw.errors import InputError, flag
from bnc_hw.model import Network, QuantizedNetwork
from bnc_hw.options.quantizing import WidthOptions


def quantize_network(
    network: Network,
    validation: Dataset | None,
    class_weight: Any = None,
    narrower: Iterable[QuantizedNetwork] | None = None,
    *,
    fall_back: bool = False,
    bits: int | None = None,
    int_bits: int | None = None,
    frac_bits: int | None = None,
    sum_bits: int | None = None,
    row_shift: bool = WidthOptions.row_shift,
    exact_sums: bool = False,
    max_loss: float | None = None,
    confidence: float | None = None,
    bound: str | None = None,
) -> QuantizedNetwork:
    """Quantize to the given widths or, without any, to those that a bound chooses on the validation rows."""
    widths = _given(bits=bits, int_bits=int_bits, frac_bits=frac_bits)
    budget = _given(max_loss=max_loss, confidence=confidence, bound=bound)
    arithmetic = _given(sum_bits=sum_bits, row_shift=row_shift)
    if list(widths) not in ([], ["bits"], ["int_bits", "frac_bits"]):
        raise InputError("give either --bits, or both --int-bits and --frac-bits")
    if exact_sums:
        if sum_bits is not None:
            raise InputError("--exact-sums and --sum-bits contradict each other: give one")
        arithmetic["sum_bits"] = None
    if widths and budget:
        fixing, choosing = (flag(next(iter(options))) for options in (widths, budget))
        raise InputError(f"{fixing} sets the width and {choosing} is for choosing it: give one")

    if "int_bits" in widths or (widths and validation is None):
        if class_weight is not None:
            raise InputError("--class-weight is for choosing widths on --data, and none are left to choose")
        return network.quantize(**widths, **arithmetic)
    if validation is None:
        raise InputError("give --data to choose the widths on, or --bits, or --int-bits and --frac-bits")
    arithmetic["class_weight"] = class_weight
    if widths:
        return best_split(network, validation.X, validation.y, **widths, **arithmetic)
    return choose_widths(
        network,
        validation.X,
        validation.y,
        **budget,
        **arithmetic,
        groups=validation.groups,
        fall_back=fall_back,
        narrower=narrower,
    )


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
