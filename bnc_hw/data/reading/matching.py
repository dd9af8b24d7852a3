"""Which of a file's columns are a model's inputs, and which is its label."""

from collections.abc import Sequence

from bnc_hw.data.files.paths import PART_NAME
from bnc_hw.data.names import ColumnNames, NameFinder, listed, select, without
from bnc_hw.errors import InputError
from bnc_hw.model import Layout


def required_label(names: Sequence[str], label: str) -> str:
    found = NameFinder(names)(label)
    if found is None:
        of_path = ". For a part of each file's path, add --label-from-file" * bool(PART_NAME.fullmatch(label))
        raise InputError(f"--label names {label!r}, which is not among the columns {listed(names)}{of_path}")
    return found


def match_columns(
    layout: Layout, names: Sequence[str], named: bool, label: str | None, drop: ColumnNames
) -> tuple[list[str], str | None]:
    """The file's name for each of the model's columns, and for the label if it has one."""
    if not named:
        return _match_by_position(layout, names, label, drop)
    find = NameFinder(names)
    found = [find(name) for name in layout.names]
    sources = [name for name in found if name is not None]
    if len(set(sources)) < len(found):
        absent = [name for name, source in zip(layout.names, found, strict=True) if source != name]
        absent = [name for name in absent if find(name) is None] or absent
        raise InputError(
            f"it lacks the model's columns {listed(absent)}. Its header has {listed(names)}. "
            "To take the columns by position, remove the header and pass --no-header"
        )
    others = without(names, sources)
    if label is not None:
        return sources, required_label(others, label)
    if layout.label is not None:
        return sources, NameFinder(others)(layout.label)
    spare = without(others, select(names, drop, "--drop"))
    return sources, spare[0] if len(spare) == 1 else None  # among several, a guess could be another output


def _match_by_position(
    layout: Layout, names: Sequence[str], label: str | None, drop: ColumnNames
) -> tuple[list[str], str | None]:
    kept = without(names, select(names, drop, "--drop"))
    if label is not None:
        label = required_label(kept, label)
    if _is_like_training_file(layout, names, without(kept, [label])):
        return layout.names, label or (layout.label if layout.label in kept else None)
    if label is None and len(kept) == len(layout.columns) + 1:
        # A model trained on a file like this one knows its columns, and so the spare one, by their places.
        spare = without(kept, layout.names)
        label = spare[0] if len(spare) == 1 else kept[-1]
    sources = without(kept, [label])
    if len(sources) != len(layout.columns):
        raise InputError(
            f"it has {len(kept)} unnamed columns, and the model takes {len(layout.columns)} and a label. "
            "Leave out others by their place, as in --drop x0"
        )
    return sources, label


def _is_like_training_file(layout: Layout, names: Sequence[str], kept: Sequence[str]) -> bool:
    """Whether a file has just the places that the model knows, with the columns that training left out."""
    known = {*layout.names, layout.label}
    spare = without(kept, [*layout.names, layout.label])
    is_as_wide = layout.framing.sensor is not None and layout.framing.sensor.columns == len(names)
    return (
        bool(spare)
        and len(kept) > len(layout.names) + 1
        and set(layout.names) <= set(kept)
        and (is_as_wide or names[-1] in known or layout.label == f"x{len(names)}")
    )
