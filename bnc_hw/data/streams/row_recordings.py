"""Tables with a whole recording in each row, as NanoEdge AI Studio and the UCR archive keep them."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from bnc_hw.data.files.sheets import Sheet
from bnc_hw.data.names import NameFinder, is_id_name, without
from bnc_hw.errors import InputError
from bnc_hw.model import limits
from bnc_hw.model.recordings import Framing

Channels = dict[str, list[str]]  # each channel's columns, in the order of its steps

_NUMBERED = re.compile(r"(.*?)[ _.-]?[\[(]?(\d+)[\])]?(\D*)")  # ax_0, ax[0] or t0_ax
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
    if set(wanted) <= set(channels):
        return _counted({name: channels[name] for name in wanted}, len(wanted))
    is_numbered = list(wanted) == [f"ch{index}" for index in range(len(wanted))]
    return _counted(channels, len(wanted)) if is_numbered and len(channels) == 1 else {}


def _by_name(names: Sequence[str]) -> Channels:
    """ax_0, ay_0, ax_1 and ay_1 are two steps of ax and ay. A name without a number is no step."""
    channels: Channels = {}
    for name in names:
        if (match := _NUMBERED.fullmatch(name)) and not is_id_name(name):
            channels.setdefault(match[1] + match[3], []).append(name)
    for columns in channels.values():
        if columns == sorted(columns):  # as text, which puts ax_10 before ax_2
            columns.sort(key=lambda name: int(re.findall(r"\d+", name)[-1]))
    return channels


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
    within = np.logical_or.accumulate(filled[:, ::-1], axis=1)[:, ::-1]  # short recordings are padded
    rows = np.nonzero(within)[0]
    cells = pd.DataFrame({name: block.to_numpy()[within] for name, block in blocks.items()})
    others = sheet.cells[without(sheet.cells, (name for names in channels.values() for name in names))]
    cells = pd.concat([cells, others.iloc[rows].reset_index(drop=True)], axis="columns")
    files = None if sheet.files is None else sheet.files[rows]
    return replace(
        sheet, cells=cells.set_axis(sheet.cells.index[rows]), named=True, files=files, recordings=rows
    )
