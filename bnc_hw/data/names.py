"""Column names: matching them as people type them, and quoting them in messages."""

import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from numbers import Integral
from typing import Any

from bnc_hw.errors import BncWarning, InputError

ColumnNames = Iterable[str | int] | str

_ID_NAME = re.compile(
    r"(?i:(.*[ _.-])?(id|uuid)|id[ _.-].*|idx|index|row|serial|(serial[ _.-]?)?(no|nr)\.?|serial[ _.-]?number"
    r"|#|unnamed: \d+)|.*[a-z]I[Dd]"
)
_NUMBERED = r"[ _.-]?(id|no|nr|num|number|name|index|code|#)"
# The widest kind comes first: one person has many sessions, and one session many recordings.
_GROUP_KINDS = [
    re.compile(rf"({words})({_NUMBERED})?{others}", re.IGNORECASE)
    for words, others in [
        (
            "subj(ect)?|person|participant|patient|user|speaker|volunteer",
            r"|pid|(sub|animal|driver|operator)[ _.-]?id",
        ),
        ("device|group", r"|(machine|unit|sensor|batch)[ _.-]?id"),
        ("session|experiment", ""),
        ("rec(ording)?|take|trial", r"|run[ _.-]?id"),
    ]
]


def tidy(text: str) -> str:
    """Text without the differences that nobody can see: outer and no-break spaces, and accents' storage."""
    return unicodedata.normalize("NFC", text.strip().replace("\N{NO-BREAK SPACE}", " "))


def positional_names(count: int) -> list[str]:
    return [f"x{index}" for index in range(count)]


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(name))


def is_group_name(name: str) -> bool:
    return any(kind.fullmatch(name) for kind in _GROUP_KINDS)


def is_recording_name(name: str) -> bool:
    """The narrowest kind of group. In a stream, such a column tells the recordings apart."""
    return bool(_GROUP_KINDS[-1].fullmatch(name))


def group_names(names: Iterable[str]) -> list[str]:
    """Those of `names` that are a group's, the widest kind first."""
    names = list(names)
    return [name for kind in _GROUP_KINDS for name in names if kind.fullmatch(name)]


def refuse_repeats(names: Iterable[str]) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise InputError(f"more than one column is named {name!r}: rename one")
        seen.add(name)


def numbered_repeats(names: Sequence[str]) -> list[str]:
    """A file's names, where one that comes again is `name.1`, `name.2` and so on, as in pandas."""
    taken, counts, numbered = set(names), Counter[str](), []
    for name in names:
        unique = name
        while name and counts[name] and unique in taken:
            unique = f"{name}.{counts[name]}"
            counts[name] += unique in taken
        counts[name] += 1
        taken.add(unique)
        numbered.append(unique)
    if renamed := without(numbered, names):
        message = f"the header names more than one column alike. The later ones are called {listed(renamed)}"
        warnings.warn(message, BncWarning, stacklevel=2)
    return numbered


def without(names: Iterable[str], unwanted: Iterable[str | None]) -> list[str]:
    left_out = set(unwanted)
    return [name for name in names if name not in left_out]


def _folded(name: str) -> str:
    return tidy(name).casefold().strip('"')  # a stored model may have an ARFF name with its quotes


class NameFinder:
    """Finds a column by its exact name, or else by that name in any letter case."""

    def __init__(self, names: Sequence[str]) -> None:
        self._exact = set(names)
        self._folded: dict[str, list[str]] = {}
        for name in names:
            self._folded.setdefault(_folded(name), []).append(name)

    def __call__(self, wanted: str) -> str | None:
        if wanted in self._exact:
            return wanted
        found = self._folded.get(_folded(wanted), [])
        if len(found) > 1:
            raise InputError(
                f"{wanted!r} could mean any of the columns {listed(found)}: match its letter case"
            )
        return found[0] if found else None


def select(names: Sequence[str], wanted: ColumnNames | None, option: str) -> list[str]:
    """The columns that an option means: by name, by a pattern such as `adc*`, or by index."""
    find, selected = NameFinder(names), []
    for key in [wanted] if isinstance(wanted, str) else () if wanted is None else wanted:
        if isinstance(key, str):
            name = find(key)
            found = [name] if name is not None else [name for name in names if fnmatchcase(name, key)]
        else:
            found = [names[key]] if isinstance(key, Integral) and 0 <= key < len(names) else []
        if not found:
            raise InputError(f"{option} names {key!r}, which is not among the columns {listed(names)}")
        selected += found
    return selected


def matching(names: Sequence[str], wanted: ColumnNames | None) -> list[str]:
    """As `select`, where an option may also mean columns that are not among these."""
    found: list[str] = []
    for key in [wanted] if isinstance(wanted, str) else wanted or ():
        with suppress(InputError):
            found += select(names, [key], "")
    return found


def listed(values: Iterable[Any], shown: int = 8) -> str:
    """The first few values, for a message."""
    values = list(values)
    more = f" and {len(values) - shown:,} more" if len(values) > shown else ""
    return ", ".join(f"{value!r:.60}" for value in values[:shown]) + more
