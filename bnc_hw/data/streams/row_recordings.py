"""Tables with a whole recording in each row, as NanoEdge AI Studio and the UCR archive keep them."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnc_hw.data.cells import Cells
from bnc_hw.data.files.sheets import Sheet
from bnc_hw.data.names import NameFinder, is_id_name, without
from bnc_hw.errors import InputError
from bnc_hw.model import limits
from bnc_hw.model.recordings import Framing

Channels = dict[str, list[str]]  # each channel's columns, in the order of its steps

_NUMBERED = re.compile(r"(.*?)[ _.-]?[\[(]?(\d+)[\])]?(\D*)")  # ax_0, ax[0] or t0_ax
_FEW_CLASSES = 20
_SPARE_COLUMNS = 8  # such as time stamps and counters, which are left out later


def row_channels(sheet: Sheet, names: Sequence[str], framing: Framing, count: int | None) -> Channels:
    """The channels among the columns `names`, or none if each row is a step. `count` is --channels."""
    channels = _by_name(names)
    if count is not None:
        return _counted(channels, count)
    lengths = set(map(len, channels.values()))
    width = sum(map(len, channels.values()))
    if len(lengths) != 1 or (
        width <= limits.CHANNELS.most and not _too_long_for_clips(sheet, names, framing)
    ):
        return {}
    if framing.clips and lengths == {framing.window}:
        return _counted(channels, len(channels))
    is_multiple = width % framing.window == 0
    likely = width // framing.window if is_multiple and len(channels) == 1 else len(channels)
    remedy = f"If each row is a recording, say how many channels take turns in it, as in --channels {likely}"
    if width > limits.CHANNELS.most + _SPARE_COLUMNS:
        limits.CHANNELS.check(width, "the stream", f"Leave some out with --drop. {remedy}")
    if is_multiple and _too_long_for_clips(sheet, names, framing):
        raise InputError(
            f"{len(sheet.cells):,} rows are too many for clips of {framing.window:,} steps. {remedy}"
        )
    return {}


def model_channels(names: Sequence[str], wanted: Sequence[str], window: int) -> Channels:
    """The same for a model with the channels `wanted`. Their names show that it learned from such rows."""
    channels = _by_name(names)
    width = sum(map(len, channels.values()))
    is_wide = width > limits.CHANNELS.most or width >= max(window, 2) * len(wanted)
    if NameFinder(names)(wanted[0]) or not is_wide:
        return {}
    wanted = without(wanted, names)  # a column of its own holds for all the steps of its row
    if set(wanted) <= set(channels):
        return _counted({name: channels[name] for name in wanted}, len(wanted))
    is_numbered = list(wanted) == [f"ch{index}" for index in range(len(wanted))]
    return _counted(channels, len(wanted)) if is_numbered and len(channels) == 1 else {}


def _by_name(names: Sequence[str]) -> Channels:
    """ax_0, ay_0, ax_1 and ay_1 are two steps of ax and ay. A name without a number is no step."""
    found: dict[str, list[re.Match[str]]] = {}
    for name in names:
        if (match := _NUMBERED.fullmatch(name)) and not is_id_name(name):
            found.setdefault(match[1] + match[3], []).append(match)
    # Nor is a lone name with a number inside, such as temp1_c.
    return {name: _in_order(steps) for name, steps in found.items() if len(steps) > 1 or not steps[0][3]}


def _in_order(steps: Sequence[re.Match[str]]) -> list[str]:
    """Undo a sorting as text, which puts ax_10 before ax_2. Uneven numbers may be fractions, as in t0.25."""
    names, numbers = [step[0] for step in steps], [int(step[2]) for step in steps]
    is_shuffled = names == sorted(names) and len(set(np.diff(sorted(numbers)))) == 1
    return [name for _, name in sorted(zip(numbers, names, strict=True))] if is_shuffled else names


def check_label_end(first: pd.Series, last: pd.Series) -> None:
    """Without a header, the label is taken to end each row. The UCR archive has it first."""
    count = first.nunique()
    has_fractions = first.dtype.kind == "f" and (first % 1).any()
    is_like_label = 1 < count <= max(last.nunique(), min(_FEW_CLASSES, len(first) // 2))
    if is_like_label and not has_fractions and Cells(last).mostly_numeric():
        raise InputError(
            "each row is a recording, and its label could be the first cell, as in the UCR archive, or the "
            f"last. Pass --label {first.name} or --label {last.name}"
        )


def before_padding(filled: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """For each recording and step: whether it, or a later one, is `filled`. Short recordings are padded."""
    return np.logical_or.accumulate(filled[:, ::-1], axis=1)[:, ::-1]


def _counted(channels: Channels, count: int) -> Channels:
    columns = [name for names in channels.values() for name in names]
    if len(columns) <= count:
        return {}
    if len(channels) == count > 1 and len(set(map(len, channels.values()))) == 1:
        return channels
    if len(channels) > 1 or len(columns) % count:
        raise InputError(
            f"each row has {len(columns):,} numbered columns, which are not equally many steps of {count} "
            "channels. Check --channels, name the label's column with --label, and --drop any others"
        )
    return {f"ch{index}": columns[index::count] for index in range(count)}


def _too_long_for_clips(sheet: Sheet, names: Sequence[str], framing: Framing) -> bool:
    """Whether, with a step in each row, nothing would end a clip before most of its steps went unused."""
    files = 1 if sheet.files is None else len(sheet.files.categories)
    clips = files + np.count_nonzero(np.diff(sheet.cells.index) > 1)
    is_marked = framing.marks or sheet.recordings is not None or not all(map(_NUMBERED.fullmatch, names))
    return bool(framing.clips and not is_marked and len(sheet.cells) > 2 * framing.window * clips)


def unfolded(sheet: Sheet, channels: Channels) -> Sheet:
    """A row for each step. The other columns, such as the label, hold for all the steps of their row."""
    blocks = {name: sheet.cells[columns] for name, columns in channels.items()}
    filled = np.any([block.notna().to_numpy() for block in blocks.values()], axis=0)
    within = before_padding(filled)
    rows = np.nonzero(within)[0]
    cells = pd.DataFrame({name: block.to_numpy()[within] for name, block in blocks.items()})
    others = sheet.cells[without(sheet.cells, (name for names in channels.values() for name in names))]
    cells = pd.concat([cells, others.iloc[rows].reset_index(drop=True)], axis="columns")
    files = None if sheet.files is None else sheet.files[rows]
    return replace(
        sheet, cells=cells.set_axis(sheet.cells.index[rows]), named=True, files=files, recordings=rows
    )
