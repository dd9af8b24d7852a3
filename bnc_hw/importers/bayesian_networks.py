"""Any discrete Bayesian network as a classifier of one of its nodes."""

import math
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnc_hw.data.binning import category_variable
from bnc_hw.data.layouts import category_column
from bnc_hw.data.names import NameFinder, listed
from bnc_hw.errors import BncWarning, InputError, import_extra
from bnc_hw.importers.network_files import read_network
from bnc_hw.importers.nodes import Node, Nodes
from bnc_hw.importers.zeros import LogTable, finite_network
from bnc_hw.model import Encoding, Layout, Network, limits


def from_pgmpy(model: Any, label: Any) -> Network:
    """The classifier of the node `label`, from a pgmpy network or from a BIF, XMLBIF, NET or XDSL file.

    Given its Markov blanket, a node is independent of the rest. So the columns are the blanket's nodes,
    sorted by name, and the tables are those of the node and of its children.
    """
    nodes = read_network(Path(model)) if isinstance(model, str | Path) else _pgmpy_nodes(model)
    target = NameFinder(list(nodes))(str(label))
    if target is None:
        raise InputError(f"the network has no node {label!r}. Its nodes are {listed(sorted(nodes), 40)}")
    return node_classifier(nodes, target)


def _pgmpy_nodes(network: Any) -> Nodes:
    models = import_extra("pgmpy.models", extra="pgmpy")
    if not isinstance(network, models.DiscreteBayesianNetwork):
        raise InputError(f"cannot import a {type(network).__name__}, only pgmpy's DiscreteBayesianNetwork")
    if not network.nodes:
        raise InputError("the network has no nodes")
    try:
        network.check_model()
    except ValueError as error:
        raise InputError(f"the network is incomplete or inconsistent: {error}") from error
    return {
        str(cpd.variable): Node(
            tuple(cpd.state_names[cpd.variable]),
            tuple(map(str, cpd.variables[1:])),
            np.moveaxis(np.asarray(cpd.values, dtype=np.float64), 0, -1),
        )
        for cpd in network.cpds
    }


def node_classifier(nodes: Nodes, target: str) -> Network:
    children = sorted(name for name, node in nodes.items() if target in node.parents)
    families = [(*nodes[name].parents, name) for name in (target, *children)]
    blanket = sorted(set().union(*families) - {target}) or [_placeholder(nodes, target)]
    _check_size(nodes, families, target)

    columns = tuple(category_column(name, nodes[name].states) for name in blanket)
    variables = [
        category_variable(index, column, range(column.unknown_code)) for index, column in enumerate(columns)
    ]
    classes = nodes[target].states
    encoding = Encoding(Layout(columns, classes, target), tuple(variables))
    positions = {name: index for index, name in enumerate(blanket)}
    tables = [_log_table(family, nodes[family[-1]].table, target, positions) for family in families]
    log_prior = np.zeros(len(classes)) if nodes[target].parents else tables.pop(0)[1][0]
    return finite_network(encoding, log_prior, tables, {"imported_from": "pgmpy"})


def _placeholder(nodes: Nodes, target: str) -> str:
    """A model needs a column. For a node without edges, another node stands in, unused."""
    if len(nodes) == 1:
        raise InputError(f"the network has no node but {target!r} to predict it from")
    message = f"node {target!r} has no edges, so its prior alone decides, whatever the input"
    warnings.warn(message, BncWarning, stacklevel=4)
    return min(nodes.keys() - {target})


def _check_size(nodes: Nodes, families: list[tuple[str, ...]], target: str) -> None:
    """Every node but the class has one more bin, for unknown."""
    sizes = [math.prod(len(nodes[name].states) + (name != target) for name in family) for family in families]
    owner = f"the Markov blanket of {target!r}"
    limits.TABLE_ENTRIES.check(max(sizes), owner)
    limits.MODEL_ENTRIES.check(sum(sizes), owner)


def _log_table(
    family: tuple[str, ...], table: NDArray[np.float64], target: str, positions: dict[str, int]
) -> LogTable:
    """The table of the family's last node, with its axes in the order of the columns, and the class last."""
    inputs = sorted(set(family) - {target})
    values = np.ascontiguousarray(table.transpose([family.index(name) for name in (*inputs, target)]))
    for axis, name in enumerate(inputs):
        values = np.concatenate([values, _unknown_state(values, axis, is_child=name == family[-1])], axis)
    with np.errstate(divide="ignore"):
        return tuple(positions[name] for name in inputs), np.log(values).reshape(-1, values.shape[-1])


def _unknown_state(values: NDArray[np.float64], axis: int, *, is_child: bool) -> NDArray[np.float64]:
    """An unknown child is summed out, which leaves 1. An unknown parent has each of its states equally."""
    mean = values.mean(axis=axis, keepdims=True)
    return np.ones_like(mean) if is_child else mean
