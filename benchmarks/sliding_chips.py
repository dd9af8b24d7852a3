"""Sliding tables on a chip: an MNIST bitstream for an iCE40 UP5K, and a fast stream core on an ECP5."""

from pathlib import Path

from benchmarks.commands import compiled
from benchmarks.sliding import data_flags
from benchmarks.tables import Figures, Table, mean, text

OPTIONS = {
    "mnist": "--board icebreaker",
    "cwru": "--device ecp5-25k --tables 10 --table-inputs 5 --bits 3 --ram-tables 0",
}


def measure(data: Path, name: str, seed: int) -> Figures:
    figures = compiled(*data_flags(data, name), *OPTIONS[name].split(), "--seed", seed)
    cells = figures.get("board_logic_cells")
    size = f"{cells:,} cells with the UART" if cells else f"{figures['luts']:,} LUTs"
    return figures | {"options": f"`{OPTIONS[name]}`", "size": size}


TABLE = Table(
    "images.md",
    OPTIONS,
    measure,
    {
        "Data": text("case"),
        "Options": text("options"),
        "Accuracy": mean("accuracy", ".2%"),
        "Size": text("size"),
        "Block RAMs": mean("brams"),
        "MHz": mean("fmax_mhz", ".1f"),
    },
    seeds=[0],
)
