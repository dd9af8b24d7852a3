"""Every bound over a run of widths."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from bnc_hw.bounds.analysis import Analysis
from bnc_hw.bounds.distributions import FAN_LEVELS
from bnc_hw.errors import InputError
from bnc_hw.model import Network
from bnc_hw.options.bounds import DISTRIBUTION
from bnc_hw.options.quantizing import WidthOptions

# Integer bits up to 10, then fraction bits up to 10, as in Figure 3.1 of Cancino Chacón (2013).
PAPER_WIDTHS = (*((int_bits, 0) for int_bits in range(11)), *((10, frac_bits) for frac_bits in range(1, 11)))


@dataclass(frozen=True)
class BoundsTable:
    """`rows` holds plain JSON, one object for each width. docs/bounds.md lists the keys."""

    float_error: float
    samples: int
    rows: list[dict[str, Any]]

    def plot(self, path: str | Path, *, title: str = "") -> None:
        """Write the picture of error against bits, in the format that the file's suffix names."""
        from bnc_hw.bounds.plot import save_panels  # matplotlib takes half a second

        save_panels({title: self}, Path(path))


def bounds_table(
    network: Network,
    X: Any,
    y: Any,
    *,
    widths: Sequence[tuple[int, int]] = PAPER_WIDTHS,
    sum_bits: int | Literal["entries"] | None = None,
    row_shift: bool = WidthOptions.row_shift,
    confidence: float = WidthOptions.confidence,
    distribution: str = DISTRIBUTION.default,
    groups: Any = None,
) -> BoundsTable:
    """The bounds at each `(int_bits, frac_bits)`. `sum_bits="entries"` saturates at the entries' width."""
    if not widths:
        raise InputError("a table of bounds needs at least one width")
    analysis = Analysis(network, X, y, row_shift=row_shift, groups=groups)
    rows = []
    for int_bits, frac_bits in widths:
        sum_width = int_bits + frac_bits if sum_bits == "entries" else sum_bits
        bounds = analysis.at(int_bits=int_bits, frac_bits=frac_bits, sum_bits=sum_width)
        rows.append(
            {
                "bits": bounds.number_format.bits,
                "int_bits": bounds.number_format.int_bits,
                "frac_bits": bounds.number_format.frac_bits,
                "sum_bits": bounds.sum_bits,
                "measured": bounds.measured,
                "best": bounds.best,
                "worst": bounds.worst,
                "loss_limit": bounds.loss_limit(confidence),
                "probabilistic": bounds.probabilistic(confidence, distribution=distribution),
                "printed_probabilistic": bounds.printed_probabilistic(confidence),
                "certified": bounds.certified,
                "fan": [bounds.probabilistic(level, distribution=distribution) for level in FAN_LEVELS],
            }
        )
    return BoundsTable(analysis.float_error, analysis.rows, rows)
