"""File formats. Each gives a `Sheet`: named columns whose cells are yet to be interpreted."""

import warnings
from codecs import BOM_UTF8
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import pandas as pd

from bnc_hw.data.files import headers
from bnc_hw.data.files.arff import read_arff
from bnc_hw.data.files.arrays import ArraySheet, read_matlab, read_numpy, table_sheet
from bnc_hw.data.files.audio import read_wav
from bnc_hw.data.files.delimited import TextColumns, read_delimited
from bnc_hw.data.files.instruments import (
    LABVIEW_SIGNATURE,
    SCOPE_SIGNATURE,
    is_edge_impulse,
    read_edge_impulse,
    read_labview,
    read_scope,
)
from bnc_hw.data.files.plotter import is_plotted, read_plotted
from bnc_hw.data.files.series import read_series
from bnc_hw.data.files.sheets import (
    Dialect,
    Sheet,
    check_width,
    column_names,
    named_columns,
    open_text,
    typed_sheet,
    without_blank_rows,
    without_repeated_headers,
)
from bnc_hw.data.names import tidy
from bnc_hw.errors import BncError, BncWarning, InputError, import_extra
from bnc_hw.model import limits

_COMPRESSIONS = (".gz", ".bz2", ".xz", ".zip", ".zst", ".tar")
_CONVERSIONS = {
    **dict.fromkeys((".mp3", ".flac", ".ogg", ".m4a", ".aif", ".aiff"), "WAV"),
    **dict.fromkeys((".h5", ".hdf5", ".pkl", ".pickle", ".pt", ".mat", ".tdms", ".edf"), "CSV or .npz"),
    **dict.fromkeys((".ods", ".feather", ".sqlite", ".db", ".rds", ".rdata", ".sav", ".cbor"), "CSV"),
}


def format_suffix(path: Path) -> str:
    """The suffix that tells the format: .csv for walk.CSV.gz."""
    return _unpacked(path).suffix.lower()


def bare_name(path: Path) -> str:
    """The name without its suffixes: walk for walk.csv.gz."""
    return _unpacked(path).stem


def _unpacked(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSIONS else path


def read_sheet(
    path: Path,
    dialect: Dialect,
    text_columns: TextColumns,
    known_names: Sequence[str],
    arrays: ArraySheet = table_sheet,
) -> Sheet:
    """The format follows from the file's name. Anything not named otherwise is delimited text."""
    if not path.is_file():
        raise InputError("it is a pipe or a device, not a file" if path.exists() else "no such file")
    suffix = path.suffix.lower()
    try:
        if suffix in (".xlsx", ".xlsm", ".xls"):
            return without_repeated_headers(_read_excel(path, dialect, known_names))
        if suffix in _READERS:
            return _READERS[suffix](path)
        if suffix in (".npy", ".npz"):
            return read_numpy(path, arrays)
        with path.open("rb") as file:
            start = file.read(128).removeprefix(BOM_UTF8)
        # Other programs give that name to text. Version 4 starts with a small number, and no signature.
        if suffix == ".mat" and (start.startswith(b"MATLAB") or b"\0" in start[:4]):
            return read_matlab(path, arrays)
        if start.startswith(LABVIEW_SIGNATURE):
            return read_labview(path, dialect, text_columns)
        if dialect.of_stream and (scope := SCOPE_SIGNATURE.match(start)):
            return read_scope(path, dialect, text_columns, has_names=scope[1].isalpha())
        if is_edge_impulse(path):
            return read_edge_impulse(path)
        if format_suffix(path) == ".ts":
            return read_series(path, dialect.encoding)
        if format_suffix(path) == ".arff" or path.name.lower().endswith(".arff.txt"):
            return read_arff(path, dialect.encoding)
        if dialect.of_stream and is_plotted(path, dialect):
            return read_plotted(path, dialect.encoding)
        return without_repeated_headers(read_delimited(path, dialect, text_columns, known_names))
    except (BncError, BncWarning, MemoryError):
        raise
    except UnicodeError as error:
        raise InputError(_not_text(path, dialect.encoding)) from error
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
    frame = frame.reset_index(drop=not any(frame.index.names))
    return typed_sheet(frame, list(frame.columns))


_READERS = {
    ".parquet": _read_parquet,
    ".pq": _read_parquet,
    ".wav": read_wav,
}


def conversion(path: Path) -> str | None:
    """What to do with a file of a known format that is not read."""
    wanted = _CONVERSIONS.get(suffix := format_suffix(path))
    return wanted and f"{suffix} files are not read. Convert it to {wanted}"


def _not_text(path: Path, encoding: str | None) -> str:
    """The message for bytes that are no text, with the first row that has any."""
    if advice := conversion(path):
        return advice
    where = "it"
    with suppress(UnicodeError, OSError, EOFError), open_text(path, encoding, errors="replace") as text:
        for number, line in enumerate(iter(lambda: text.readline(limits.LINE.most), ""), start=1):
            if "\N{REPLACEMENT CHARACTER}" in line:
                where = f"row {number}, {line.strip()!r:.40},"
                break
    return (
        f"{where} is not {encoding or 'UTF-8'} text. If that is line noise, as serial logs have, delete the "
        "row. If the file has another encoding, name it, as in --encoding cp1252 or --encoding utf-16"
    )
