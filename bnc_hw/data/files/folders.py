"""Several files, or a folder of them, as one table."""

import logging
import os
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bnc_hw.data.cells import Notation
from bnc_hw.data.files.delimited import TextColumns
from bnc_hw.data.files.instruments import is_edge_impulse
from bnc_hw.data.files.ranges import ranges_file
from bnc_hw.data.files.sheets import Dialect, Sheet
from bnc_hw.data.files.sources import conversion, format_suffix, read_sheet
from bnc_hw.data.names import ColumnNames, NameFinder, listed, matching, without
from bnc_hw.errors import BncWarning, InputError, flag
from bnc_hw.model import Layout

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

# A folder's data is its commonest kind, so a metadata.csv beside WAV files, or notes.txt, is left out.
_KINDS = (
    (".wav",),
    (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".parquet", ".pq", ".arff", ".npy", ".npz", ".mat", ".lvm"),
    (".ts",),
    (".txt", ".log", ".dat", ".data"),
)
SPLIT_NAME = re.compile(r"(train(ing)?|test(ing)?|val(id(ation)?)?|dev|eval(uation)?)([-_ ]?set)?", re.I)
_HIDDEN = re.compile(
    r"\..*|~\$.*|__MACOSX|thumbs\.db|desktop\.ini|info\.labels|(readme|licen[cs]e)(\..*)?", re.IGNORECASE
)

_log = logging.getLogger(__name__)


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
    ranges = set(map(ranges_file, files))
    return [file for file in files if file not in ranges]


def folder_contents(folder: Path) -> tuple[list[Path], list[Path]]:
    """The data files in a folder and those below it, and the other files that are not hidden."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: cannot be read: {error.strerror}") from error

    found = []
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = [
            name for name in folders if not _HIDDEN.fullmatch(name) and not _holds_no_data(Path(parent, name))
        ]
        found += [Path(parent, name) for name in names if not _HIDDEN.fullmatch(name)]
    found.sort(key=lambda file: ([_natural_key(part) for part in file.parts], file.parts))
    ranges = {ranges_file(file) for file in found if any(format_suffix(file) in kind for kind in _KINDS)}
    found = [file for file in found if file not in ranges]
    kinds = [[file for file in found if format_suffix(file) in kind] for kind in _KINDS]
    files = max(*kinds, list(filter(is_edge_impulse, found)), key=len)
    taken = set(files)
    return files, [file for file in found if file not in taken]


def own_split(data: Any) -> tuple[Any, Path | None]:
    """Of a folder with all its data in folders named like train and test: the others, and the test's."""
    paths = as_paths(data) if data is not None and is_file(data) else []
    if len(paths) != 1 or not paths[0].is_dir():
        return data, None
    folder = paths[0]
    parts = sorted(each for each in folder.iterdir() if each.is_dir() and not _HIDDEN.fullmatch(each.name))
    parts = [each for each in parts if not _holds_no_data(each)]
    tests = [each for each in parts if each.name.casefold().startswith("test")]
    is_split = len(tests) == 1 < len(parts) and all(SPLIT_NAME.fullmatch(each.name) for each in parts)
    if not is_split:
        return data, None
    tables, others = folder_contents(tests[0])
    kinds = set(map(format_suffix, tables or others))
    if any(format_suffix(file) in kinds for file in folder.iterdir() if not _HIDDEN.fullmatch(file.name)):
        return data, None
    _log.info("%s is kept from training, to report on", tests[0])
    return [each for each in parts if each not in tests], tests[0]


def _holds_no_data(folder: Path) -> bool:
    """Whether a command wrote it, as `compile . -o out` does, or it is what phyphox says of the phone."""
    names = ["core.json", "sweep.json", *(["device.csv"] if folder.name == "meta" else [])]
    return any((folder / name).exists() for name in names)


def _data_files(folder: Path) -> list[Path]:
    files, others = folder_contents(folder)
    strays = [file.relative_to(folder).as_posix() for file in others]
    if not files:
        advice = next(filter(None, map(conversion, others)), "If those are data, name them one by one")
        hint = f", only {listed(strays, 3)}. {advice}" if strays else ""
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


