"""What separates the cells of a text file, as its first lines tell."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from bnc_hw.data.cells import Notation, looks_numeric
from bnc_hw.errors import InputError

Row = list[str]

_DELIMITERS = "\t;|,"  # the comma last: where another one fits as well, commas may be decimal marks

# As in "10:15:00.020 -> " of Arduino's IDE, "10:15:00.020 > " of PlatformIO, and "[10:15:00.020] " of others.
_TIME = r"(\d{4}-\d\d-\d\d[ T])?\d\d?:\d\d:\d\d([.:]\d+)?"
MONITOR_STAMP = re.compile(rf"(?<![^\r\n])({_TIME} -?>|\[{_TIME}\](?![,;\t|])) ?")
# Before a stream's steps, any date or seconds in brackets are one too, and so is a bare time before cells
# with commas. After a tab, a single comma could be a decimal mark.
_BRACKETED = r"\[[\w :./-]*\d[:.]\d\d[\w :./-]*\]"
_LOOSE_STAMP = re.compile(
    rf"(?<![^\r\n])({_BRACKETED} |({_BRACKETED}|{_TIME})( (?=[^\s,;]+,)|\t(?=([^\t\r\n,]+,){{2}})))"
)

_JSON_START = re.compile(r'\s*(\{\s*"[^"]*"\s*:|\[\s*[\[{]|[\[{]\s*$)')
_NETWORK_START = re.compile(r"\s*(//|/\*|%|<\?xml|<BIF|<smile|network\s|net\s*(\{|$)|(variable|node)\s)")
_NETWORK_LINE = re.compile(r"\s*(type\s+discrete\s*\[|states\s*=\s*\(|<BIF\s|<smile\s)")  # BIF, NET, XML
_LIBSVM_ROW = re.compile(r"\s*[-+]?[\d.]+([ \t]+\d+:[-+\d.eE]+)+\s*")


def split_lines(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def refuse_other_formats(lines: Sequence[str]) -> None:
    """Name the text formats that are no tables, before their cells are blamed."""
    filled = [line for line in lines if line.strip()]
    if filled and _NETWORK_START.match(filled[0]) and any(map(_NETWORK_LINE.match, filled)):
        raise InputError("it is a Bayesian network, and no data. `bnc-hw import` makes a model of it")
    if filled and _JSON_START.match(filled[0]) and _all_json(filled):
        if any('"format_version":' in line for line in filled[:2]):
            raise InputError(
                "it is a file of bnc-hw, and no data. A model is for `quantize` or `generate`, "
                "and a core.json for --layout"
            )
        raise InputError(
            "it is JSON. Convert it to CSV, as pandas.read_json(...).to_csv(..., index=False) does"
        )
    if filled and 2 * sum(bool(_LIBSVM_ROW.fullmatch(line)) for line in filled) > len(filled):
        raise InputError(
            "it is in LibSVM's format. Convert it to CSV, or to .npz with the arrays X and y: "
            "sklearn.datasets.load_svmlight_file reads it"
        )


def _all_json(lines: Sequence[str]) -> bool:
    """Whether it is more than one line of settings above a table."""
    return len(lines) == 1 or bool(re.match(r'\s*([\[\]{}]|"[^"]*"\s*:)', lines[1]))


def find_delimiter(lines: Sequence[str]) -> str:
    """The delimiter that cuts the most lines into the same number of cells."""
    text = "".join(lines)
    fits = {
        delimiter: _fit(lines, delimiter)
        for delimiter in _DELIMITERS
        # A mark that only ends lines, or a tab that only follows commas, separates nothing.
        if re.search(r"(?<!,)\t." if delimiter == "\t" else re.escape(delimiter) + r"[^\r\n]", text)
    }
    best = max(fits, key=lambda delimiter: fits[delimiter][0], default=",")
    agreeing, width = fits.get(best, (0, 0))
    comma_agreeing, comma_width = fits.get(",", (0, 0))
    if best in ",\t" or comma_agreeing < agreeing or _commas_are_in_numbers(lines, best):
        return best
    raise InputError(
        f"it reads both ways: {width} columns with {best!r} between cells, and {comma_width} with ','. "
        f"Pass --delimiter {best!r} or --delimiter ','"
    )


def _fit(lines: Sequence[str], delimiter: str) -> tuple[int, int]:
    """How many lines agree on a number of cells, and that number."""
    widths = Counter(len(row) for row in split_lines(lines, delimiter) if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _commas_are_in_numbers(lines: Sequence[str], delimiter: str) -> bool:
    notations = [Notation(mark, thousands=True) for mark in ",."]
    cells = (cell for row in split_lines(lines[1:], delimiter) for cell in row if "," in cell)
    return all(any(notation.number(cell) is not None for notation in notations) for cell in cells)


def monitor_stamp(lines: Sequence[str], may_be_loose: bool) -> re.Pattern[str] | None:
    """The time of arrival, if a serial monitor has put it before most lines."""
    filled = [line for line in lines if line.strip()]
    if 2 * sum(bool(MONITOR_STAMP.match(line)) for line in filled) > len(filled):
        return MONITOR_STAMP
    firsts = [line[stamp.end() :].partition(",")[0] for line in filled if (stamp := _LOOSE_STAMP.match(line))]
    # A time zone, or AM and PM, would hardly change.
    return _LOOSE_STAMP if may_be_loose and 2 * len(firsts) > len(filled) and len(set(firsts)) > 2 else None


def are_spaced_numbers(lines: Sequence[str]) -> bool:
    """Whether the later lines, which are below any comments, hold numbers with only spaces between them."""
    later = [line for line in lines[len(lines) // 2 :] if line.strip()]
    if not later or any(mark in line for line in later for mark in _DELIMITERS):
        return False
    return 2 * sum(sum(map(looks_numeric, line.split()[:4])) > 1 for line in later) > len(later)


def ends_rows_in_semicolons(lines: Sequence[str], delimiter: str) -> bool:
    """Whether most rows end in a `;` that is no part of their last cell."""
    filled = [line.rstrip() for line in lines if line.strip()]
    return delimiter != ";" and 2 * sum(line.endswith(";") for line in filled) > len(filled)
