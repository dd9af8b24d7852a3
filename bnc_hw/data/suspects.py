"""Things in a table that would train without complaint, and give a model that the user did not mean."""

import re
import warnings
from collections.abc import Iterable
from typing import Any

import pandas as pd

from bnc_hw.data.cells import Cells, Notation
from bnc_hw.data.names import listed
from bnc_hw.errors import BncWarning, InputError
from bnc_hw.model.columns import folded
from bnc_hw.shell import command_line

NUMBER_AT_EACH_STEP = "A channel needs a number at every step: write one there, or remove the step"

_FEW_ROWS = 10
_FEW_QUANTITIES = 5  # fewer are likelier settings than measurements
_MANY_QUANTITIES = 20  # more are no list of settings or ranges


def warn(message: str) -> None:
    warnings.warn(message, BncWarning, stacklevel=3)


def keep_flag(name: str) -> str:
    return command_line("--keep", name)


def stray_word(
    name: str, word: object, place: str, *, or_categories: bool = False, of_stream: bool = False
) -> str:
    """The message for a cell that is no number in a column of numbers."""
    if re.search(r"\d\D\d", str(word)) and any(
        Notation(mark, thousands=True).number(word) is not None for mark in ".,"
    ):
        remedy = (
            "Name the decimal mark with --decimal '.' or --decimal ','; the other may then group thousands"
        )
    elif of_stream:
        remedy = NUMBER_AT_EACH_STEP
    else:
        remedy = "Write a plain number there, or leave the cell empty for a missing value"
    if or_categories:
        remedy += f". If the column is categories, pass --categorical {name!r}"
    return f"column {name!r} holds numbers, but {place} has {str(word)!r:.60}. {remedy}"


def check_for_quantities(column: pd.Series) -> None:
    """Numbers with a unit or a name would be categories, and a new value would count for nothing."""
    cells = Cells(column)
    if len(cells.values) < _FEW_QUANTITIES or not cells.are_quantities():
        return
    found = f"column {column.name!r} has {len(cells.values):,} values such as {cells.values[0]!r}"
    confirm = command_line("--categorical", str(column.name))
    remedy = f"Write plain numbers, leave it out with --drop, or confirm the categories with {confirm}"
    if len(cells.values) > _MANY_QUANTITIES:
        raise InputError(f"{found}, which are no plain numbers. {remedy}")
    warn(f"{found}, which are taken as categories, in no order. {remedy}")


def check_spellings(values: Iterable[Any], owner: str, *, confirmed: bool = False) -> None:
    """Warn of words that hold a control character, or differ only in letter case, width or a final period."""
    first_spelling: dict[str, str] = {}
    for value in values:
        if isinstance(value, str) and len(value) > 1:  # single letters, as in a and A, differ on purpose
            if re.search(r"[\x00-\x08\n-\x1f]", value):
                warn(f"{owner} has a line break or control character in {value!r:.60}. Is a quote unclosed?")
                return
            if (first := first_spelling.setdefault(folded(value), value)) != value and not confirmed:
                warn(f"{owner} has both {first!r} and {value!r}, which count as different values")
                return


def check_for_empty_columns(X: pd.DataFrame) -> None:
    """Warn of a model's input that a file never fills: the model would answer without it."""
    empty = list(X.columns[X.isna().all()])
    if empty and len(X) >= _FEW_ROWS:
        warn(f"the model's columns {listed(empty)} are empty in every row")
