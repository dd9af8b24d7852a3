"""What a monitor is measured by. Every label but the normal one is a fault, and an alarm catches it."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import rankdata

from bnc_hw.model import CategoryColumn, Column, Model, Variable


def fences_of(model: Model) -> list[Variable]:
    """The tests that raise an alarm at any ceiling."""
    stored = model.provenance.get("guard")  # which no checksum covers
    fence = stored.get("fence") if isinstance(stored, dict) else None
    tables = [table for table in model.tables if isinstance(fence, int) and table.entries.max() >= fence]
    return [model.encoding.variables[index] for table in tables for index in table.variables]


def past_fences(model: Model, codes: NDArray[np.integer]) -> str:
    """For an error: what takes a monitor's rows past the first few of its fences."""
    found = []
    for fence in fences_of(model):
        column, values = model.encoding.columns[fence.column], codes[:, fence.column]
        if len(past := values[fence.bin(values) > 0]):
            is_stream = bool(
                model.encoding.layout.made_by
            )  # whose first features are the channels' activities
            fault = "does not move" if is_stream else f"has {value_text(column, past[0])}"
            found.append(f"{model.layout.names[fence.column]!r} {fault}")
    return ", ".join(found[:3])


def value_text(column: Column, code: int) -> str:
    if code == column.missing_code:
        return "a missing value"
    if isinstance(column, CategoryColumn):
        return f"{column.categories[code]!r:.60}" if code < column.unknown_code else "an unknown category"
    return f"{code * 2.0**-column.fraction_bits:.6g}"


def fault_figures(
    labels: NDArray[Any], is_fault: NDArray[np.bool_], alarms: NDArray[np.bool_]
) -> dict[str, Any]:
    """Each fault's label, its rows, and the share of those that alarm."""
    by_fault = pd.Series(alarms[is_fault]).groupby(labels[is_fault]).agg(["size", "mean"])
    return {
        "faults": by_fault.index.tolist(),
        "fault_rows": by_fault["size"].tolist(),
        "faults_caught": by_fault["mean"].tolist(),
    }


def auroc(costs: NDArray[Any], is_fault: NDArray[np.bool_]) -> float | None:
    """The chance that a fault's row costs more than a normal one, with half for a tie. It needs both."""
    faults, normal = int(is_fault.sum()), int((~is_fault).sum())
    if not faults or not normal:
        return None
    return float((rankdata(costs)[is_fault].mean() - (faults + 1) / 2) / normal)
