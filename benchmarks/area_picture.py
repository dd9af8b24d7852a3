"""The picture of our front beside other tools' cores: one panel for each data set."""

from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from bnc_hw.explore.pareto import pareto_front

OURS, PUBLISHED = "bnc-hw", "published"
PANELS_A_ROW = 4
MIN_SPAN = 2  # points of accuracy, so that noise does not fill a panel
STYLES = {
    OURS: {"color": "#0072b2", "marker": "o", "linewidth": 2.4, "zorder": 3},
    "TreeLUT": {"color": "#d55e00", "marker": "s"},
    "HGQ2-lut": {"color": "#e69f00", "marker": "v"},
    "HGQ2-mlp": {"color": "#56b4e9", "marker": "P"},
    "da4ml": {"color": "#009e73", "marker": "^"},
    "alkaid+CategoricalNB": {"color": "#cc79a7", "marker": "D", "linestyle": ""},
    PUBLISHED: {"color": "#555555", "marker": "x", "linestyle": "", "label": "published (Vivado)"},
}


def plot_fronts(cores: pd.DataFrame, path: Path) -> None:
    """`cores` has the columns of area_peers.csv. A set that no other tool has is left out."""
    sets = cores.dataset[cores.peer != OURS].unique()
    rows = -(-len(sets) // PANELS_A_ROW)
    figure = Figure(figsize=(13, 3.2 * rows), layout="constrained")
    panels = [figure.add_subplot(rows, PANELS_A_ROW, place + 1) for place in range(len(sets))]
    for axes, name in zip(panels, sets, strict=True):
        _panel(axes, name, cores[cores.dataset == name])
    lines = {line.get_label(): line for axes in panels for line in axes.lines}
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=len(lines), frameon=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=100)


def _panel(axes: Axes, name: str, cores: pd.DataFrame) -> None:
    for peer, style in STYLES.items():
        points = list(cores[cores.peer == peer].itertuples())
        if peer == PUBLISHED:
            for point in points:
                place = point.luts, point.accuracy_percent
                name_only = point.settings.removesuffix(" with augmentation")
                axes.annotate(name_only, place, (0, -11), textcoords="offset points", ha="center", size=7)
        elif peer != OURS:  # ours are all shown, since test rows must choose nothing
            points = pareto_front(points, lambda point: point.luts, lambda point: point.accuracy_percent)
        if points:
            luts, accuracies = zip(*sorted((p.luts, p.accuracy_percent) for p in points), strict=True)
            axes.plot(luts, accuracies, **{"label": peer, **style})
    axes.set(title=name, xscale="log", xlabel="LUTs (xc7)", ylabel="test accuracy, %")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    middle = (cores.accuracy_percent.min() + cores.accuracy_percent.max()) / 2
    ends = [(cores.luts.min() / 1.5, middle - MIN_SPAN / 2), (cores.luts.max() * 1.5, middle + MIN_SPAN / 2)]
    axes.update_datalim(ends)
    axes.margins(0.08)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
