"""Hugin's NET language, as far as it describes discrete chance nodes with tables."""

import re
import warnings
from dataclasses import replace
from itertools import pairwise

import numpy as np

from bnc_hw.data.names import listed
from bnc_hw.errors import BncWarning, InputError
from bnc_hw.importers.nodes import Nodes, States, parse_node, sums_to_one

_COMMENT = re.compile(r'("[^"]*")|%[^\n]*|/\*.*?\*/|//[^\n]*', re.DOTALL)
_STATEMENT = re.compile(
    r"""
      "[^"]*"  # the text of an attribute that we do not need
    | \b(?P<kind>continuous\s+node|node|decision|utility|function) \s+ (?P<node>[\w-]+) \s* \{
    | \binstance \s+ (?P<instance>\w+) \s* :
    | \bpotential \s* \( (?P<family>[^()]+) \)
    | \b(?P<key>states|subtype|state_values|data) \s* = \s*
      (?P<value> \([^()"}]*\)(?=\s*;) | (?:"[^"]*"|[^;"}])* )  # pyAgrum leaves states like [0;5[ unquoted
    """,
    re.VERBOSE,
)

Attributes = dict[str, str]


def read_net(text: str) -> tuple[States, Nodes]:
    declarations, potentials = _blocks(_COMMENT.sub(lambda found: found[1] or " ", text))
    states = {name: _states(name, attributes) for name, attributes in declarations.items()}
    nodes, normalized = {}, []
    for (name, *parents), attributes in potentials.items():
        if "data" not in attributes:
            raise InputError(f"the potential of {name!r} has no `data`: generate its table, and save again")
        node = parse_node(name, parents, states, re.sub("[()]", " ", attributes["data"]))
        if not sums_to_one(node.table).all():  # Hugin takes counts and percentages, and normalizes them
            sums = node.table.sum(axis=-1, keepdims=True)
            node = replace(node, table=node.table / np.where(sums > 0, sums, 1))
            normalized.append(name)
        nodes[name] = node
    if normalized:
        message = f"the rows of {listed(normalized)} do not sum to 1, so each is divided by its sum"
        warnings.warn(message, BncWarning, stacklevel=4)
    return states, nodes


def _blocks(text: str) -> tuple[dict[str, Attributes], dict[tuple[str, ...], Attributes]]:
    """The attributes of each node, and of each potential by its node and parents."""
    declarations: dict[str, Attributes] = {}
    potentials: dict[tuple[str, ...], Attributes] = {}
    attributes: Attributes = {}
    for statement in _STATEMENT.finditer(text):
        if statement["kind"] == "node":
            attributes = declarations[statement["node"]] = {}
        elif name := statement["node"] or statement["instance"]:
            kind = (statement["kind"] or "instance").split()[0]
            raise InputError(f"node {name!r} is of the kind `{kind}`: make it a discrete chance node")
        elif family := tuple(re.findall(r"[\w-]+", statement["family"] or "")):
            attributes = potentials[family] = {}
        elif statement["key"]:
            attributes[statement["key"]] = statement["value"].strip()
    return declarations, potentials


def _items(text: str) -> list[str]:
    return [item.strip('"') for item in re.findall(r'"[^"]*"|[^\s(),"]+', text)]


def _states(name: str, attributes: Attributes) -> list[str]:
    """The states' labels. Boolean, numbered and interval nodes often leave them empty."""
    labels = _items(attributes.get("states", ""))
    if any(labels):
        return labels
    values = _items(attributes.get("state_values", ""))
    match attributes.get("subtype"):
        case "boolean":
            return ["false", "true"]
        case "number":
            return values
        case "interval":
            names = [f"{low}<=x<{high}" for low, high in pairwise(values)]
            message = f"the states of {name!r} are named {listed(names)}. Give those names, not raw numbers"
            warnings.warn(message, BncWarning, stacklevel=1)
            return names
    return labels
