"""Weka's ARFF.

SciPy's reader drops surplus cells and refuses Weka's own quoting. liac-arff refuses dates, row weights and
tabs, and truncates `integer` columns. So the format's few rules are written out here.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from bnc_hw.data.cells import Cells
from bnc_hw.data.files.sheets import Sheet, check_width, open_text, typed_sheet
from bnc_hw.data.names import listed, tidy
from bnc_hw.errors import InputError

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(?:\{{(.*)\}}|(\w+))", re.IGNORECASE)
_CELL = re.compile(rf"\s*({_QUOTED}|[^,\t]*)\s*(?:,|(?<=\t)|$)")
_SPARSE_CELL = re.compile(rf"(\d+)\s+({_QUOTED}|[^,]+)")
_QUOTED_OR_COMMENT = re.compile(rf"({_QUOTED})|(?:^|\s)%.*")
_QUOTED_OR_ANY_COMMENT = re.compile(rf"({_QUOTED})|%.*")
_ATTRIBUTE_WEIGHT = re.compile(r"\}\s*\{\s*[\d.eE+-]+\s*\}$")
_WEIGHT = re.compile(r"[,\s]\s*\{\s*([\d.eE+-]+)\s*\}$")

_NUMERIC_TYPES = ("numeric", "real", "integer")
_TEXT_TYPES = ("string", "date")

Line = tuple[int, str]


@dataclass(frozen=True)
class _Attribute:
    name: str
    numeric: bool = False
    categories: tuple[str | None, ...] = ()


def read_arff(path: Path, encoding: str | None) -> Sheet:
    with open_text(path, encoding) as text:
        lines = _without_comments(text)
        attributes = _read_header(lines)
        rows, weighted = {}, []
        for number, line in lines:
            if weight := line.endswith("}") and _WEIGHT.search(line):
                line = line[: weight.start()].rstrip(", \t")
                weighted += [number] if float(weight[1]) != 1 else []
            rows[number] = _row(number, line, attributes)
    cells = pd.DataFrame(list(rows.values()), index=list(rows), columns=range(len(attributes)), dtype=object)
    columns = pd.DataFrame({index: _column(cells[index], each) for index, each in enumerate(attributes)})
    sheet = typed_sheet(columns, [attribute.name for attribute in attributes], row_numbers=list(rows))
    return replace(sheet, weighted_rows=tuple(weighted))


def _without_comments(text: Iterable[str]) -> Iterator[Line]:
    for number, line in enumerate(text, start=1):
        if line := (_QUOTED_OR_COMMENT.sub(r"\1", line) if "%" in line else line).strip():
            yield number, line


def _read_header(lines: Iterator[Line]) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    for number, line in lines:
        if line.lower().startswith("@data") and attributes:
            return attributes
        if line.lower().startswith("@attribute"):
            attributes.append(_attribute(number, line))
            check_width(len(attributes))
    raise InputError("it is no ARFF file, as it lacks @attribute or @data. If it is CSV, name it .csv")


def _attribute(number: int, line: str) -> _Attribute:
    match = _ATTRIBUTE.match(_ATTRIBUTE_WEIGHT.sub("}", line))
    if match and match[2] is not None:
        categories = _split(match[2].strip())
        if len(categories) == 1:
            categories = _split_at_spaces(match[2])
        return _Attribute(_unquoted(match[1]), categories=tuple(categories))
    if match and match[3].lower() in (*_NUMERIC_TYPES, *_TEXT_TYPES):
        return _Attribute(_unquoted(match[1]), numeric=match[3].lower() in _NUMERIC_TYPES)
    raise InputError(f"row {number} declares no numeric, nominal, string or date attribute: {line!r:.80}")


def _row(number: int, line: str, attributes: list[_Attribute]) -> list[str | None]:
    width = len(attributes)
    if line.startswith("{"):  # a sparse row leaves out each 0, and each attribute's first category
        row = [each.categories[0] if each.categories else "0" for each in attributes]
        for index, cell in _SPARSE_CELL.findall(line.strip("{}")):
            if int(index) >= width:
                raise InputError(f"row {number} fills attribute {index}, and the last is {width - 1}")
            row[int(index)] = _value(cell)
        return row
    row = _split(line)
    if "%" in line and _ends_in_comment(row[:width][-1], attributes[-1]):
        row = _split(_QUOTED_OR_ANY_COMMENT.sub(r"\1", line))
    if len(row) == 1 < width:
        row = _split_at_spaces(line)
    if len(row) < width or any(row[width:]):
        raise InputError(f"row {number} has {len(row)} cells, and the table has {width} columns")
    return row[:width]


def _split(line: str) -> list[str | None]:
    if not re.search("['\"\t]", line):
        return [_value(cell) for cell in line.split(",")]
    return [_value(match[1]) for match in _CELL.finditer(line) if match[0]]


def _split_at_spaces(line: str) -> list[str | None]:
    """Weka also takes spaces between cells, and between an attribute's categories."""
    return [_value(cell) for cell in re.findall(rf"{_QUOTED}|\S+", line)]


def _ends_in_comment(cell: str | None, attribute: _Attribute) -> bool:
    """For Weka any % starts one. Other programs leave a category such as 5% without quotes."""
    if cell is None or "%" not in cell:
        return False
    return attribute.numeric or (bool(attribute.categories) and cell not in attribute.categories)


def _value(cell: str) -> str | None:
    return None if cell.strip() in ("?", "") else _unquoted(cell.strip())


def _unquoted(text: str) -> str:
    quoted = text[0] in "'\"" and len(text) > 1 and text[-1] == text[0]
    return tidy(re.sub(r"\\([\\'\"%])", r"\1", text[1:-1]) if quoted else text)


def _column(column: pd.Series, attribute: _Attribute) -> pd.Series:
    if attribute.numeric:
        numbers = Cells(column).numbers()
        return column if numbers is None else pd.Series(numbers, index=column.index)
    if not attribute.categories:
        return column
    undeclared = column[column.notna() & ~column.isin([*attribute.categories, "?"])]
    if len(undeclared):
        raise InputError(
            f"row {undeclared.index[0]} has {undeclared.iloc[0]!r:.60} in column {attribute.name!r}, "
            f"whose @attribute line lists only {listed(attribute.categories)}"
        )
    return column.mask(column == "?").astype("category")
