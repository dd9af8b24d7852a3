"""A discrete Bayesian network as plain data, whichever file or library it came from."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

import numpy as np
from numpy.typing import NDArray

from bnc_hw.data.names import listed
from bnc_hw.errors import InputError
from bnc_hw.model import Label

_SUM_TOLERANCE = 0.01  # files round their probabilities, as in 0.33, 0.33, 0.33


@dataclass(frozen=True, eq=False)
class Node:
    """`table` holds the probabilities, with an axis for each parent and a last one for the node's states."""

    states: tuple[Label, ...]
    parents: tuple[str, ...]
    table: NDArray[np.float64]


Nodes = dict[str, Node]
States = Mapping[str, Sequence[str]]  # each node's states, as a file declares them


def table_shape(name: str, parents: Sequence[str], states: States) -> tuple[int, ...]:
    for node in (*parents, name):
        if node not in states:
            raise InputError(f"the table of {name!r} names the node {node!r}, which is not declared")
        if not states[node]:
            raise InputError(f"node {node!r} has no states: only discrete nodes can be imported")
        if repeated := [state for state, count in Counter(states[node]).items() if count > 1]:
            raise InputError(f"node {node!r} has more than one state named {repeated[0]!r}")
    if len(set(parents)) < len(parents):
        raise InputError(f"the table of {name!r} names a parent twice: {listed(parents)}")
    return tuple(len(states[node]) for node in (*parents, name))


def parse_numbers(text: str, count: int, owner: str) -> NDArray[np.float64]:
    """Exactly `count` numbers, with white space or commas between them."""
    numbers = []
    for word in text.replace(",", " ").split():
        try:
            numbers.append(float(word))
        except ValueError:
            raise InputError(f"{owner} holds {word!r:.40}, which is not a number") from None
    if len(numbers) != count:
        raise InputError(f"{owner} has {len(numbers):,} numbers, and needs {count:,}")
    return np.array(numbers)


def parse_node(name: str, parents: Sequence[str], states: States, numbers: str) -> Node:
    """A node from its whole table as text, in which the node's own state changes fastest."""
    shape = table_shape(name, parents, states)
    table = parse_numbers(numbers, math.prod(shape), f"the table of {name!r}")
    return Node(tuple(states[name]), tuple(parents), table.reshape(shape))


def sums_to_one(table: NDArray[np.float64]) -> NDArray[np.bool_]:
    return np.isclose(table.sum(axis=-1), 1, atol=_SUM_TOLERANCE)


def check_network(states: States, nodes: Nodes) -> None:
    """Every declared node has a table of probabilities, and no node is its own ancestor."""
    if lacking := [name for name in states if name not in nodes]:
        raise InputError(f"there is no table for the node {listed(lacking)}")
    for name, node in nodes.items():
        valid = sums_to_one(node.table) & (node.table >= 0).all(axis=-1)
        if not valid.all():
            row = tuple(map(int, np.unravel_index(valid.argmin(), valid.shape)))
            given = ", ".join(
                f"{each}={states[each][at]}" for each, at in zip(node.parents, row, strict=True)
            )
            raise InputError(
                f"the probabilities of {name!r}{given and ' given ' + given} are "
                f"{listed(node.table[row].tolist())}: they must be 0 or more, and sum to 1"
            )
    try:
        TopologicalSorter({name: node.parents for name, node in nodes.items()}).prepare()
    except CycleError as error:
        raise InputError(f"its edges form a cycle: {' -> '.join(error.args[1])}") from error
