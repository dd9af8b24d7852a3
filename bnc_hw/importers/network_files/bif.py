"""BIF, as bnlearn, pgmpy, pyAgrum and JavaBayes write it."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from bnc_hw.data.names import NameFinder, listed
from bnc_hw.errors import InputError
from bnc_hw.importers.nodes import Node, Nodes, States, parse_numbers, table_shape
from bnc_hw.model import limits

_QUOTED = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_COMMENT = re.compile(rf"({_QUOTED})|/\*.*?\*/|(?<!\w:)//[^\n]*", re.DOTALL)  # but no URL
_INTERVAL = r"[(\[\]] *[-+]?(?:[\d.][-+\d.eE]*|[Ii]nf) *, *[-+]?(?:[\d.][-+\d.eE]*|[Ii]nf) *[)\]\[]"
_NUMBERS = r"(?:[-+.\d]|(?i:nan?)\b)[^;(){}]*?(?=[;(){}]|\bproperty\b|\Z)"
_STATEMENT = re.compile(
    rf"""
      \bnetwork\b [^{{}};]* \{{
    | \bproperty\b (?:{_QUOTED}|[^;\n])*
    | \bvariable \s+ (?P<variable>[^{{}};]+) \{{
    | \btype \s+ \w+ \s* \[ [\s\d]* \] \s* \{{ (?P<states>[^}}]*) \}}
    | \bprobability \s* \( (?P<family>[^{{}};]*) \) \s* \{{
    | (?: \b(?P<keyword>table|default)\s | \( (?P<condition>[^{{}};]*?) \) ) \s* (?P<numbers>{_NUMBERS})
    """,
    re.VERBOSE,
)

Statement = re.Match[str]


def read_bif(text: str) -> tuple[States, Nodes]:
    text = _COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    states: dict[str, list[str]] = {}
    blocks: list[tuple[Statement, list[Statement]]] = []  # each `probability` line, and its rows
    variable = None
    for statement in _STATEMENT.finditer(text):
        if statement["variable"]:
            variable = _unquoted(statement["variable"])
            states[variable] = []
        elif statement["family"]:
            variable = None
            blocks.append((statement, []))
        elif statement["states"] and variable is not None:
            states[variable] = _names(statement["states"])
        elif statement["numbers"] and variable is None and blocks:
            blocks[-1][1].append(statement)

    nodes, find = {}, NameFinder(list(states))
    for heading, rows in blocks:
        with _naming_line(heading):
            name, *parents = _family(heading["family"], find)
        nodes[name] = _node(name, parents, states, heading, rows)
    return states, nodes


@contextmanager
def _naming_line(statement: Statement) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        line = statement.string.count("\n", 0, statement.start()) + 1
        raise InputError(f"line {line:,}: {error}") from error


def _unquoted(name: str) -> str:
    return name.replace('"', " ").strip()


def _names(text: str) -> list[str]:
    """Split at commas, or at spaces if there are none. Quotes and intervals such as (0,5] stay whole."""
    whole = rf"(?<![^\s,]){_QUOTED}|{_INTERVAL}"  # the quote in 12" opens nothing
    names = re.findall(rf"(?:{whole}|[^,])+", text)
    if names == [text]:
        names = re.findall(rf"(?:{whole}|\S)+", text)
    return [name for name in map(_unquoted, names) if name]


def _family(text: str, find: NameFinder) -> list[str]:
    """A node and its parents, from `a | b, c` or the older `a b c`. Some files vary the letter case."""
    names = []
    for part in text.split("|"):
        names += [_unquoted(part)] if find(_unquoted(part)) else _names(part)
    if not names:
        raise InputError("the table names no node")
    return [find(name) or name for name in names]


def _node(name: str, parents: list[str], states: States, heading: Statement, rows: list[Statement]) -> Node:
    with _naming_line(heading):
        shape = table_shape(name, parents, states)
        if any(row["keyword"] == "default" for row in rows):  # a short file could then fill all memory
            limits.TABLE_ENTRIES.check(math.prod(shape), f"node {name!r}")
        elif math.prod(shape) > len(heading.string):
            raise InputError(f"the table of {name!r} lacks most of its {math.prod(shape):,} numbers")
    table, given = np.zeros(shape), np.zeros(shape[:-1], dtype=bool)
    for row in sorted(rows, key=lambda row: row["keyword"] != "default"):  # the others override the default
        with _naming_line(row):
            if row["keyword"] == "table":  # here the node's own state changes slowest
                numbers = parse_numbers(row["numbers"], table.size, f"the table of {name!r}")
                table[...], given[...] = numbers.reshape(shape[-1], -1).T.reshape(shape), True
            else:
                index = () if row["keyword"] else _row_index(row["condition"], parents, states)
                table[index] = parse_numbers(row["numbers"], shape[-1], f"this row of {name!r}")
                given[index] = True
    if not given.all():
        first = map(int, np.unravel_index(given.argmin(), given.shape))
        condition = ", ".join(states[parent][at] for parent, at in zip(parents, first, strict=True))
        with _naming_line(heading):
            raise InputError(f"the table of {name!r} has no numbers{condition and f' for ({condition})'}")
    return Node(tuple(states[name]), tuple(parents), table)


def _row_index(condition: str, parents: Sequence[str], states: States) -> tuple[int, ...]:
    named = [_unquoted(condition)] if len(parents) == 1 else _names(condition)
    if len(named) != len(parents):
        raise InputError(f"the row ({condition}) must name one state for each of {len(parents)} parents")
    for parent, state in zip(parents, named, strict=True):
        if state not in states[parent]:
            raise InputError(f"node {parent!r} has no state {state!r}, only {listed(states[parent])}")
    return tuple(states[parent].index(state) for parent, state in zip(parents, named, strict=True))
