"""The parts of a file's path, by the words that --label, --group and --join take.

For `day1/walk/left_hand_07.csv`:

    folder   walk           folder2  day1
    prefix   left_hand      filename left_hand_07
    part1    left           part2    hand           part3  07
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from bnc_hw.data.files.sources import bare_name
from bnc_hw.data.names import tidy

Parts = dict[str, list[str]]  # what each word gives for each file

PART_NAME = re.compile(r"filename|prefix|folder\d*|part\d+")
SEPARATORS = r"[-_.\s]+"
WILDCARD = "*"  # for the sensor's name, in the path of a recording that has a file for each sensor
_TRAILING_NUMBERS = re.compile(r"(?<=[^-_.\s\d(])[-_.\s\d()]*\d\)?$")
_WORD = re.compile(r"[^-_.\s]+")


def path_parts(files: Sequence[Path]) -> Parts:
    folders = [[tidy(name) for name in _normal(file).parts[-2::-1]] for file in files]
    names = [tidy(bare_name(file)) for file in files]
    words = list(map(_WORD.findall, names))
    names = [re.sub(r"[-_.\s]\*|\*[-_.\s]?", "", name) for name in names]
    parts = {"folder": [each[0] for each in folders], "filename": names}
    parts["prefix"] = [_TRAILING_NUMBERS.sub("", name) for name in names]
    for index, column in enumerate(zip(*words, strict=False), start=1):
        parts[f"part{index}"] = list(column)
    for index, column in enumerate(zip(*folders, strict=False), start=1):
        if index > 1 and len(set(column)) > 1:
            parts[f"folder{index}"] = list(column)
    return parts


def with_wildcard(file: Path, part: str) -> Path:
    """The path with a wildcard for one of its parts."""
    if part.startswith("folder"):
        folders = list(_normal(file).parts)
        folders[-1 - int(part.removeprefix("folder") or 1)] = WILDCARD
        return Path(*folders)
    name = bare_name(file)
    start, end = 0, len(name if part == "filename" else _TRAILING_NUMBERS.sub("", name))
    if part.startswith("part"):
        start, end = list(_WORD.finditer(name))[int(part.removeprefix("part")) - 1].span()
    return file.with_name(file.name[:start] + WILDCARD + file.name[end:])


def _normal(file: Path) -> Path:
    # Links are not followed: the name that the user gave a link is the one that means something.
    return Path(os.path.normpath(file.absolute()))
