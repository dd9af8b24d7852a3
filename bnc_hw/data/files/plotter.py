"""Lines for Arduino's serial plotter, which name each of their values: ax:1,ay:2,az:3."""

import re
import warnings
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pandas as pd

from bnc_hw.data.cells import looks_numeric
from bnc_hw.data.files.delimited import first_lines
from bnc_hw.data.files.delimiters import MONITOR_STAMP
from bnc_hw.data.files.sheets import Dialect, Sheet, open_text, typed_sheet
from bnc_hw.data.names import listed
from bnc_hw.errors import BncWarning, InputError

_NAMED_VALUE = re.compile(r"([^\W\d][^:,;\t]{0,40}?) *: *([^\s,;:]+)(?:[\s,;]+|$)")


def is_plotted(path: Path, dialect: Dialect) -> bool:
    """By the later lines, as settings above a table may look alike."""
    lines = [line for line in first_lines(path, dialect) if line.strip()]
    later = lines[len(lines) // 2 :]
    return 2 * sum(any(map(looks_numeric, _values(line).values())) for line in later) > len(later)


def read_plotted(path: Path, encoding: str | None) -> Sheet:
    with open_text(path, encoding) as text:
        rows = {number: _values(line) for number, line in enumerate(text, start=1) if line.strip()}
    names = Counter(tuple(row) for row in rows.values() if row).most_common(1)[0][0]
    steps = {number: row for number, row in rows.items() if row.keys() == set(names)}
    # A board greets before its first step, and a capture starts and stops in the middle of a line.
    others, first, last = sorted(rows.keys() - steps.keys()), min(steps), max(rows)
    if stray := next((number for number in others if first < number < last), None):
        raise InputError(f"row {stray} does not name just {listed(names)}, as each step must")
    if others:
        message = f"skipped row {others[0]} of {path}, which is no whole step ({len(others):,} in all)"
        warnings.warn(message, BncWarning, stacklevel=2)
    cells = pd.DataFrame(list(steps.values()), columns=names, dtype=object)
    for name in names:
        with suppress(ValueError):  # a label, or a stray word that is named later
            cells[name] = pd.to_numeric(cells[name])
    return typed_sheet(cells, names, list(steps))


def _values(line: str) -> dict[str, str]:
    """Empty, unless the line has only values with names of their own."""
    if ":" not in line:
        return {}
    line = MONITOR_STAMP.sub("", line).strip()
    pairs = _NAMED_VALUE.findall(line)
    return {} if _NAMED_VALUE.sub("", line) or len(dict(pairs)) < len(pairs) else dict(pairs)
