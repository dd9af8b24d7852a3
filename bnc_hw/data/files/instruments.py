"""Files that state the time between their steps: LabVIEW's .lvm, oscilloscopes' and Edge Impulse's."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import cbor2
import numpy as np
import pandas as pd

from bnc_hw.data.files.delimited import TextColumns, read_delimited
from bnc_hw.data.files.headers import HEAD_ROWS, time_unit
from bnc_hw.data.files.sheets import Dialect, Sheet, open_text, typed_sheet, with_times
from bnc_hw.errors import InputError

LABVIEW_SIGNATURE = b"LabVIEW Measurement"
# Tektronix and Siglent list their settings in three columns, beside the times and the values.
SCOPE_SIGNATURE = re.compile(rb'"?Record Length"?,[^,\r\n]*,[^,\r\n]*,([^,\r\n]+),[^,\r\n]')
_SCOPE_SETTINGS = re.compile(r"(?<![^\r\n])([^,\r\n]*,){3}")
# Edge Impulse keeps what a device sent as CBOR, in the structure of its JSON.
_EXPORT_PARSERS: dict[str, Callable[[bytes], Any]] = {".json": json.loads, ".cbor": cbor2.loads}


def read_labview(path: Path, dialect: Dialect, text_columns: TextColumns) -> Sheet:
    # The operator's name and the notes are in the computer's own code page, and are not needed.
    with open_text(path, dialect.encoding, errors="replace") as text:
        lines = [line.rstrip("\r\n") for line in islice(text, HEAD_ROWS)]
    delimiter = lines[0][len(LABVIEW_SIGNATURE) :][:1] or "\t"
    rows = [line.split(delimiter) for line in lines]
    header = next((number for number, row in enumerate(rows, start=1) if row[0] == "X_Value"), None)
    if header is None:
        raise InputError("it lacks LabVIEW's row of names, which starts with X_Value. Save it with headers")
    settings = {row[0]: row[1] for row in rows[:header] if len(row) > 1}
    dialect = replace(
        dialect,
        delimiter=delimiter,
        decimal=settings.get("Decimal_Separator") or dialect.decimal,
        header_row=header,
        encoding=dialect.encoding or ("cp1252" if "\N{REPLACEMENT CHARACTER}" in "".join(lines) else None),
        of_stream=True,
    )
    # By default, each segment has a header of its own. One with other names stays, and is refused.
    names = re.escape(lines[header - 1]) if lines[header - 1].isascii() else "X_Value"
    segments = re.compile(rf"(?<![^\r\n])({names}|(?!X_Value)[A-Z*])[^\r\n]*")
    sheet = read_delimited(path, dialect, text_columns, (), segments)
    times = sheet.cells["X_Value"]
    channels = [name for name in sheet.cells if name != "Comment" and not name.startswith("X_Value")]
    sheet = replace(sheet, cells=sheet.cells[channels])
    interval = sheet.notation.number(settings.get("Delta_X", ""))
    # LabVIEW writes 1 for values that have no time, and counts them.
    if times.notna().all() and not (interval == 1 and times.isin(range(len(times))).all()):
        return with_times(sheet, times.to_numpy())
    return with_times(sheet, interval * np.arange(len(times))) if interval and 0 < interval < 1 else sheet


def read_scope(path: Path, dialect: Dialect, text_columns: TextColumns, has_names: bool) -> Sheet:
    dialect = replace(dialect, delimiter=",", header_row=None if has_names else 0, of_stream=True)
    sheet = read_delimited(path, dialect, text_columns, (), _SCOPE_SETTINGS)
    if has_names:
        return sheet
    names = ["time_s", *(f"ch{index}" for index in range(sheet.cells.shape[1] - 1))]
    return replace(sheet, cells=sheet.cells.set_axis(names, axis="columns"), named=True)


def with_stated_times(sheet: Sheet) -> Sheet:
    """An oscilloscope's first column is the time. The row of units has its unit, or Rigol's Increment."""
    names, units = list(sheet.cells), sheet.last_heading
    if not (sheet.named and names and units) or units[0] == names[0]:
        return sheet
    first = sheet.cells[names[0]]
    increment = dict(zip(names, units, strict=False)).get("Increment")
    unit = sheet.notation.number(increment) if increment else time_unit(units[0])
    if not (unit and first.dtype.kind in "iuf" and first.is_monotonic_increasing):
        return sheet
    spent = [names[0], *(("Start", "Increment") if increment else ())]
    return with_times(
        replace(sheet, cells=sheet.cells.drop(columns=spent, errors="ignore")), first.to_numpy() * unit
    )


def is_edge_impulse(path: Path) -> bool:
    if path.suffix.lower() not in _EXPORT_PARSERS or not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(4096)
    return b"payload" in start and b"interval_ms" in start


def read_edge_impulse(path: Path) -> Sheet:
    payload = _EXPORT_PARSERS[path.suffix.lower()](path.read_bytes())["payload"]
    names = [sensor["name"] for sensor in payload["sensors"]]
    steps = pd.DataFrame(payload["values"])
    if len(steps) and steps.shape[1] != len(names):
        raise InputError(f"it names {len(names)} sensors, and its steps have {steps.shape[1]} values")
    return with_times(typed_sheet(steps, names), np.arange(len(steps)) * payload["interval_ms"] / 1000)


def exported_labels(files: Sequence[Path]) -> list[str] | None:
    """The label that the info.labels of an Edge Impulse export gives each file, if it lists them all."""
    listed: dict[Path, dict[str, Any]] = {}
    for index in {folder / "info.labels" for file in files for folder in file.absolute().parents[:2]}:
        try:
            entries = json.loads(index.read_bytes())["files"] if index.is_file() else []
            listed |= {index.parent / each["path"]: dict(each["label"]) for each in entries}
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{index} is no list of Edge Impulse's labels: export it again") from error
    labels = [listed.get(file.absolute(), {}) for file in files]
    for file, label in zip(files, labels, strict=True):
        if label.get("type") == "multi-label":
            raise InputError(
                f"info.labels gives {file} several labels. Write them as ranges in {file.stem}.labels.csv, "
                "and leave out --label-from-file"
            )
    return [str(label["label"]) for label in labels] if all("label" in each for each in labels) else None
