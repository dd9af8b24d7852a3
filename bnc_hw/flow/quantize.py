"""`quantize`: widths for a float model, and an operating point for any model."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from bnc_hw.bounds.quantize import quantize_network
from bnc_hw.data import Dataset
from bnc_hw.data.seen import remembering, require_unseen, training_overlap
from bnc_hw.data.suspects import warn
from bnc_hw.errors import InputError, flag
from bnc_hw.model import Model, Network, QuantizedNetwork
from bnc_hw.operating_point import OperatingPoint
from bnc_hw.operating_point.trained_models import SHARE, reserve_for

SHARE_BESIDE_WIDTHS = 0.65  # of the rows set the thresholds, if the rest must choose the widths


def quantize_for(
    point: OperatingPoint, model: Model, rows: Dataset, options: Mapping[str, Any]
) -> QuantizedNetwork:
    """`options` are those of `quantize_network` that the user gave."""
    require_unseen(model, rows, "An operating point needs --data that training never saw")
    chooses_widths = isinstance(model, Network) and "int_bits" not in options
    share = SHARE_BESIDE_WIDTHS if chooses_widths else SHARE
    guarantee, others = reserve_for(
        model, point, rows.X, rows.y, groups=rows.groups, ordered=None, share=share
    )
    if isinstance(model, Network):
        stages, tables = model.encoding.layout.made_by, model.from_tables
        if stages:  # some of a stream's windows are no stream, but their features are a table
            rows = Dataset(model.table_inputs(rows.X), rows.y, rows.label, groups=rows.groups)
        widths = widths_for(point, options)
        model = quantize_network(tables, rows.take(others), fall_back=True, **widths).with_stages(*stages)
    elif options:
        raise InputError(
            f"{flag(*next(iter(options.items())))} is for a float model, and this one is quantized"
        )
    return guarantee.set_on(model)


def chosen_on(model: QuantizedNetwork, rows: Dataset) -> QuantizedNetwork:
    """The model, whose widths or thresholds these rows chose. They give its data sheet no accuracy."""
    if "widths" in model.provenance and (overlap := training_overlap(model, rows)) and overlap.count:
        warn(f"training saw {overlap.count:,} rows of --data, so the data sheet gives no bound for new rows")
        model = replace(model, provenance={**model.provenance, "widths_on_training_rows": True})
    return remembering(model, rows)


def widths_for(point: OperatingPoint, options: Mapping[str, Any]) -> dict[str, Any]:
    """Saturation would cut leads short, so sums stay exact unless the user says otherwise."""
    has_bound = not {"bits", "int_bits", "frac_bits"} & set(options)
    return {**options, "exact_sums": options.get("exact_sums", "sum_bits" not in options)} | (
        {"confidence": point.confidence} if has_bound else {}
    )
