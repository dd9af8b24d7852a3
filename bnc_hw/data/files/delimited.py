"""CSV and its kin. The first rows settle how the file is written; pandas' C parser then reads it all."""

import csv
import io
import re
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import median_low
from typing import IO

import pandas as pd

from bnc_hw.data.cells import MISSING_VALUES
from bnc_hw.data.files import delimiters, headers
from bnc_hw.data.files.sheets import (
    Dialect,
    Sheet,
    check_width,
    column_names,
    named_columns,
    open_text,
    without_blank_rows,
)
from bnc_hw.data.names import listed, tidy
from bnc_hw.errors import BncWarning, InputError
from bnc_hw.model import limits
from bnc_hw.model.columns import CODE_WITH_E

# Given a file's column names, and whether they are its own, which columns must keep their exact spelling.
TextColumns = Callable[[Sequence[str], bool], Sequence[str]]

_FINAL_SEMICOLON = re.compile(r";[ \t]*(?=[\r\n]|\Z)")


def read_delimited(
    path: Path,
    dialect: Dialect,
    text_columns: TextColumns,
    known_names: Sequence[str],
    settings: re.Pattern[str] | None = None,
) -> Sheet:
    """`settings` matches what an instrument writes among or beside its rows, within one line."""
    lines = first_lines(path, dialect)
    clutter = []  # what is no part of any cell
    if settings:
        clutter.append(settings)
        above = dialect.header_row or 0
        lines[above:] = [settings.sub("", line) for line in lines[above:]]
    commas_separate = dialect.delimiter in (None, ",") and dialect.decimal != ","
    if stamp := delimiters.monitor_stamp(lines, dialect.of_stream and commas_separate):
        clutter.append(stamp)
        lines = [stamp.sub("", line) for line in lines]
    if dialect.delimiter is None:
        delimiters.refuse_other_formats(lines)
    is_spaced = dialect.of_stream and delimiters.are_spaced_numbers(lines)
    delimiter = dialect.delimiter or (" " if is_spaced else delimiters.find_delimiter(lines))
    if delimiters.ends_rows_in_semicolons(lines, delimiter):
        clutter.append(_FINAL_SEMICOLON)
        lines = [_FINAL_SEMICOLON.sub("", line) for line in lines]
    head = []
    clean = str.strip if all(map(str.isascii, lines)) else tidy  # the same for ASCII, and far quicker
    for row in delimiters.split_lines(lines, delimiter):
        check_width(len(row))
        head.append(list(map(clean, row)))
    if delimiter == "\t" and dialect.header_row != 0:
        head = headers.with_spaced_header(head)
    if delimiter == " " and dialect.header_row != 0:
        head = [headers.with_joined_hash(row) for row in head]
    names, skipped = column_names(head, dialect, known_names)
    notation = headers.find_notation(head[skipped:], delimiter, dialect.decimal)
    width = max(len(names), *(len(row) for row in head[skipped:]))
    may_be_recordings = dialect.of_stream and width > limits.CHANNELS.most  # a whole one in each row

    @contextmanager
    def rows_text() -> Iterator[IO[str]]:
        with open_text(path, dialect.encoding) as text:
            for pattern in clutter:
                text = io.StringIO(pattern.sub("", text.read()), newline="")
            yield text

    def check_row_lengths(allowed: range, may_be_cut: Collection[int] = ()) -> list[int]:
        with rows_text() as text:
            rows = delimiters.split_lines(text, delimiter)
            return _check_row_lengths(rows, skipped, allowed, may_be_cut, may_be_recordings)

    def parse(as_text: set[int]) -> pd.DataFrame:
        with rows_text() as text, warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            for _ in islice(delimiters.split_lines(text, delimiter), skipped):
                pass
            try:
                return pd.read_csv(
                    text,
                    sep=r"\s+" if delimiter == " " else delimiter,
                    decimal=notation.decimal,
                    header=None,
                    names=range(width),
                    dtype=dict.fromkeys(as_text, object),
                    keep_default_na=False,
                    na_values={index: [""] if index in as_text else MISSING_VALUES for index in range(width)},
                    skipinitialspace=True,
                    skip_blank_lines=False,  # so that the index counts the file's rows
                )
            except pd.errors.ParserError:
                check_row_lengths(range(width + 1))
                raise

    verbatim = set(text_columns([name for name in names if name], dialect.header_row != 0))
    as_text = {index for index, name in enumerate(names) if name in verbatim}
    codes = _code_columns(head[skipped:], {i: name for i, name in enumerate(names) if i not in as_text})
    as_text |= codes
    cells = parse(as_text)
    # A column whose first word comes late has had its earlier cells turned into numbers: 007 into 7.
    mixed = {index for index in cells if pd.api.types.infer_dtype(cells[index]).startswith("mixed")}
    if mixed:
        cells = parse(as_text | mixed)
    _refuse_swallowed_rows(cells, delimiter, len(names), skipped)
    cells = without_blank_rows(cells).astype(dict.fromkeys(codes, "category"))
    if cells[len(names) - 1].hasnans:  # pandas fills up a row that is cut short
        # An instrument's header may end in names of its settings, which no row has.
        usual = median_low(len(row) for row in head[skipped:] if any(row)) if dialect.of_stream else width
        # A capture starts and stops in the middle of a line.
        ends = cells.index[[-1] if dialect.header_row != 0 else [0, -1]] + skipped + 1
        allowed = range(min(usual, len(names)), width + 1)
        for number in check_row_lengths(
            allowed, set(ends) if dialect.of_stream and not may_be_recordings else ()
        ):
            warnings.warn(f"skipped row {number} of {path}, which is no whole step", BncWarning, stacklevel=2)
            cells = cells.drop(index=number - skipped - 1)
    sheet = Sheet(named_columns(cells, names, skipped), notation, dialect.header_row != 0)
    return replace(sheet, last_heading=next((row for row in reversed(head[:skipped]) if any(row)), ()))


