"""The pick in pictures: which classes it confuses, and which columns it reads together."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bnc_hw.model import QuantizedNetwork

MAX_CLASSES = 40  # of a confusion matrix; more cannot be read
MAX_CELLS = 50_000  # of the grid of columns; more make the page slow
_INDENT, _LINE = 14, 22  # of the tree, in pixels; tables.css has the same line height


@dataclass(frozen=True)
class Grid:
    """Counts under their headings. `shades` run from 0 to 1. `rows_left_out` did not fit."""

    rows: list[str]
    columns: list[str]
    counts: list[list[int]]
    shades: list[list[float]]
    rows_left_out: int


@dataclass(frozen=True)
class Node:
    """A column in the tree. `link` is the SVG path from its parent."""

    name: str
    note: str
    x: int
    y: int
    link: str


def _largest(weights: NDArray[np.integer], count: int) -> NDArray[np.intp]:
    """The indices of the `count` largest weights, in their own order."""
    return np.sort(np.argsort(-weights, kind="stable")[:count])


def confusion(model: QuantizedNetwork, codes: NDArray[np.integer], targets: NDArray[np.integer]) -> Grid:
    """True classes down, and predicted ones across. Labels that the model lacks share a row of their own."""
    names = [str(label) for label in model.classes]
    decisions = model.decide_codes(codes)
    counts = np.zeros((len(names) + 1, len(names)), dtype=np.int64)
    answered = decisions != model.reject_index
    np.add.at(counts, (targets[answered], decisions[answered]), 1)  # a target of -1 lands in the last row
    errors = counts * (1 - np.eye(*counts.shape, dtype=np.int64))
    across = _largest(errors[:-1].sum(axis=1) + errors.sum(axis=0), MAX_CLASSES)
    down = np.append(across, len(names)) if counts[-1].any() else across
    # The diagonal is shaded by its class's recall, and the rest by the commonest error, or none would show.
    shades = np.where(
        errors > 0, errors / max(1, errors.max()), counts / counts.sum(axis=1, keepdims=True).clip(1)
    )
    return Grid(
        rows=[[*names, "(another label)"][index] for index in down],
        columns=[names[index] for index in across],
        counts=counts[np.ix_(down, across)].tolist(),
        shades=shades[np.ix_(down, across)].round(2).tolist(),
        rows_left_out=len(names) - len(across),
    )


def fern_reads(model: QuantizedNetwork) -> Grid:
    """How often each class's tables test each column; for shared tables, how often each table does.

    Every column that the model reads is there, and no other.
    """
    shared = all(map(model.covers_all_classes, model.tables))
    names = [f"table {n + 1}" for n in range(len(model.tables))] if shared else list(map(str, model.classes))
    counts = np.zeros((len(names), len(model.layout.columns)), dtype=np.int64)
    for index, table in enumerate(model.tables):
        for variable in table.variables:
            counts[index if shared else list(table.classes), model.encoding.variables[variable].column] += 1
    across = np.flatnonzero(counts.any(axis=0))
    down = _largest(counts.sum(axis=1), max(1, MAX_CELLS // max(1, len(across))))
    shown = counts[np.ix_(down, across)]
    return Grid(
        rows=[names[index] for index in down],
        columns=[model.layout.names[index] for index in across],
        counts=shown.tolist(),
        shades=(shown / shown.max(initial=1)).round(2).tolist(),
        rows_left_out=len(names) - len(down),
    )


def tree(model: QuantizedNetwork) -> list[Node]:
    """A naive Bayes or TAN network as an outline: the class, then each column indented under its parent."""
    variables = model.encoding.variables
    parents: dict[int, int | None] = {}
    notes = {}
    for table in model.tables:
        *conditions, column = (variables[index].column for index in table.variables)
        for condition in conditions:
            parents.setdefault(condition, None)  # unless it turns out to have a table of its own
        parents[column] = conditions[0] if conditions else None
        notes[column] = " × ".join(map(str, model.encoding.shape(table.variables))) + " bins"
    children = defaultdict(list)
    for column, parent in sorted(parents.items(), reverse=True):
        children[parent].append(column)

    nodes = [Node(model.layout.label or "class", "the class", _INDENT // 2, _LINE // 2, "")]
    waiting = [(column, nodes[0]) for column in children[None]]
    while waiting:
        column, above = waiting.pop()
        x, y = above.x + _INDENT, nodes[-1].y + _LINE
        note = notes.get(column, "only a parent")
        nodes.append(Node(model.layout.names[column], note, x, y, f"M{above.x} {above.y}V{y}H{x}"))
        waiting += [(child, nodes[-1]) for child in children[column]]
    return nodes
