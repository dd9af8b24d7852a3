"""Several files, or a folder of them, as one table."""

import os
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bnc_hw.data.cells import Notation
from bnc_hw.data.files.delimited import TextColumns
from bnc_hw.data.files.sheets import Dialect, Sheet
from bnc_hw.data.files.sources import format_suffix, read_sheet
from bnc_hw.data.names import NameFinder, listed
from bnc_hw.errors import BncWarning, InputError

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

# A folder's data is its commonest kind, so a metadata.csv beside WAV files, or notes.txt, is left out.
_KINDS = (
    (".wav",),
    (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".parquet", ".pq", ".arff", ".npy", ".npz", ".mat"),
    (".txt", ".log", ".dat", ".data"),
)
_HIDDEN = re.compile(r"\..*|~\$.*|__MACOSX|thumbs\.db|desktop\.ini|(readme|licen[cs]e)(\..*)?", re.IGNORECASE)


def is_file(source: Any) -> bool:
    paths = source if isinstance(source, list | tuple) else [source]
    return all(isinstance(path, str) or hasattr(path, "__fspath__") for path in paths)


def as_paths(paths: Paths) -> list[Path]:
    given = [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]
    if not given:
        raise InputError("the list of data files is empty")
    return given


def describe(paths: Paths) -> str:
    """The files as a message or a report names them."""
    first, *others = as_paths(paths)
    return f"{first} and {len(others):,} more" if others else str(first)


@contextmanager
def naming(owner: object) -> Iterator[None]:
    """Start each error's message with the file that it is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{owner}: {error}") from error


def list_files(paths: Paths) -> list[Path]:
    """Files in the order given, and in each folder's place its data files, with 2.csv before 10.csv."""
    files = [file for path in as_paths(paths) for file in (_data_files(path) if path.is_dir() else [path])]
    for file, count in Counter(file.resolve() for file in files).items():
        if count > 1:
            raise InputError(f"{file} is given {count} times: name each file once")
    return files


def folder_contents(folder: Path) -> tuple[list[Path], list[Path]]:
    """The data files in a folder and those below it, and the other files that are not hidden."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: cannot be read: {error.strerror}") from error

    found = []
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = [
            name for name in folders if not _HIDDEN.fullmatch(name) and not _is_ours(Path(parent, name))
        ]
        found += [Path(parent, name) for name in names if not _HIDDEN.fullmatch(name)]
    found.sort(key=lambda file: ([_natural_key(part) for part in file.parts], file.parts))
    files = max(([file for file in found if format_suffix(file) in kind] for kind in _KINDS), key=len)
    taken = set(files)
    return files, [file for file in found if file not in taken]


def _is_ours(folder: Path) -> bool:
    """Whether a command wrote it, as `compile . -o out` does."""
    return (folder / "core.json").exists() or (folder / "sweep.json").exists()


def _data_files(folder: Path) -> list[Path]:
    files, others = folder_contents(folder)
    strays = [file.relative_to(folder).as_posix() for file in others]
    if not files:
        hint = f", only {listed(strays, 3)}. If those are data, name them one by one" if strays else ""
        raise InputError(f"{folder} holds no data files, such as .csv or .wav{hint}")
    if strays:
        message = (
            f"{folder}: read {len(files):,} files such as {files[0].name}, and left out {listed(strays)}"
        )
        warnings.warn(message, BncWarning, stacklevel=2)
    return files


def _natural_key(name: str) -> list[str | int]:
    pieces = re.split(r"(\d+)", name.casefold())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]


def read_sheets(
    files: Sequence[Path], dialect: Dialect, text_columns: TextColumns, known_names: Sequence[str]
) -> Sheet:
    """The rows of all the files, in the first one's columns. `text_columns` is asked of that one alone."""
    verbatim: set[str] = set()

    def keep_as_text(names: Sequence[str], named: bool) -> list[str]:
        if not sheets:
            verbatim.update(name.casefold() for name in text_columns(names, named))
        return [name for name in names if name.casefold() in verbatim]

    def read(file: Path) -> Sheet:
        with naming(file):
            sheet = read_sheet(file, dialect, keep_as_text, known_names)
            return _aligned(sheet, sheets[0], files[0]) if sheets else sheet

    sheets: list[Sheet] = []
    for file in files:
        sheets.append(read(file))
    if len(sheets) == 1:
        return sheets[0]

    # A column with words in one file must keep its spelling in the others too: 007 is not 7 there.
    is_text = np.array([[dtype.kind == "O" for dtype in sheet.cells.dtypes] for sheet in sheets])
    mixed = is_text.any(axis=0) & ~is_text.all(axis=0)
    verbatim.update(name.casefold() for name in sheets[0].cells.columns[mixed])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", BncWarning)  # given at the first reading
        for index in np.flatnonzero(~is_text[:, mixed].all(axis=1)).tolist():
            sheets[index] = read(files[index])
    return _joined(sheets, files)


def _aligned(sheet: Sheet, first: Sheet, first_file: Path) -> Sheet:
    """The sheet with the names of `first`, in their order."""
    if sheet.audio != first.audio:
        this, that = (each.audio or "a table" for each in (sheet, first))
        raise InputError(f"it is {this}, and {first_file} is {that}. Convert the files to one format")
    names, wanted = list(sheet.cells.columns), list(first.cells.columns)
    if names == wanted:
        return sheet
    sources = list(map(NameFinder(names), wanted))
    absent = [name for name, source in zip(wanted, sources, strict=True) if source is None]
    extra = sorted(set(names) - set(sources), key=names.index)
    if absent or extra:
        faults = [f"{verb} {listed(some)}" for verb, some in (("lacks", absent), ("adds", extra)) if some]
        raise InputError(
            f"its columns differ from those of {first_file}: it {' and '.join(faults)}. "
            "All files need the same columns"
        )
    return replace(sheet, cells=sheet.cells[sources].set_axis(wanted, axis="columns"))


def _joined(sheets: Sequence[Sheet], files: Sequence[Path]) -> Sheet:
    cells = pd.concat([sheet.cells for sheet in sheets])
    for name, dtype in sheets[0].cells.dtypes.items():
        if isinstance(dtype, pd.CategoricalDtype):  # pandas forgets that where the files' categories differ
            cells[name] = cells[name].astype("category")
    numbers = np.repeat(np.arange(len(files), dtype=np.int32), [len(sheet.cells) for sheet in sheets])
    return replace(
        sheets[0],
        cells=cells,
        # A file of whole numbers shows no decimal mark, so any file that does speaks for all.
        notation=next((sheet.notation for sheet in sheets if sheet.notation != Notation()), Notation()),
        files=pd.Categorical.from_codes(numbers, [str(file) for file in files]),
    )
