"""Error against bits, trained for them or quantized afterwards, and error against size under the penalty."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.tables import DOCS, Figures, Results, Table
from benchmarks.training_data import SETS, error_percent, fit, training_rows
from bnc_hw import Network

BITS = (1, 2, 3, 4)
FREE_BITS = (1, 2)
STRUCTURE_NAMES = {"naive": "naive Bayes", "chow-liu": "Chow-Liu"}
PENALTIES = ("0", "0.03", "0.1", "0.15", "0.2", "0.4", "0.7", "10")


def errors_by_bits(folder: Path, name: str, seed: int) -> Figures:
    rows = training_rows(folder, name)

    def trained(**options: object) -> float:
        return error_percent(fit(rows, random_state=seed, **options), folder, name)

    network = fit(rows, random_state=seed)
    assert isinstance(network, Network)

    def afterwards(bits: int) -> float:
        """With the split that does best on the training rows."""
        splits = [network.quantize(int_bits=int_bits, frac_bits=bits - int_bits) for int_bits in range(-1, 7)]
        return error_percent(max(splits, key=lambda model: model.accuracy(rows.X, rows.y)), folder, name)

    curves = {
        "quantized afterwards": [afterwards(bits) for bits in BITS],
        "trained for the width": [trained(bits=bits) for bits in BITS],
        "free entries": [trained(bits=bits, free_entries=True) for bits in FREE_BITS],
        "floating point": [error_percent(network, folder, name)] * len(BITS),
    }
    return {"curves": curves}


def draw_bits(results: Results) -> None:
    figure = Figure(figsize=(10, 3.4), layout="constrained")
    panels = figure.subplots(1, len(results))
    for axes, (name, runs) in zip(panels, results.items(), strict=True):
        for method, style in zip(runs[0]["curves"], ("s-", "o-", "^-", "k:"), strict=True):
            errors = np.mean([run["curves"][method] for run in runs], axis=0)
            axes.plot(BITS[: len(errors)], errors, style, label=method)
        axes.set(title=f"{name}, Chow-Liu", xlabel="bits an entry", xticks=BITS)
        axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
    panels[0].set_ylabel("test error, %")
    panels[-1].legend()
    figure.savefig(DOCS / "images" / "training-bits.png", dpi=100)


def size_and_error(folder: Path, case: str, seed: int) -> Figures:
    """A case is a structure, or the penalty of a learned TAN."""
    options = {"structure": "tan", "size_penalty": float(case)} if case in PENALTIES else {"structure": case}
    model = fit(training_rows(folder, "letter"), random_state=seed, **options)
    return {"point": (model.parameters, error_percent(model, folder, "letter"))}


def draw_size(results: Results) -> None:
    points = {case: np.mean([run["point"] for run in runs], axis=0) for case, runs in results.items()}
    figure = Figure(figsize=(6.5, 4), layout="constrained")
    axes = figure.subplots()
    curve = np.transpose([points[penalty] for penalty in PENALTIES])
    axes.plot(*curve, "o-", label="learned TAN, by size penalty")
    for penalty in PENALTIES:
        axes.annotate(penalty, points[penalty], xytext=(6, 2), textcoords="offset points", fontsize=8)
    for (structure, title), style in zip(STRUCTURE_NAMES.items(), ("s", "D"), strict=True):
        axes.plot(*points[structure], style, ms=10, fillstyle="none", label=title)
    axes.set(title="letter, hybrid loss", xlabel="parameters", ylabel="test error, %", xlim=(0, None))
    axes.legend()
    figure.savefig(DOCS / "images" / "training-size.png", dpi=100)


BY_BITS = Table("training.md", SETS, errors_by_bits, {}, draw=draw_bits)
BY_SIZE = Table("training.md", [*PENALTIES, *STRUCTURE_NAMES], size_and_error, {}, draw=draw_size)
