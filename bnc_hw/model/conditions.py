"""What a table knows of a row, as conditions in the data's own names and units."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from bnc_hw.model.columns import CategoryColumn, Column, NumericColumn
from bnc_hw.model.encoding import Variable


def conditions(
    column: Column, name: str, variables: Sequence[Variable], codes: NDArray[np.integer]
) -> NDArray[np.object_]:
    """For each of a column's codes, its category, or its range between the thresholds of these variables."""
    if isinstance(column, CategoryColumn):
        found, places = np.unique(np.minimum(codes, column.unknown_code), return_inverse=True)
        states = [f"= {column.categories[at]}" if at < column.unknown_code else "is unknown" for at in found]
        texts = [f"{name} {state}" for state in states]
    else:
        thresholds = {threshold for variable in variables for threshold in variable.thresholds}
        cuts = sorted(thresholds - {column.missing_code})
        found, places = np.unique(np.searchsorted(cuts, codes, side="right"), return_inverse=True)
        edges = [None, *cuts, None]
        texts = [_range(column, name, edges[at], edges[at + 1]) for at in found]
    if column.nullable:
        places[codes == column.missing_code] = len(texts)
    return np.array([*texts, f"{name} is missing"], dtype=object)[places]


def _range(column: NumericColumn, name: str, first: int | None, stop: int | None) -> str:
    """The raw values that round to the codes from `first` to before `stop`. A tie goes to the even code."""
    below = "" if stop is None else f" {'<=' if stop % 2 else '<'} {_boundary(column, stop)}"
    if first is None:
        return name + (below or " has a value")
    if below:
        return f"{_boundary(column, first)} {'<' if first % 2 else '<='} {name}{below}"
    return f"{name} {'>' if first % 2 else '>='} {_boundary(column, first)}"


def _boundary(column: NumericColumn, code: int) -> str:
    """The value half way between a code and the one below, to a hundredth of a step or better."""
    digits = max(6, len(str(abs(code))) + 3)
    return f"{(code - 0.5) * 2.0**-column.fraction_bits:.{digits}g}"