def first_lines(path: Path, dialect: Dialect) -> list[str]:
    lines: list[str] = []
    with open_text(path, dialect.encoding) as text:
        for line in iter(lambda: text.readline(limits.LINE.most + 1), ""):
            limits.LINE.check_reached(len(line), f"line {len(lines) + 1}")
            lines.append(line)
            if len(lines) >= headers.HEAD_ROWS + (dialect.header_row or 0):
                break
            if len(lines) > (dialect.header_row or 0) + 2 and len(line) * len(lines) > limits.LINE.most:
                break
    return lines


def _check_row_lengths(
    rows: Iterator[delimiters.Row],
    skipped: int,
    allowed: range,
    may_be_cut: Collection[int],
    may_be_recordings: bool,
) -> list[int]:
    """Returns the numbers of the rows that are cut short, and may be."""
    cut = []
    try:
        for number, row in islice(enumerate(rows, start=1), skipped, None):
            if len(row) not in allowed and any(cell.strip() for cell in row):
                if number in may_be_cut and len(row) < allowed.start:
                    cut.append(number)
                    continue
                if row[0].startswith("#"):
                    raise InputError(f"row {number} is a comment among the data, {row[0]!r:.60}: delete it")
                if may_be_recordings:
                    raise InputError(
                        f"its rows differ in length: row {number} has {len(row):,} cells. If each row is a "
                        "recording, fill up the steps of the short ones with empty cells or NaN"
                    )
                expected = allowed.start if len(row) < allowed.start else allowed[-1]
                raise InputError(
                    f"row {number} has {len(row)} cells, and the table has {expected} columns. "
                    f"It starts with {listed(row, 3)}"
                )
    except csv.Error as error:
        raise InputError(f"a quotation mark is never closed: {error}") from error
    return cut


def _refuse_swallowed_rows(cells: pd.DataFrame, delimiter: str, width: int, skipped: int) -> None:
    """A stray quotation mark makes one cell of all the rows up to the next."""
    for _, column in cells.select_dtypes(exclude=["number", "bool"]).items():
        for cell in column.unique():
            breaks = cell.count("\n") if isinstance(cell, str) and delimiter != " " else 0
            # Its first line and its last are the two ends of a row, and any between are whole rows.
            if breaks and cell.count(delimiter) == breaks * (width - 1):
                raise InputError(
                    f"a quotation mark in row {(column == cell).argmax() + skipped + 1} makes one cell of "
                    f"several rows, {cell!r:.60}. Remove the mark, or close it in that row"
                )


def _code_columns(rows: Sequence[delimiters.Row], names: dict[int, str]) -> set[int]:
    """Columns of hexadecimal codes that all pass for numbers, as 0130 and 13e1 do, and would merge."""
    found = set()
    for index, cells in enumerate(zip(*filter(any, rows), strict=False)):
        text = " ".join(cells)
        padded_digits = re.fullmatch(r"[\deE ]+", text) and re.search(r"\b0\d", text)
        if index in names and padded_digits and CODE_WITH_E.search(text):
            found.add(index)
    return found
