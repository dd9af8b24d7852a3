"""Raw rows in memory, and the forms in which a caller may give them."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnc_hw.data.files.sheets import Audio
from bnc_hw.data.names import positional_names, refuse_repeats
from bnc_hw.errors import InputError
from bnc_hw.model import limits


@dataclass(frozen=True, eq=False)
class Dataset:
    """Raw rows and, if the files have them, their labels and the name of the labels' column.

    `files` gives each row's file if there are several; its `.codes` count them in the order of reading.
    `rate` is the sample rate of WAV files, in Hz. `aside` holds the columns that were set aside as no inputs.
    `groups` gives each row's group, under the name of their column.
    """

    X: pd.DataFrame
    y: NDArray[Any] | None
    label: str | None
    files: pd.Categorical | None = None
    rate: int | None = None
    aside: pd.DataFrame | None = None
    groups: pd.Series | None = None
    audio: Audio | None = None
    row_numbers: pd.Index | None = None  # in each row's file; a blank line is a gap
    recordings: NDArray[np.integer] | None = None  # changes where a file starts a new recording
    dropped: frozenset[str] = frozenset()  # the columns that --drop left out
    spare: pd.DataFrame | None = None  # for a model: the files' other columns, as they were read
    file: str | None = None  # where there is only one

    def place(self, position: int) -> str:
        """Where the user finds a row."""
        if self.row_numbers is None:
            return f"data row {position + 1}"
        return (
            f"row {self.row_numbers[position]} of {self.file if self.files is None else self.files[position]}"
        )

    def take(self, rows: Any) -> Self:
        """The rows at these positions, with all that is known of each."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        taken: dict[str, Any] = {
            name: getattr(value, "iloc", value)[rows] for name, value in values.items() if np.ndim(value)
        }
        return replace(self, **taken)


def as_dataset(source: Any) -> Dataset:
    """A `Dataset` with labels, or `(X, y)`, or `(X, y, groups)`. A named `y` Series names the label."""
    if isinstance(source, Dataset) and source.y is not None:
        return source
    if not isinstance(source, list | tuple) or len(source) not in (2, 3):
        raise InputError(
            f"labelled rows are a file's path, a Dataset with labels or a pair (X, y), not this "
            f"{type(source).__name__}"
        )
    X, y, groups = (*source, None)[:3]
    name = getattr(y, "name", None)
    return Dataset(X, np.asarray(y), name if isinstance(name, str) else None, groups=groups)


def as_labelled_table(source: Any) -> Dataset:
    rows = as_dataset(source)
    if (shape := np.asarray(rows.y).shape) != (len(rows.X),):
        raise InputError(f"{len(rows.X)} rows need one label each, not the shape {shape}")
    return rows


def as_frame(X: Any) -> pd.DataFrame:
    """Rows as a DataFrame whose column names are text."""
    if not isinstance(X, pd.DataFrame):
        rows = np.asarray(X) if hasattr(X, "__array__") else np.array(X, dtype=object)
        if rows.ndim != 2:
            raise InputError(f"the rows must form a table of two dimensions, not the shape {rows.shape}")
        limits.COLUMNS.check(rows.shape[1], "the table")
        X = pd.DataFrame(rows, columns=getattr(X, "columns", None), copy=False)
    limits.COLUMNS.check(X.shape[1], "the table")
    names = [str(name) for name in X.columns] if has_names(X) else positional_names(X.shape[1])
    refuse_repeats(names)
    return X.set_axis(names, axis="columns")


def has_names(X: Any) -> bool:
    return any(isinstance(name, str) for name in getattr(X, "columns", ()))
