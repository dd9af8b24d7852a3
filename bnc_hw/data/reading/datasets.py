"""Data files as rows and labels: files to train on, or files of rows for an existing model."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnc_hw.data import normal_rows, suspects
from bnc_hw.data.cells import Cells
from bnc_hw.data.dataset import Dataset
from bnc_hw.data.files.folders import DataFiles, Paths, as_paths, describe, list_files, naming
from bnc_hw.data.files.paths import PART_NAME, path_parts
from bnc_hw.data.files.sheets import Dialect, Sheet
from bnc_hw.data.layout_files import read_layout
from bnc_hw.data.names import ColumnNames, NameFinder, group_names, listed, select, without
from bnc_hw.data.reading import file_labels, interpret
from bnc_hw.data.reading.framings import reader_for
from bnc_hw.data.reading.matching import match_columns, required_label
from bnc_hw.data.screening.checks import (
    check_default_label,
    check_training_rows,
    confirm_scales,
    kept_names,
    screen_table,
)
from bnc_hw.errors import InputError
from bnc_hw.model import CategoryColumn, Layout


def read_dataset(
    path: Paths,
    *,
    label: str | None = None,
    label_from_file: bool = False,
    group: str | None = None,
    drop: ColumnNames = (),
    keep: ColumnNames = (),
    aside: ColumnNames = (),
    categorical: ColumnNames | None = None,
    layout: Layout | str | Path | None = None,
    normal: Sequence[Any] | None = None,
    screen: Callable[..., tuple[pd.DataFrame, NDArray[Any]]] = screen_table,
    files: Callable[..., DataFiles] = DataFiles,
    **dialect: Any,
) -> Dataset:
    """A file, a folder or a list of them to train on.

    The label is the last column that is not dropped, unless `label` names another. With `label_from_file`
    it is the name of each file or of its folder, and `label` can say which part of the path. The column
    `group` is no input, and goes to `Dataset.groups`. Without a column of that name, "file" means the files,
    and the words that `label` takes mean a part of their paths.

    IDs, counters, time stamps, recordings' numbers and copies of the label are left out with a warning,
    unless they are in `keep`. With the label in `keep`, its classes are taken as they are. The columns in
    `categorical` keep codes such as 02e0 as they are spelled. With a pinned `layout`, the files are read as
    `read_rows` reads them. The other options are `delimiter`, `decimal`, `header_row`, `encoding` and
    `sheet`.

    With `normal`, which holds the labels of normal rows or is empty, a file may have no label column. Then
    all its rows are normal.

    The columns in `aside` go to `Dataset.aside`. A stream's steps have their own `screen` and `files`.
    """
    paths = as_paths(path)
    request = _Request(
        paths, list_files(paths), label, label_from_file, group, drop, aside, Dialect(**dialect)
    )
    if layout is not None:
        return _read_pinned(request.for_alarms(pinned := read_layout(layout), normal), pinned, keep)
    may_lack_labels = normal is not None and label is None and not label_from_file

    def text_columns(names: Sequence[str], _named: bool) -> list[str]:
        label_column = None if may_lack_labels else request.training_columns(names)[1]
        return [
            label_column or "",
            *request.group_column(names),
            *select(names, categorical, "--categorical"),
        ]

    request, opened = request.opened(files)
    source, labels = file_labels.training_labels(request.files, label) if label_from_file else (None, None)
    sheet = opened.read(text_columns)
    names = list(sheet.cells.columns)
    with request.naming():
        request.require_groups(sheet)
        only_sound = sheet.audio and len(names) == sheet.audio.channels
        if only_sound and label is None and not (label_from_file or may_lack_labels):
            raise InputError(
                "WAV files hold no labels. Take them from the names with --label-from-file, "
                "or put labelled ranges beside each file, as take1.txt beside take1.wav"
            )
        inputs = without(names, request.left_out(names))
        has_labels = not (may_lack_labels and inputs) or (
            not only_sound
            and normal_rows.label_column(sheet, inputs, normal or (), keep, are_steps=files is not DataFiles)
        )
        inputs, label_column = request.training_columns(names) if has_labels else (inputs, None)
        check_training_rows(sheet)
        if not has_labels:
            y = interpret.narrowest(normal_rows.normal_labels(normal or (), len(sheet.cells)))
        elif label_column is None:
            y = _for_each_row(labels, sheet)
        else:
            if label is None:  # first, as the wrong column may well fail to be read as labels
                check_default_label(sheet, label_column, inputs)
            y = interpret.training_labels(sheet, label_column)
        as_categories = set(select(names, categorical, "--categorical"))
        X = interpret.as_table(
            {
                name: interpret.training_column(sheet, name, categorical=name in as_categories)
                for name in inputs
            }
        )
        target = source or label_column or ""
        X, y = screen(X, y, target, kept_names(names, target, keep), as_categories)
        # The learner may yet be told of categories, and a stream's channels are judged once they are chosen.
        if categorical is not None and not opened.dialect.of_stream:
            interpret.refuse_stray_words(sheet, X, without(X.columns, [*as_categories, *group_names(X)]))
    return request.dataset(sheet, X, y, source or label_column)


def read_rows(
    path: Paths,
    layout: Layout,
    *,
    label: str | None = None,
    label_from_file: bool = False,
    group: str | None = None,
    drop: ColumnNames = (),
    keep: ColumnNames = (),
    aside: ColumnNames = (),
    categorical: ColumnNames = (),
    needs_labels: bool = False,
    normal: Sequence[Any] | None = None,
    **dialect: Any,
) -> Dataset:
    """Rows for an existing model, with or without labels. It takes the options of `read_dataset`.

    `X` has the model's columns, in the model's order and spelling, and so do the categories and labels.
    The model settles the columns, so `categorical` changes nothing, `drop` only helps to find them, and
    `keep` confirms that their values are in the model's unit. `normal` is given for a monitor: other labels
    are then faults, and rows without any are normal.

    For a stream model, `X` is the recordings, and there is a label for each window. With `needs_labels`,
    steps outside labelled ranges are left out.
    """
    paths, of_monitor = as_paths(path), normal is not None and normal_rows.has_monitor_classes(layout)
    rows = reader_for(layout).from_own_files(
        paths, layout, {"label": label, "label_from_file": label_from_file}
    )
    if rows is None:
        request = _Request(
            paths, list_files(paths), label, label_from_file, group, drop, aside, Dialect(**dialect)
        )
        rows, _, _ = _read_for(request.for_model(layout).for_alarms(layout, normal), layout, needs_labels)
        if rows.y is None and needs_labels and of_monitor:
            spare = list(() if rows.spare is None else rows.spare)
            remedy = f". If {listed(spare)} holds some, pass --label" if spare else ""
            suspects.warn(
                f"{describe(paths)} has no labels, so all of it counts as {layout.classes[0]!r}{remedy}"
            )
            rows = _as_normal(rows, layout)
        suspects.check_for_empty_columns(rows.X)
    confirm_scales(rows.X, keep)
    rows = reader_for(layout).from_file(rows, layout)
    if rows.y is None or pd.isna(rows.y).all():
        return replace(rows, y=None, label=None)
    if of_monitor:
        rows = replace(rows, y=normal_rows.with_healthy_as_normal(rows.y, layout))
    assert rows.y is not None
    unknown = layout.class_indices(rows.y) < 0
    if unknown.all() and label is None and layout.label is None and not of_monitor:  # it was only a guess
        return replace(rows, y=None, label=None)
    if group is not None and rows.groups is None:
        suspects.warn(
            f"{describe(paths)} has no column {group!r} for the groups, which the accuracy's "
            "interval needs. Add it, or name another with --group"
        )
    if unknown.any() and not of_monitor:
        suspects.warn(
            f"{describe(paths)}: {unknown.sum():,} of {len(unknown):,} rows have a label that the "
            f"model lacks, and count as wrong: {listed(pd.unique(rows.y[unknown]))}"
        )
    return replace(rows, y=interpret.narrowest(rows.y))


@dataclass(frozen=True)
class _Request:
    """The files to read, and what the user says of them."""

    given: list[Path]
    files: list[Path]
    label: str | None
    label_from_file: bool
    group: str | None
    drop: ColumnNames
    aside: ColumnNames
    dialect: Dialect
    aside_if_present: tuple[str, ...] = ()
    of_monitor: bool = False

    def for_alarms(self, layout: Layout, normal: Sequence[Any] | None) -> Self:
        return replace(self, of_monitor=normal is not None and normal_rows.has_monitor_classes(layout))

    def for_model(self, layout: Layout) -> Self:
        """A stream model names the columns of its recordings and time stamps, which a file may lack."""
        names = *layout.framing.marks, layout.framing.time
        return replace(self, aside_if_present=tuple(filter(None, names)))

    def opened(self, kind: Callable[..., DataFiles], **more: Any) -> tuple[Self, DataFiles]:
        """The reader of the files, and this request with the paths as that names them."""
        aside = [self.aside] if isinstance(self.aside, str) else self.aside
        opened = kind(
            files=self.files,
            dialect=self.dialect,
            label=self.label,
            label_from_file=self.label_from_file,
            drop=self.drop,
            marks=[name for name in (self.group, *aside, *self.aside_if_present) if isinstance(name, str)],
            **more,
        )
        return replace(self, files=opened.paths), opened

    def naming(self) -> AbstractContextManager[None]:
        """Name the file in errors. Where there are several, each row's place names its own."""
        return naming(self.files[0]) if len(self.files) == 1 else nullcontext()

    def set_aside(self, names: Sequence[str]) -> list[str]:
        present = filter(None, map(NameFinder(names), self.aside_if_present))
        return [*select(names, self.aside, "--recording"), *present]

    def left_out(self, names: Sequence[str]) -> list[str]:
        return [*select(names, self.drop, "--drop"), *self.set_aside(names), *self.group_column(names)]

    def group_column(self, names: Sequence[str]) -> list[str]:
        found = None if self.group is None else NameFinder(names)(self.group)
        return [] if found is None else [found]

    def groups(self, sheet: Sheet) -> pd.Series | None:
        for name in self.group_column(list(sheet.cells)):
            return interpret.read_groups(sheet, name)
        if self.group == "file":
            return pd.Series(np.zeros(len(sheet.cells)) if sheet.files is None else sheet.files, name="file")
        if self.group and (groups := file_labels.path_groups(self.files, self.group)) is not None:
            return pd.Series(_for_each_row(groups, sheet), name=self.group, dtype="category")
        return None

    def require_groups(self, sheet: Sheet) -> None:
        if self.group is None or self.group == "file" or self.group_column(names := list(sheet.cells)):
            return
        if self.group not in (parts := path_parts(self.files)):
            raise InputError(
                f"--group names {self.group!r}, which is not among the columns {listed(names)}, "
                f"nor a part of the files' paths: {', '.join(parts)}"
            )

    def training_columns(self, names: Sequence[str]) -> tuple[list[str], str | None]:
        """The inputs, and the label's column unless the labels are the files' names."""
        kept = without(names, self.left_out(names))
        if self.label_from_file and kept:
            return kept, None
        if self.label and PART_NAME.fullmatch(self.label) and not self.label_from_file:
            required_label(names, self.label)  # first, as it names the missing flag
        if len(kept) < 2:
            raise InputError(
                f"training needs a label and at least one more column, and found only {listed(kept)}. "
                "If the cells are not split right, name the --delimiter"
            )
        label = kept[-1] if self.label is None else required_label(names, self.label)
        return without(kept, [label]), label

    def model_columns(
        self, layout: Layout, names: Sequence[str], named: bool
    ) -> tuple[list[str], str | None]:
        """The files' name for each of the model's columns, and for the label's column if they have one."""
        label = None if self.label_from_file else self.label
        sources, label = match_columns(layout, names, named, label, self.left_out(names))
        return sources, None if self.label_from_file else label

    def dataset(self, sheet: Sheet, X: pd.DataFrame, y: NDArray[Any] | None, label: str | None) -> Dataset:
        names = list(sheet.cells)
        aside = {name: interpret.training_column(sheet, name) for name in self.set_aside(names)}
        # A column that is named like a group tells the groups even where it is no input.
        for name in without(group_names(names), [*aside, *X, label, *self.group_column(names)]):
            aside[name] = Cells(sheet.cells[name], sheet.notation).labels()
        return Dataset(
            X,
            y,
            label,
            sheet.files,
            rate=sheet.audio.rate if sheet.audio else None,
            aside=interpret.as_table(aside) if aside else None,
            groups=self.groups(sheet),
            audio=sheet.audio,
            row_numbers=sheet.cells.index,
            recordings=sheet.recordings,
            dropped=frozenset(select(names, self.drop, "--drop")),
            file=str(self.files[0]) if len(self.files) == 1 else None,
        )


