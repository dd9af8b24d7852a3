"""A file's table before its cells are interpreted, and the steps that text files and spreadsheets share."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.io.common import get_handle

from bnc_hw.data.cells import Notation
from bnc_hw.data.files import headers
from bnc_hw.data.files.delimiters import Row
from bnc_hw.data.names import listed, numbered_repeats, positional_names, tidy
from bnc_hw.errors import BncWarning, InputError
from bnc_hw.model import limits

_DELIMITER_WORDS: dict[str | None, str] = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """What the user says of a file. None leaves it to the file; a `header_row` of 0 means no header.

    `join` and `channels` are for a stream. A file `of_stream` has steps of numbers, which settles doubts.
    """

    delimiter: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    encoding: str | None = None
    sheet: str | None = None
    join: str | None = None
    channels: int | None = None
    of_stream: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "delimiter", _DELIMITER_WORDS.get(self.delimiter, self.delimiter))
        if self.delimiter is not None and len(self.delimiter) != 1:
            raise InputError(f"the delimiter must be one character, tab or space, not {self.delimiter!r}")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"the decimal mark must be '.' or ',', not {self.decimal!r}")
        if self.header_row is not None and self.header_row < 0:
            raise InputError(f"the header row must be 0 (none) or more, not {self.header_row!r}")


@dataclass(frozen=True)
class Audio:
    rate: int  # in Hz
    bits: int
    channels: int = field(default=1, compare=False)
    stored_bits: int = field(default=0, compare=False)  # of the container, of which `bits` are valid

    def __str__(self) -> str:
        return f"{self.bits}-bit audio at {self.rate:,} Hz"


@dataclass(frozen=True)
class Sheet:
    """The index of `cells` holds each row's number in the file. Unless `named`, the names are x0, x1, ..."""

    cells: pd.DataFrame
    notation: Notation = field(default_factory=Notation)
    named: bool = True
    audio: Audio | None = None
    files: pd.Categorical | None = None  # each row's file, where there are several
    spare_arrays: tuple[str, ...] = ()  # unread ones with a value for each row, in a file without labels
    weighted_rows: tuple[int, ...] = ()
    recordings: NDArray[np.integer] | None = None  # for each row: it changes where a file starts a new one
    last_heading: Sequence[str] = ()  # in text, the row right above the data: its names, or their units

    def place(self, position: int) -> str:
        """Where the user finds a row."""
        row = f"row {self.cells.index[position]}"
        return row if self.files is None else f"{row} of {self.files[position]}"


def typed_sheet(
    frame: pd.DataFrame, names: Sequence[object] | None, row_numbers: Sequence[int] = ()
) -> Sheet:
    """The sheet of a format that states its columns' types. Without `names`, they are x0, x1, ..."""
    if frame.empty:
        raise InputError("it has no rows of data")
    columns = [tidy(str(name)) for name in names or positional_names(frame.shape[1])]
    frame = frame.set_axis(numbered_repeats(columns), axis="columns")
    return Sheet(frame.set_axis(row_numbers or range(1, len(frame) + 1)), named=bool(names))


def with_times(sheet: Sheet, seconds: NDArray[np.floating]) -> Sheet:
    """With a first column of time stamps, for a format that states its rate in another way."""
    cells = sheet.cells.drop(columns="time_s", errors="ignore")
    cells.insert(0, "time_s", seconds)
    return replace(sheet, cells=cells, named=True)


def without_repeated_headers(sheet: Sheet) -> Sheet:
    """A board prints its header again when it is reset, and a new recording starts there."""
    cells = sheet.cells
    if not sheet.named or any(dtype.kind != "O" for dtype in cells.dtypes):
        return sheet
    places = np.arange(len(cells))
    for name in cells:
        places = places[cells[name].iloc[places].astype(str).str.strip().to_numpy() == name]
    if not len(places):
        return sheet
    message = f"skipped {sheet.place(places[0])}, which repeats the header ({len(places):,} in all)"
    warnings.warn(message, BncWarning, stacklevel=2)
    repeats = np.isin(np.arange(len(cells)), places)
    return replace(sheet, cells=cells[~repeats], recordings=np.cumsum(repeats, dtype=np.intp)[~repeats])


@contextmanager
def open_text(path: Path, encoding: str | None = None, errors: str = "strict") -> Iterator[IO[str]]:
    """The text of a file, which is unpacked if its name says that it is compressed."""
    with get_handle(
        path, "r", encoding=encoding or "utf-8-sig", errors=errors, compression="infer"
    ) as handles:
        yield handles.handle


def check_width(columns: int) -> None:
    limits.COLUMNS.check(columns - 1, "the table, beside its label,")


def column_names(head: list[Row], dialect: Dialect, known_names: Sequence[str]) -> tuple[list[str], int]:
    """The column names, and the number of rows before the data."""
    if dialect.header_row == 0:
        skipped = headers.rows_above_numbers(head)
        names = positional_names(max(map(headers.extent, head[skipped:]), default=0))
    else:
        skipped = dialect.header_row or headers.find_header(head, known_names, dialect.of_stream) + 1
        row = head[skipped - 1] if skipped <= len(head) else []
        names = headers.header_names(row)[: headers.extent(row)]
        if headers.lacks_first_name(row, head[skipped:]):
            names.insert(0, "")
        below = next((index for index in range(skipped, len(head)) if any(head[index])), None)
        if names and below is not None and headers.holds_units(head[below], head[below + 1 :]):
            message = f"skipped row {below + 1}, which looks like units: {listed(filter(None, head[below]))}"
            warnings.warn(message, BncWarning, stacklevel=2)
            skipped = below + 1
    if not any(any(row) for row in head[skipped:]):
        raise InputError(f"it has no rows of data below row {skipped}")
    if not names:
        raise InputError(f"row {skipped} is empty, so it cannot be the header (--header-row)")
    return numbered_repeats(names), skipped


def without_blank_rows(cells: pd.DataFrame) -> pd.DataFrame:
    blank = cells.index
    for index in cells:
        column = cells[index].loc[blank] if len(blank) < len(cells) else cells[index]
        spaces = [cell for cell in column.unique() if isinstance(cell, str) and not cell.strip()]
        blank = blank[column.isna() | column.isin(spaces)]
        if blank.empty:
            return cells
    return cells.drop(index=blank)


def named_columns(cells: pd.DataFrame, names: Sequence[str], skipped: int) -> pd.DataFrame:
    """Name the columns, and number the rows as the file does. An unnamed column must be empty."""
    cells = cells.set_axis(cells.index + skipped + 1)
    named = [index for index, name in enumerate(names) if name]
    for index in sorted(set(cells.columns) - set(named)):
        filled = without_blank_rows(cells[[index]])[index]
        if len(filled) and not index:
            named.insert(0, index)  # the row numbers that pandas and R write
        elif len(filled):
            raise InputError(
                f"row {filled.index[0]} has {str(filled.iloc[0])!r} in column {index + 1}, which has no "
                "name. Check that row, name the column, or say where the header is with --header-row"
            )
    return cells[named].set_axis([names[index] or "Unnamed: 0" for index in named], axis="columns")
