"""The .ts files of aeon and sktime: a recording in each row, with a colon after each channel."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnc_hw.data.files.sheets import Sheet, open_text, typed_sheet
from bnc_hw.errors import InputError


def read_series(path: Path, encoding: str | None) -> Sheet:
    """A row for each step, with the columns ch0, ch1, ... and any label."""
    settings, recordings, labels, rows = {}, [], [], []
    with open_text(path, encoding) as text:
        for number, line in enumerate(map(str.strip, text), start=1):
            if line.startswith("@"):
                name, *values = line.lower().split()
                settings[name] = values[:1] == ["true"]
            elif line and line[0] not in "#%":
                if "@data" not in settings or settings.get("@timestamps"):
                    raise InputError("a .ts file needs a line @data, and values without time stamps")
                channels = line.split(":")
                if settings.get("@classlabel") or settings.get("@targetlabel"):
                    labels.append(channels.pop().strip())
                recordings.append(_steps(channels, number))
                rows.append(number)
    if len({steps.shape[1] for steps in recordings}) != 1:
        raise InputError("it needs one or more recordings, all with the same number of channels")
    lengths = list(map(len, recordings))
    steps = pd.DataFrame(np.concatenate(recordings)).add_prefix("ch")
    if labels:
        steps["label"] = np.repeat(np.array(labels, dtype=object), lengths)
    numbers = np.repeat(rows, lengths)
    return replace(typed_sheet(steps, list(steps), numbers.tolist()), recordings=numbers)


def _steps(channels: list[str], number: int) -> NDArray[np.float64]:
    try:
        steps = np.array([each.replace("?", "nan").split(",") for each in channels], dtype=np.float64).T
    except ValueError as error:
        raise InputError(f"row {number} needs numbers, and equally many in each channel: {error}") from error
    filled = np.flatnonzero(~np.isnan(steps).all(axis=1))
    return steps[: filled.max(initial=0) + 1]  # short recordings may be padded
