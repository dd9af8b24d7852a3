"""File formats. Each gives a `Sheet`: named columns whose cells are yet to be interpreted."""

import warnings
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bnc_hw.data.files import headers
from bnc_hw.data.files.delimited import TextColumns, read_delimited
from bnc_hw.data.files.sheets import (
    Dialect,
    Sheet,
    check_width,
    column_names,
    named_columns,
    open_text,
    without_blank_rows,
)
from bnc_hw.data.names import positional_names, refuse_repeats, tidy
from bnc_hw.errors import BncError, BncWarning, InputError, import_extra


def read_sheet(path: Path, dialect: Dialect, text_columns: TextColumns, known_names: Sequence[str]) -> Sheet:
    """The format follows from the file's name. Anything not named otherwise is delimited text."""
    if not path.is_file():
        raise InputError("it is a folder or a pipe, not a file" if path.exists() else "no such file")
    suffixes = [suffix.lower() for suffix in path.suffixes]
    suffix = suffixes[-1] if suffixes else ""
    try:
        if suffix in (".xlsx", ".xlsm", ".xls"):
            return _read_excel(path, dialect, known_names)
        if suffix in (".parquet", ".pq"):
            return _read_parquet(path)
        if suffix in (".npy", ".npz"):
            return _read_numpy(path)
        if ".arff" in suffixes[-2:] and suffix not in (".csv", ".tsv"):
            return _read_arff(path, dialect)
        return read_delimited(path, dialect, text_columns, known_names)
    except (BncError, BncWarning, MemoryError):
        raise
    except UnicodeError as error:
        raise InputError(
            f"it is not {dialect.encoding or 'UTF-8'} text ({error}). "
            "Save it as UTF-8, or name its encoding: Excel's CSV takes --encoding cp1252, "
            "and its Unicode Text --encoding utf-16"
        ) from error
    except Exception as error:  # each format's library has errors of its own for a damaged file
        raise InputError(f"cannot be read: {' '.join(str(error).split()) or type(error).__name__}") from error


def _read_excel(path: Path, dialect: Dialect, known_names: Sequence[str]) -> Sheet:
    import_extra("xlrd" if path.suffix.lower() == ".xls" else "openpyxl", extra="excel")
    try:
        book = pd.ExcelFile(path)
    except ValueError as error:
        raise InputError("it is no Excel workbook. If it is text, end its name in .csv") from error
    with book:
        sheet = book.sheet_names[0] if dialect.sheet is None else dialect.sheet
        if dialect.sheet is None and len(book.sheet_names) > 1:
            message = f"{path} has several sheets. Took the first, {sheet!r}; --sheet names another"
            warnings.warn(message, BncWarning, stacklevel=2)
        parse = partial(pd.read_excel, book, sheet, header=None, dtype=object, na_filter=False)
        first = parse(nrows=headers.HEAD_ROWS + (dialect.header_row or 0))
        check_width(first.shape[1])
        head = [[tidy(str(cell)) for cell in row] for row in first.to_numpy()]
        names, skipped = column_names(head, dialect, known_names)
        cells = parse().iloc[skipped:].reset_index(drop=True)
    notation = headers.find_notation(head[skipped:], "", dialect.decimal)
    return Sheet(named_columns(without_blank_rows(cells), names, skipped), notation, dialect.header_row != 0)


def _read_parquet(path: Path) -> Sheet:
    schema = import_extra("pyarrow.parquet", extra="parquet").read_schema(path)
    check_width(len(schema))
    frame = pd.read_parquet(path)
    return _typed(frame.reset_index(drop=not any(frame.index.names)))


def _read_arff(path: Path, dialect: Dialect) -> Sheet:
    from scipy.io import arff  # a tenth of a second that other formats need not pay

    with open_text(path, dialect.encoding) as text:
        try:
            records, attributes = arff.loadarff(text)
        except UnicodeDecodeError:
            raise  # the caller names --encoding
        except (ValueError, NotImplementedError) as error:
            raise InputError(
                f"cannot be read: {error}. ARFF must be dense, with numeric and ASCII nominal attributes; "
                "save other data as CSV"
            ) from error
    frame = pd.DataFrame(records)
    for name, kind in zip(attributes.names(), attributes.types(), strict=True):
        if kind == "nominal":
            words = frame[name].str.decode("ascii")
            frame[name] = words.mask(words == "?").astype("category")
    return _typed(frame)


def _read_numpy(path: Path) -> Sheet:
    loaded: Any = np.load(path, mmap_mode="r", allow_pickle=False)
    labels = None
    if path.suffix.lower() == ".npz":
        with loaded as arrays:
            if "X" not in arrays:
                raise InputError(f"it must hold the arrays X and, for labels, y, not {list(arrays)}")
            loaded, labels = arrays["X"], arrays.get("y")
    if loaded.ndim != (1 if loaded.dtype.names else 2):
        raise InputError(f"the array must be a table of two dimensions, not the shape {loaded.shape}")
    if loaded.dtype.names:
        return _typed(pd.DataFrame(np.array(loaded)))
    check_width(loaded.shape[1])
    frame = pd.DataFrame(np.array(loaded))
    if labels is not None:
        frame[frame.shape[1]] = labels
    return _typed(frame.set_axis(positional_names(frame.shape[1]), axis="columns"), named=False)


def _typed(frame: pd.DataFrame, *, named: bool = True) -> Sheet:
    names = [tidy(str(name)) for name in frame.columns]
    refuse_repeats(names)
    if frame.empty:
        raise InputError("it has no rows of data")
    return Sheet(frame.set_axis(names, axis="columns").set_axis(range(1, len(frame) + 1)), named=named)
