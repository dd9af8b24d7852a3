"""What the first rows of a file tell: its delimiter, where its header is, and its decimal mark."""

import csv
import logging
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from bnc_hw.data.cells import Notation, is_missing_among_numbers, looks_numeric
from bnc_hw.data.names import listed, tidy
from bnc_hw.errors import BncWarning, InputError

Row = list[str]

HEAD_ROWS = 200
_DELIMITERS = "\t;|,"  # the comma last: where another one fits as well, commas are decimal marks

_log = logging.getLogger(__name__)


def split_lines(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def find_delimiter(lines: Sequence[str]) -> str:
    """The delimiter that cuts the most lines into the same number of cells."""

    def agreeing_lines(delimiter: str) -> int:
        widths = Counter(len(row) for row in split_lines(lines, delimiter) if len(row) > 1)
        return max(widths.values(), default=0)

    candidates = [delimiter for delimiter in _DELIMITERS if any(delimiter in line for line in lines)]
    return max(candidates, key=agreeing_lines, default=",")


def find_header(head: Sequence[Row], known_names: Sequence[str]) -> int:
    """The index of the header: the first row that has a model's `known_names`, or that spans the table."""
    filled = [index for index, row in enumerate(head) if any(row)]
    if not filled:
        raise InputError("the file is empty")
    wanted = {tidy(name).casefold() for name in known_names}
    for index in filled if wanted else ():
        if wanted <= {name.casefold() for name in header_names(head[index])}:
            return index
    extents = Counter(extent(head[index]) for index in filled[len(filled) // 2 :])
    width = max(extents, key=lambda width: (extents[width], width))
    spanning = (index for index in filled if extent(head[index]) >= width and _names_most(head[index], width))
    header = next(spanning, filled[0])
    above = [index for index in filled if index < header]
    if _is_data(head[header], [head[index] for index in filled if index > header]):
        raise InputError(
            f"row {header + 1} looks like data, not like the names of all {width} columns: "
            f"{listed(head[header], 5)}. If the file has no header, pass --no-header. "
            f"If these are the names, pass --header-row {header + 1}"
        )
    if any(sum(map(bool, head[index])) > 1 for index in above):
        message = f"took row {header + 1} as the header, and skipped the rows above it (--header-row)"
        warnings.warn(message, BncWarning, stacklevel=2)
    elif above:
        _log.info("skipped the title above the header in row %d", header + 1)
    return header


def header_names(row: Row) -> Row:
    """The cells of a header, without the "# " that numpy.savetxt puts before it."""
    return [row[0].removeprefix("# "), *row[1:]] if row else []


def extent(row: Row) -> int:
    """The number of cells up to the last one that is filled."""
    return next((index + 1 for index in reversed(range(len(row))) if row[index]), 0)


def _names_most(row: Row, width: int) -> bool:
    return 2 * sum(map(bool, row)) > width


def _is_data(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row is of a kind with those below: numbers over numbers, or words that come again."""
    below = [other for other in below if other != row]
    over_numbers, words = [], []
    for index, cell in enumerate(row):
        column = [
            other[index]
            for other in below
            if index < len(other) and not is_missing_among_numbers(other[index])
        ]
        if not cell or not column:
            continue
        if 2 * sum(map(looks_numeric, column[:20])) > len(column[:20]):
            over_numbers.append(cell)
        else:
            words.append(cell in column)
    numbers = [cell for cell in over_numbers if looks_numeric(cell)]
    if len(numbers) > 1 and numbers == [str(index) for index in range(len(numbers))] and not any(words):
        return len(numbers) == sum(map(bool, row)) and len(numbers) < 4  # pandas names columns 0, 1, 2, ...
    named = [cell for cell in over_numbers if not looks_numeric(cell) and not is_missing_among_numbers(cell)]
    if numbers or named:
        return len(numbers) > len(named) or (len(numbers) == len(named) and any(words))
    return 2 * sum(words) >= len(words) > 0


def find_notation(rows: Sequence[Row], delimiter: str, decimal: str | None) -> Notation:
    """Decimal commas, if the rows show them beyond doubt. A stated mark also allows thousands separators."""
    if decimal is not None:
        return Notation(decimal, thousands=True)
    cells = [] if delimiter == "," else [cell for row in rows for cell in row]
    commas = [cell for cell in cells if "," in cell and re.fullmatch(r"[-+−]?\d*,\d+([eE][-+]?\d+)?", cell)]
    # 1,234 may be either. It then stays text, which is refused with a message that names --decimal.
    certain = any(not re.fullmatch(r"[-+−]?[1-9]\d{0,2},\d{3}", cell) for cell in commas)
    return Notation("," if certain else ".")
