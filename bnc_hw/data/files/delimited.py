"""CSV and its kin. The first rows settle how the file is written; pandas' C parser then reads it all."""

import csv
import warnings
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path

import pandas as pd

from bnc_hw.data.cells import MISSING_VALUES
from bnc_hw.data.files import headers
from bnc_hw.data.files.sheets import (
    Dialect,
    Sheet,
    check_width,
    column_names,
    named_columns,
    open_text,
    without_blank_rows,
)
from bnc_hw.data.names import tidy
from bnc_hw.errors import InputError
from bnc_hw.model import limits

# Given a file's column names, and whether they are its own, which columns must keep their exact spelling.
TextColumns = Callable[[Sequence[str], bool], Sequence[str]]


def read_delimited(
    path: Path, dialect: Dialect, text_columns: TextColumns, known_names: Sequence[str]
) -> Sheet:
    lines = _first_lines(path, dialect)
    delimiter = dialect.delimiter or headers.find_delimiter(lines)
    head = []
    for row in headers.split_lines(lines, delimiter):
        check_width(len(row))
        head.append([tidy(cell) for cell in row])
    names, skipped = column_names(head, dialect, known_names)
    notation = headers.find_notation(head[skipped:], delimiter, dialect.decimal)
    width = max(len(names), *(len(row) for row in head[skipped:]))

    def parse(as_text: set[int]) -> pd.DataFrame:
        with open_text(path, dialect.encoding) as text, warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            for _ in islice(headers.split_lines(text, delimiter), skipped):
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
                _check_row_lengths(path, dialect, delimiter, skipped, range(width + 1))
                raise

    verbatim = set(text_columns([name for name in names if name], dialect.header_row != 0))
    as_text = {index for index, name in enumerate(names) if name in verbatim}
    cells = parse(as_text)
    # A column whose first word comes late has had its earlier cells turned into numbers: 007 into 7.
    mixed = {index for index in cells if pd.api.types.infer_dtype(cells[index]).startswith("mixed")}
    if mixed:
        cells = parse(as_text | mixed)
    cells = without_blank_rows(cells)
    if cells[len(names) - 1].hasnans:  # pandas fills up a row that is cut short
        _check_row_lengths(path, dialect, delimiter, skipped, range(len(names), width + 1))
    return Sheet(named_columns(cells, names, skipped), notation, dialect.header_row != 0)


def _first_lines(path: Path, dialect: Dialect) -> list[str]:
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


def _check_row_lengths(path: Path, dialect: Dialect, delimiter: str, skipped: int, allowed: range) -> None:
    with open_text(path, dialect.encoding) as text:
        rows = islice(enumerate(headers.split_lines(text, delimiter), start=1), skipped, None)
        try:
            for number, row in rows:
                if len(row) not in allowed and any(cell.strip() for cell in row):
                    expected = allowed.start if len(row) < allowed.start else allowed[-1]
                    raise InputError(
                        f"row {number} has {len(row)} cells, and the table has {expected} columns"
                    )
        except csv.Error as error:
            raise InputError(f"a quotation mark is never closed: {error}") from error
