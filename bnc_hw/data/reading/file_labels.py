"""Labels and groups from the names of files and of their folders. A source is one part of each path."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from bnc_hw.data.cells import Cells
from bnc_hw.data.files.folders import SPLIT_NAME
from bnc_hw.data.files.instruments import exported_labels
from bnc_hw.data.files.paths import SEPARATORS, path_parts
from bnc_hw.data.names import listed
from bnc_hw.data.normal_rows import has_monitor_classes
from bnc_hw.errors import InputError
from bnc_hw.model import Layout

Sources = dict[str, list[str]]  # what each source gives for each file

_EXPORTED = "info.labels"
_RANDOM_ID = re.compile(r"(?=.*\d[a-z]+\d|[\da-f]*\d[\da-f]*$)[\da-z]{6,}", re.IGNORECASE)

_log = logging.getLogger(__name__)


def training_labels(files: Sequence[Path], wanted: str | None) -> tuple[str, NDArray[Any]]:
    """The source that the user `wanted`, or that the names leave no doubt of, and each file's label."""
    sources = _sources(files)
    source = _evident_source(files, sources) if wanted is None else _checked(wanted, sources)
    labels = Cells(pd.Series(sources[source], dtype=object)).labels()
    _say(source, files, labels)
    return source, labels


def model_labels(files: Sequence[Path], wanted: str | None, layout: Layout) -> tuple[str, NDArray[Any]]:
    """The same for an existing model, whose classes show which source is meant."""
    sources = _sources(files)
    labels = {
        source: Cells(pd.Series(names, dtype=object)).matched(layout.classes, missing=frozenset())
        for source, names in sources.items()
    }
    known = {source: int((layout.class_indices(each) >= 0).sum()) for source, each in labels.items()}
    best = [source for source in sources if known[source] == max(known.values())]
    if wanted is not None:
        source = _checked(wanted, sources)
    elif has_monitor_classes(layout) and not known[best[0]] and layout.label in sources:
        source = layout.label  # files of faults alone
    elif not known[best[0]]:
        raise InputError(
            f"--label-from-file finds none of the model's classes, {listed(layout.classes)}, "
            f"in names such as {files[0]}"
        )
    elif layout.label in best:
        source = layout.label
    elif all(labels[other].tolist() == labels[best[0]].tolist() for other in best):
        source = best[0]
    else:
        raise _ambiguous(best, sources)
    if known[source]:  # pictures are tried for labels that they need not have
        _say(source, files, labels[source])
    return source, labels[source]


def path_groups(files: Sequence[Path], wanted: str) -> NDArray[Any] | None:
    """Each file's group, if `wanted` is a part of their paths."""
    names = path_parts(files).get(wanted)
    return None if names is None else Cells(pd.Series(names, dtype=object)).labels()


def _sources(files: Sequence[Path]) -> Sources:
    """The parts of the paths, and before them any labels that were exported with all of the files."""
    labels = exported_labels(files)
    return ({} if labels is None else {_EXPORTED: labels}) | path_parts(files)


def _evident_source(files: Sequence[Path], sources: Sources) -> str:
    if len(files) == 1:
        raise InputError(
            f"--label-from-file makes one class of {files[0]}. Give the other classes' files too"
        )
    if _EXPORTED in sources:
        return _EXPORTED
    folders = [source for source in sources if source.startswith("folder") and _varies(sources[source])]
    folders = [source for source in folders if not all(map(SPLIT_NAME.fullmatch, sources[source]))]
    if not folders:
        return _source_in_names(sources)
    if len({len(file.absolute().parts) for file in files}) > 1:
        outer = min(files, key=lambda file: len(file.absolute().parts))
        raise InputError(
            f"{outer} lies less deep in folders than other files, so its label is in doubt. "
            "Move it, or pass --label folder or --label prefix"
        )
    # In anna/walk.csv and ben/walk.csv, the folders may be the classes, or the people.
    prefixes = sources["prefix"]
    words = _varies(prefixes) and all(len(prefix) > 1 and not re.search(r"\d", prefix) for prefix in prefixes)
    if words and _repeats_across(prefixes, sources[folders[0]]):
        raise _ambiguous([*folders, "prefix"], sources)
    if len(folders) > 1:
        raise _ambiguous(folders, sources)
    return folders[0]


