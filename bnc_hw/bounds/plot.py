"""Error against bits, after Figure 3.1 of Cancino Chacón (2013)."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from bnc_hw.bounds.distributions import FAN_LEVELS
from bnc_hw.pictures import save_picture

_RED, _BLUE, _GREEN = "#c0392b", "#1f4fa3", "#1a9850"


class Table(Protocol):
    """What is drawn of a `BoundsTable`."""

    @property
    def float_error(self) -> float: ...

    @property
    def samples(self) -> int: ...

    @property
    def rows(self) -> Sequence[Mapping[str, Any]]: ...


def save_panels(tables: Mapping[str, Table], path: Path) -> None:
    """One panel for each title, two abreast, over one legend."""
    columns = min(len(tables), 2)
    rows = math.ceil(len(tables) / columns)
    figure = Figure(figsize=(2.5 + 5 * columns, 0.9 + 3.9 * rows))
    figure.set_layout_engine("constrained", h_pad=0.1, w_pad=0.1)
    for place, (title, table) in enumerate(tables.items(), start=1):
        axes = figure.add_subplot(rows, columns, place)
        axes.set_title(title, loc="left", parse_math=False)
        _draw_errors(axes, table)
        _label_widths(axes, table)
        _scale_errors(axes, table)
    handles = figure.axes[0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside lower center", ncols=3 if columns == 1 else 5, frameon=False)
    save_picture(figure, path)


def _percent(table: Table, key: str) -> NDArray[np.float64]:
    return 100 * np.array([row[key] for row in table.rows])


def _draw_errors(axes: Axes, table: Table) -> None:
    places = np.arange(len(table.rows))
    axes.plot(places, _percent(table, "measured"), "o-", color=_BLUE, ms=3.5, zorder=5, label="quantized")
    axes.axhline(100 * table.float_error, color=_GREEN, ls="--", zorder=6, label="floating point")
    axes.plot(places, _percent(table, "worst"), "v-", color=_RED, ms=4, zorder=4, label="worst case")
    axes.plot(places, _percent(table, "best"), "^:", color=_RED, ms=4, zorder=4, label="best case")
    fan = _percent(table, "fan").T
    for level, errors in zip(FAN_LEVELS[::-1], fan[::-1], strict=True):
        label = "probabilistic: 90% (dark) to 0%" if level == FAN_LEVELS[-1] else None
        axes.plot(places, errors, color=str(0.8 - 0.6 * level), lw=0.8, label=label)


def _label_widths(axes: Axes, table: Table) -> None:
    labels = [f"{row['int_bits']}\n{row['frac_bits']}" for row in table.rows]
    axes.set_xticks(range(len(labels)), labels, fontsize=8)
    axes.set_xlim(-0.5, len(labels) - 0.5)
    axes.set_xlabel("bits of an entry")
    axes.annotate(
        "integer\nfraction",
        (0, 0),
        (-2, -7),
        "axes fraction",
        "offset points",
        ha="right",
        va="top",
        fontsize=8,
    )


def _scale_errors(axes: Axes, table: Table) -> None:
    axes.set_ylabel(f"error on {table.samples:,} rows (%)")
    axes.set_ylim(-2, 102)
    axes.grid(color="0.92")
    axes.spines[["top", "right"]].set_visible(False)