def _for_each_row(labels: Any, sheet: Sheet) -> NDArray[Any]:
    """Each row's label or group, from each file's."""
    numbers = np.zeros(len(sheet.cells), dtype=np.intp) if sheet.files is None else sheet.files.codes
    return interpret.narrowest(labels)[numbers]


def _read_for(request: _Request, layout: Layout, needs_labels: bool) -> tuple[Dataset, Sheet, list[str]]:
    """The rows as the model takes them, their sheet, and its names for the model's columns."""

    def text_columns(names: Sequence[str], named: bool) -> list[str]:
        sources, label = request.model_columns(layout, names, named)
        pairs = zip(sources, layout.columns, strict=True)
        categories = [name for name, column in pairs if isinstance(column, CategoryColumn)]
        return [*categories, label or "", *without(request.group_column(names), sources)]

    request, opened = request.opened(reader_for(layout).files, layout=layout, needs_labels=needs_labels)
    sheet = opened.read(text_columns)
    with request.naming():
        sources, label = request.model_columns(layout, list(sheet.cells.columns), sheet.named)
        if request.of_monitor and not (layout.label or request.label):
            spare = without(sheet.cells, [*sources, *request.left_out(list(sheet.cells))])
            label = normal_rows.spare_label(sheet, spare, layout)
        pairs = zip(sources, layout.columns, strict=True)
        X = interpret.as_table(
            {
                column.name: interpret.model_column(sheet, name, column, of_stream=opened.dialect.of_stream)
                for name, column in pairs
            }
        )
        y = None
        if request.label_from_file:
            label, labels = file_labels.model_labels(request.files, request.label, layout)
            y = _for_each_row(labels, sheet)
        elif label is not None:
            y = Cells(sheet.cells[label], sheet.notation).matched(layout.classes, missing=frozenset({""}))
        rows = request.dataset(sheet, X, y, label)
    return replace(rows, spare=sheet.cells.drop(columns=sources)), sheet, sources


