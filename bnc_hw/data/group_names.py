"""The names that people give to a column of groups."""

import re
from collections.abc import Iterable

_NUMBERED = r"[ _.-]?(id|no|nr|num|number|name|index|code|#)"
# The widest kind comes first: one person has many sessions, and one session many recordings.
_KINDS = [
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


def is_group_name(name: str) -> bool:
    return any(kind.fullmatch(name) for kind in _KINDS)


def is_recording_name(name: str) -> bool:
    """The narrowest kind of group. In a stream, such a column tells the recordings apart."""
    return bool(_KINDS[-1].fullmatch(name))


def group_names(names: Iterable[str]) -> list[str]:
    """Those of `names` that are a group's, the widest kind first."""
    names = list(names)
    return [name for kind in _KINDS for name in names if kind.fullmatch(name)]
