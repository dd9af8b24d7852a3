"""What the first rows of a file tell: where its header is, a row of units, and its decimal mark."""

import logging
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile

from bnc_hw.data.cells import Notation, is_missing_among_numbers, looks_numeric
from bnc_hw.data.files.delimiters import Row
from bnc_hw.data.names import listed, tidy
from bnc_hw.errors import BncWarning, InputError

HEAD_ROWS = 200
_SAMPLE_ROWS = 20  # enough to tell a column of numbers from one of words
_TIME_UNITS = {"s": 1.0, "sec": 1.0, "second": 1.0, "seconds": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}

_log = logging.getLogger(__name__)


def find_header(head: Sequence[Row], known_names: Sequence[str], of_stream: bool) -> int:
    """The index of the header: the first row that has a model's `known_names`, or that spans the table."""
    filled = [index for index, row in enumerate(head) if any(row)]
    if not filled:
        raise InputError("the file is empty")
    if known_names and (known := _known_header(head, filled, known_names)) is not None:
        return known
    extents = Counter(extent(head[index]) for index in filled[len(filled) // 2 :])
    width = max(extents, key=lambda width: (extents[width], width))
    spanning = (index for index in filled if extent(head[index]) >= width and _names_most(head[index], width))
    header = next(spanning, filled[0])
    if _is_comment(head[header]):
        # The names are below the comments, or in the last of them, as numpy.savetxt writes them.
        later = list(spanning)
        end = next((at for at, index in enumerate(later) if not _is_comment(head[index])), len(later))
        candidates = reversed(later[max(end - 1, 0) : end + 1])
        header = next(
            (index for index in candidates if _names_numbers(head[index], head[index + 1 :])), header
        )
    below_settings = _header_below_settings(head, filled, header, width) if of_stream else None
    header = header if below_settings is None else below_settings
    above = [index for index in filled if index < header]
    if below_settings is None and _is_data(head[header], [head[index] for index in filled if index > header]):
        if above and lacks_first_name(head[above[-1]], head[header:]):
            return above[-1]
        raise InputError(
            f"row {header + 1} looks like data, not like the names of all {width} columns: "
            f"{listed(head[header], 5)}. If the file has no header, pass --no-header. "
            f"If these are the names, pass --header-row {header + 1}"
        )
    if any(sum(map(bool, head[index])) > 1 and not _is_comment(head[index]) for index in above):
        message = f"took row {header + 1} as the header, and skipped the rows above it (--header-row)"
        warnings.warn(message, BncWarning, stacklevel=2)
    elif above:
        kind = "comment" if _is_comment(head[above[0]]) else "title"
        _log.info("skipped the %s in row %d, above the header in row %d", kind, above[0] + 1, header + 1)
    return header


def _known_header(head: Sequence[Row], filled: Sequence[int], known_names: Sequence[str]) -> int | None:
    """A comment may have the names too, and is the header only if they do not come again before the data."""
    wanted, found = {tidy(name).casefold() for name in known_names}, None
    for index in filled:
        if wanted <= {name.casefold() for name in header_names(head[index])}:
            found = index
        if found is not None and not _is_comment(head[index]):
            break
    return found


def _header_below_settings(head: Sequence[Row], filled: Sequence[int], first: int, width: int) -> int | None:
    """An instrument's settings may span the table from row `first` on. Its names are above its steps."""
    later = [head[index] for index in filled[len(filled) // 2 :]]
    numeric = [index for index in range(width) if _is_numeric_column(later, index)]

    def is_heading(row: Row) -> bool:
        cells = [row[index] for index in numeric if index < len(row)]
        return len(cells) < len(numeric) or not all(
            looks_numeric(c) or is_missing_among_numbers(c) for c in cells
        )

    above = list(takewhile(lambda index: is_heading(head[index]), filled))
    if len(above) < 2 or extent(last := head[above[-1]]) < width or any(map(looks_numeric, last)):
        return None
    if time_unit(last[0]):  # these are units, and the names above them may be numbers: x-axis, 1, 2
        header = above[-2]
    elif first < above[-2] or any(map(looks_numeric, head[first])):
        header = above[-1]
    else:
        return None
    names = head[header][:width]
    return header if len(set(names)) == width and not _is_comment(names) else None


def time_unit(cell: str) -> float | None:
    """In seconds, if the cell is one, as Second and (ms) are."""
    return _TIME_UNITS.get(cell.strip("()[]").casefold().replace("\N{GREEK SMALL LETTER MU}", "u"))


def rows_above_numbers(head: Sequence[Row]) -> int:
    """In a file without a header, how many rows of comments or titles come before rows with numbers."""
    later = [row for row in head[len(head) // 2 :] if any(row)]
    width = max(map(extent, later), default=0)
    numeric = [index for index in range(width) if _is_numeric_column(later, index)]

    def is_comment(row: Row) -> bool:
        return not any(row) or (0 in numeric and row[0].startswith(("#", "%", "//")))

    def is_title(row: Row) -> bool:
        cells = [row[index] for index in numeric if index < len(row)]
        has_values = any(looks_numeric(cell) or Notation().number(cell) is not None for cell in cells)
        return not has_values or (
            len(row) != len(later[-1]) and Notation().number(row[0]) is None and 0 in numeric
        )

    count = len(list(takewhile(lambda row: is_comment(row) or is_title(row), head))) if numeric else 0
    if titles := [row for row in head[:count] if not is_comment(row)]:
        message = f"skipped the text above row {count + 1}, such as {listed(titles[0], 3)}"
        warnings.warn(message, BncWarning, stacklevel=2)
    return count


def with_spaced_header(head: list[Row]) -> list[Row]:
    """Split the line above the first numbers, if it has a name for each of them with spaces in between."""
    first = next((index for index, row in enumerate(head) if len(row) > 1), 0)
    if not first or len(head[first - 1]) != 1 or not all(map(looks_numeric, filter(None, head[first]))):
        return head
    names = re.findall(r"[^\s(\[]+(?: ?[(\[][^)\]]*[)\]])?", head[first - 1][0].removeprefix("#"))
    if len(names) != extent(head[first]) or any(map(looks_numeric, names)):
        return head
    return [*head[: first - 1], names, *head[first:]]


def with_joined_hash(row: Row) -> Row:
    """Where spaces separate the cells, the # that numpy.savetxt puts before the names is none."""
    return [f"# {row[1]}", *row[2:]] if len(row) > 1 and row[0] == "#" else row


def lacks_first_name(header: Row, below: Sequence[Row]) -> bool:
    """Whether a header is one short because each row starts with its own name, as R's write.table has it."""
    rows, names = [row for row in below if any(row)], extent(header)
    if names < 2 or len(rows) < 2 or max(map(extent, rows)) != names + 1:
        return False
    row_names = {row[0] for row in rows if len(row) > names and not re.fullmatch(r"[-+]?\d*[.,]\d.*", row[0])}
    full = sum(extent(row) > names for row in rows)
    return len(row_names) == len(rows) and 2 * full > len(rows) and not all(map(looks_numeric, header))


def holds_units(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row has words over columns that are otherwise all numbers, and nothing that could be data."""
    units = 0
    for index, cell in enumerate(row):
        column = list(_filled_cells(below, index))
        if is_missing_among_numbers(cell) or not column:
            continue
        if cell in column or looks_numeric(cell) or Notation().number(cell) is not None:
            return False
        if len(column) > 2 and all(map(looks_numeric, column)):
            units += 1
        elif re.search(r"\w", cell):  # a category or a label, where units would leave a blank or a dash
            return False
    return units > 1 or (units == 1 and len(row) > 1 and not row[-1])


def _is_comment(row: Row) -> bool:
    return row[0].startswith(("#", "; "))


def header_names(row: Row) -> Row:
    """The cells of a header, without the "# " that numpy.savetxt puts before it."""
    return [row[0].removeprefix("# "), *row[1:]] if row else []


def extent(row: Row) -> int:
    """The number of cells up to the last one that is filled."""
    return next((index + 1 for index in reversed(range(len(row))) if row[index]), 0)


def _filled_cells(rows: Sequence[Row], index: int) -> Iterator[str]:
    return (row[index] for row in rows if index < len(row) and not is_missing_among_numbers(row[index]))


def _is_numeric_column(rows: Sequence[Row], index: int) -> bool:
    sample = list(islice(_filled_cells(rows, index), _SAMPLE_ROWS))
    return 2 * sum(map(looks_numeric, sample)) > len(sample)


def _names_numbers(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row is surely a header: different words, none missing, over some column of numbers."""
    words = len(set(row)) == len(row) and not any(
        looks_numeric(c) or is_missing_among_numbers(c) for c in row
    )
    return (
        words
        and any(_is_numeric_column(below, index) for index in range(len(row)))
        and not _is_data(row, below)
    )


def _names_most(row: Row, width: int) -> bool:
    return 2 * sum(map(bool, row)) > width


def _is_data(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row is of a kind with those below: numbers over numbers, or words that come again."""
    below = [other for other in below if other != row]
    over_numbers, words = [], []
    for index, cell in enumerate(row):
        if not cell or not any(_filled_cells(below, index)):
            continue
        if _is_numeric_column(below, index):
            over_numbers.append(cell)
        else:
            words.append(cell in _filled_cells(below, index))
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