def _read_pinned(request: _Request, layout: Layout, keep: ColumnNames) -> Dataset:
    """Rows to train on, in the columns of a pinned layout."""
    request = request.for_model(layout)
    rows, sheet, sources = _read_for(request, layout, needs_labels=True)
    names = list(sheet.cells.columns)
    with request.naming():
        request.require_groups(sheet)
        check_training_rows(sheet)
        left_out = {"--drop": select(names, request.drop, "--drop"), "--group": request.group_column(names)}
        for option, columns in left_out.items():
            if pinned := [name for name in columns if name in sources]:
                raise InputError(f"{option} names {listed(pinned)}, which the pinned layout takes as input")
        if rows.y is None and layout.label is None and request.of_monitor:
            rows = _as_normal(rows, layout)
        if rows.y is None:
            raise InputError("it lacks the label column of the pinned layout: name one with --label")
        if unused := without(names, [*sources, rows.label, *request.left_out(names), *group_names(names)]):
            suspects.warn(f"left out {listed(unused)}: not in the pinned layout")
        confirm_scales(rows.X, keep)
        reader_for(layout).check_pinned(rows, layout)
        return replace(rows, y=interpret.complete_labels(rows.y, sheet, rows.label or "label"))


def _as_normal(rows: Dataset, layout: Layout) -> Dataset:
    return replace(rows, y=normal_rows.normal_labels(layout.classes, len(rows.X)))