@dataclass(kw_only=True)
class DataFiles:
    """A table's files, with what the user says of them, and the `layout` of any model that they are for."""

    files: list[Path]
    dialect: Dialect
    layout: Layout | None = None
    label: str | None = None
    label_from_file: bool = False
    needs_labels: bool = True
    drop: ColumnNames = ()
    marks: Sequence[str] = ()  # the columns of groups and recordings

    def __post_init__(self) -> None:
        for name in "join", "channels":
            if getattr(self.dialect, name) is not None:
                raise InputError(f"{flag(name)} is for a stream: give --window too")

    @property
    def paths(self) -> list[Path]:
        """What `read_one` takes. Their names may hold labels and groups."""
        return self.files

    @property
    def known_names(self) -> Sequence[str]:
        return self.layout.names if self.layout else ()

    def read_one(self, path: Path, text_columns: TextColumns) -> Sheet:
        with naming(path):
            if format_suffix(path) == ".ts":
                raise InputError(
                    "it holds recordings, and no table: give their steps with --window and --clips"
                )
            return read_sheet(path, self.dialect, text_columns, self.known_names)

    def read(self, text_columns: TextColumns) -> Sheet:
        """All the files' rows, in the first one's columns. `text_columns` is asked of that one alone."""
        files, verbatim = self.paths, set[str]()

        def keep_as_text(names: Sequence[str], named: bool) -> list[str]:
            if not sheets:
                verbatim.update(name.casefold() for name in text_columns(names, named))
            return [name for name in names if name.casefold() in verbatim]

        def read(file: Path) -> Sheet:
            sheet = self.read_one(file, keep_as_text)
            dropped.update(dict.fromkeys(matching(list(sheet.cells), self.drop)))
            with naming(file):
                return _aligned(sheet, sheets[0], files[0], dropped) if sheets else sheet

        sheets: list[Sheet] = []
        dropped: dict[str, None] = {}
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
        sheet = _joined(sheets, files)
        later = [name for name in dropped if NameFinder(list(sheet.cells))(name) is None]
        return replace(sheet, cells=sheet.cells.assign(**dict.fromkeys(later, np.nan))) if later else sheet


def _aligned(sheet: Sheet, first: Sheet, first_file: Path, dropped: Collection[str]) -> Sheet:
    """The sheet with the names of `first`, in their order. Any file may lack a `dropped` column."""
    if sheet.audio != first.audio:
        this, that = (each.audio or "a table" for each in (sheet, first))
        raise InputError(f"it is {this}, and {first_file} is {that}. Convert the files to one format")
    names, wanted = list(sheet.cells.columns), list(first.cells.columns)
    if names == wanted:
        return sheet
    find = NameFinder(names)
    sources = [find(name) or name for name in wanted]
    absent, extra = without(sources, [*names, *dropped]), without(names, [*sources, *dropped])
    if absent or extra or (len(names) != len(wanted) and not sheet.named):
        faults = [f"{verb} {listed(some)}" for verb, some in (("lacks", absent), ("adds", extra)) if some]
        raise InputError(
            f"its columns differ from those of {first_file}: it {' and '.join(faults) or 'has others'}. "
            "All files need the same columns, but for any named ones that --drop leaves out. "
            "If the files are a stream's sensors, pass --join filename, or another part of their paths"
        )
    return replace(sheet, cells=sheet.cells.reindex(columns=sources).set_axis(wanted, axis="columns"))


def _joined(sheets: Sequence[Sheet], files: Sequence[Path]) -> Sheet:
    cells = pd.concat([sheet.cells for sheet in sheets])
    for name, dtype in sheets[0].cells.dtypes.items():
        if isinstance(dtype, pd.CategoricalDtype):  # pandas forgets that where the files' categories differ
            cells[name] = cells[name].astype("category")
    numbers = np.repeat(np.arange(len(files), dtype=np.int32), [len(sheet.cells) for sheet in sheets])
    recordings = None
    if any(sheet.recordings is not None for sheet in sheets):
        recordings = np.concatenate(
            [
                np.zeros(len(each.cells), int) if each.recordings is None else each.recordings
                for each in sheets
            ]
        )
    return replace(
        sheets[0],
        recordings=recordings,
        cells=cells,
        # A file of whole numbers shows no decimal mark, so any file that does speaks for all.
        notation=next((sheet.notation for sheet in sheets if sheet.notation != Notation()), Notation()),
        files=pd.Categorical.from_codes(numbers, [str(file) for file in files]),
    )
