"""A stream's files as one sheet with a row for each step, however they hold their recordings."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pandas as pd

from bnc_hw.data.files.delimited import TextColumns
from bnc_hw.data.files.folders import DataFiles, naming
from bnc_hw.data.files.instruments import with_stated_times
from bnc_hw.data.files.ranges import ranges_file, read_ranges
from bnc_hw.data.files.sheets import Sheet
from bnc_hw.data.files.sources import format_suffix, read_sheet
from bnc_hw.data.names import NameFinder, matching, without
from bnc_hw.data.streams import joining, range_labels, row_recordings
from bnc_hw.data.streams.signals import signal_sheet
from bnc_hw.errors import InputError
from bnc_hw.model.recordings import ROWS, Framing


@dataclass(kw_only=True)
class StreamFiles(DataFiles):
    """`framing` is for training. A model's `layout` has its own."""

    framing: Framing = ROWS

    def __post_init__(self) -> None:
        self.framing = self.layout.framing if self.layout else self.framing
        self.dialect = replace(self.dialect, of_stream=True)
        self._rate = self.framing.rate  # or else that at which the first recording is joined

    @cached_property
    def _takes(self) -> joining.Takes:
        return joining.sensor_files(self.files, self.dialect.join, self.known_names)

    @property
    def paths(self) -> list[Path]:
        return list(self._takes) or self.files

    def read(self, text_columns: TextColumns) -> Sheet:
        def lenient(names: Sequence[str], named: bool) -> Sequence[str]:
            with suppress(
                InputError
            ):  # a file's columns may not yet be the stream's, which are checked later
                return text_columns(names, named)
            return [name for name in names if name == self._label]

        sheet = super().read(lenient)
        if self._ranges:
            return self._with_ranges_checked(sheet)
        with naming(self.paths[0]):
            channels = self._row_channels(sheet)
        return row_recordings.unfolded(sheet, channels) if channels else sheet

    def read_one(self, path: Path, text_columns: TextColumns) -> Sheet:
        if self._takes:
            shared = {name.casefold() for name in (self._label, *self.marks, *self.framing.marks)}
            read = partial(self._read_sensor, text_columns=text_columns)
            sheet, self._rate = joining.joined(self._takes[path], read, self._rate, shared)
            return sheet
        sheet = self._read_file(path, text_columns)
        if not self._ranges:
            return sheet
        file = self._ranges.get(path)
        with naming(path):
            if NameFinder(list(sheet.cells))(self._label):
                if file is None:
                    return sheet
                raise InputError(f"both its column {self._label!r} and {file} give labels: remove one")
            labels: Any = self._whole_file_label(path)
            if file is not None:
                ranges = read_ranges(file, self.dialect.encoding)
                labels = range_labels.step_labels(sheet, ranges, file, self._rate, self._background)
        column = pd.Series(labels, sheet.cells.index, dtype=object)
        return replace(sheet, cells=sheet.cells.assign(**{self._label: column}))

    def _read_file(self, path: Path, text_columns: TextColumns) -> Sheet:
        channels = self.dialect.channels or len(self.known_names) or None
        signals = partial(signal_sheet, framing=self.framing, channels=channels)
        with naming(path):
            return with_stated_times(read_sheet(path, self.dialect, text_columns, self.known_names, signals))

    def _read_sensor(self, path: Path, text_columns: TextColumns) -> Sheet | None:
        """None for a file without rows: a logging app leaves one for each sensor that gave nothing."""
        with path.open("rb") as file:
            if (
                len(start := file.read(1024)) < 1024
                and start.isascii()
                and len(start.strip().splitlines()) < 2
            ):
                return None
        return self._read_file(path, text_columns)

    @property
    def _label(self) -> str:
        """The name of the labels' column, where the files lack one or have it in each sensor's file."""
        named = None if self.label_from_file else self.label or (self.layout and self.layout.label)
        return named or "label"

    @property
    def _background(self) -> str | None:
        """With events, the label of the steps that no range labels."""
        if (named := self.framing.background) is None:
            return None
        is_own = self.layout is None or not named or range_labels.BACKGROUND in named
        return range_labels.BACKGROUND if is_own else str(named[0])

    def _whole_file_label(self, path: Path) -> str | None:
        """The background of a file that holds no event, as its folder's name or an empty label track says."""
        if (named := self.framing.background) is None or self.label_from_file:
            return None
        if path.parent.name in map(str, named):
            return path.parent.name
        track = path.with_suffix(".txt")
        is_empty = track.is_file() and not track.stat().st_size
        return self._background if is_empty or path.parent.name == range_labels.BACKGROUND else None

    @cached_property
    def _ranges(self) -> dict[Path, Path | None]:
        """Each recording's file of labelled ranges, unless the labels are to come from elsewhere."""
        found: dict[Path, Path | None] = {path: file for path in self.paths if (file := ranges_file(path))}
        lacking = [path for path in self.paths if path not in found and not self._whole_file_label(path)]
        if self.label is not None:
            return {}
        if not found:  # background alone trains nothing, but it measures a model's false events
            return dict.fromkeys(self.paths) if self.layout and not lacking else {}
        example = next(iter(found.values()))
        if self.label_from_file:
            if lacking:
                return {}
            raise InputError(
                f"{example} holds labelled ranges: leave out --label-from-file to take them. "
                "To label whole files instead, also name the part of the path, as in --label folder"
            )
        if lacking and self.needs_labels:
            remedy = f". If it holds no event, move it to a folder named {range_labels.BACKGROUND}" * bool(
                self._background
            )
            raise InputError(
                f"{lacking[0]} has no labelled ranges like {example}: add them, or leave it out{remedy}"
            )
        return {} if lacking else found

    def _with_ranges_checked(self, sheet: Sheet) -> Sheet:
        if self.needs_labels:
            return range_labels.labelled_steps(sheet, self._label)
        # Whoever only asks for answers gets one for every window.
        is_partial = sheet.cells[self._label].hasnans
        return replace(sheet, cells=sheet.cells.drop(columns=self._label)) if is_partial else sheet

    def _row_channels(self, sheet: Sheet) -> row_recordings.Channels:
        """The columns that are steps, if each row is a recording."""
        names = list(sheet.cells)
        names = without(names, [*matching(names, self.drop), *matching(names, self.marks)])
        label = NameFinder(names)(self._label)
        if self.layout is None:
            if label is None and not self.label_from_file:
                label = names[-1] if names else None
            steps = without(names, [None if self.label_from_file else label])
            channels = row_recordings.row_channels(sheet, steps, self.framing, self.dialect.channels)
            has_y = format_suffix(self.files[0]) in (".npz", ".mat")
            if channels and not (sheet.named or self.label or self.label_from_file or has_y):
                row_recordings.check_label_end(sheet.cells[names[0]], sheet.cells[label])
            return channels
        # Without a header, only the row's length shows whether it has a label where training had one.
        if not sheet.named and self.label is None:
            spare = len(names) % (self.framing.window * len(self.known_names))
            label = (label or (names[-1] if spare == 1 else None)) if spare else None
        return row_recordings.model_channels(without(names, [label]), self.known_names, self.framing.window)