def _source_in_names(sources: Sources) -> str:
    parts = [source for source in sources if source.startswith("part") and _varies(sources[source])]
    if not _varies(sources["prefix"]) or not any(map(str.isalpha, "".join(sources["filename"]))):
        # Only numbers differ, as in gesture_1.csv and 3_12.wav.
        if len(parts) > 1:
            raise _ambiguous(parts, sources)
        if not _varies(sources["filename"]):
            raise InputError("--label-from-file makes one class of these files, as they all have one name")
        return "filename"

    if ids := [part for part in parts if _are_ids(sources[part])]:
        # In on.8e56764f.wav, the label comes before an ID. After one, it may be anything.
        before = parts[: parts.index(ids[0])]
        if len(before) != 1:
            raise _ambiguous(parts, sources)
        return before[0]
    # In B007_0.csv and B021_0.csv, the last number counts the takes, and 007 may be part of the class.
    first = sources["part1"]
    finer = len(set(first)) > len(set(sources["prefix"])) and not _are_numbers(first)
    if "part2" in sources and finer and _repeats(first):
        raise _ambiguous(["part1", "prefix"], sources)

    # Numbers at the end count the takes. Without them, a number that no two files share does: 01_walk.csv.
    numbered = sources["prefix"] != sources["filename"]
    length = min(len(re.split(SEPARATORS, prefix)) for prefix in sources["prefix"])
    parts = [part for part in parts if int(part.removeprefix("part")) <= length]
    if numbered and len(parts) == 1 and _are_numbers(sources[parts[0]]):
        return parts[0]
    counters = [part for part in parts if _are_numbers(sources[part]) and not _repeats(sources[part])]
    if counters and numbered:
        raise _ambiguous([*parts, "prefix"], sources)
    parts = [part for part in parts if part not in counters]
    if counters and len(parts) == 1 and _same_length(sources["prefix"]):
        return parts[0]
    # Where anna and ben both walk and run, the names hold two things, and only one is the class.
    crossed = [part for part in parts[1:] if _repeats_across(sources[part], sources[parts[0]])]
    if crossed or counters:
        raise _ambiguous([*parts, "prefix"], sources)
    return "prefix" if numbered else "filename"


def _varies(values: Sequence[str]) -> bool:
    return len(set(values)) > 1


def _repeats(values: Sequence[str]) -> bool:
    return len(set(values)) < len(values)


def _are_numbers(values: Sequence[str]) -> bool:
    return all(value.isdecimal() for value in values)


def _are_ids(values: Sequence[str]) -> bool:
    random = [value for value in values if _RANDOM_ID.fullmatch(value)]
    return 2 * len(random) > len(values) and not _are_numbers(random)


def _same_length(names: Sequence[str]) -> bool:
    return len({len(re.split(SEPARATORS, name)) for name in names}) == 1


def _repeats_across(values: Sequence[str], groups: Sequence[str]) -> bool:
    """Whether one of the values comes in two groups."""
    return len(set(zip(values, groups, strict=True))) > len(set(values))


def _checked(wanted: str, sources: Sources) -> str:
    if wanted not in sources:
        raise InputError(
            f"with --label-from-file, --label names a part of each file's path, which {wanted!r} is not. "
            f"Choose from: {_choices(list(sources), sources)}"
        )
    return wanted


def _ambiguous(choices: Sequence[str], sources: Sources) -> InputError:
    return InputError(f"the files' names give more than one label. Add one of: {_choices(choices, sources)}")


def _choices(choices: Sequence[str], sources: Sources) -> str:
    return "; ".join(f"--label {each} for {listed(dict.fromkeys(sources[each]), 3)}" for each in choices)


def _say(source: str, files: Sequence[Path], labels: NDArray[Any]) -> None:
    _log.info(
        "labelled %d files by their paths (--label %s): %s is %r", len(files), source, files[0], labels[0]
    )
