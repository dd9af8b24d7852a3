"""The public surface as plain data, in the form of released.json."""

import inspect
import json
from functools import reduce
from importlib import import_module
from pathlib import Path

import click

RELEASED = json.loads(Path(__file__).with_name("released.json").read_text(encoding="utf-8"))


def resolve(name):
    """The object that `module:attribute.attribute` names."""
    module, _, path = name.partition(":")
    return reduce(getattr, path.split("."), import_module(module))


def arguments(function):
    """Each argument's place, or None if it is keyword-only, and whether it must be given."""
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name not in ("self", "cls")]
    return {
        p.name: {"place": None if p.kind is p.KEYWORD_ONLY else place, "required": p.default is p.empty}
        for place, p in enumerate(parameters)
        if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)
    }


def flags(command):
    """Each spelling of a flag, with its choices if it has any, and otherwise whether it takes a value."""
    return {
        spelling: list(option.type.choices) if isinstance(option.type, click.Choice) else not option.is_flag
        for option in command.params
        if isinstance(option, click.Option)
        for spelling in (*option.opts, *option.secondary_opts)
    }


def missing_keys(report, *steps):
    """The released JSON keys of these steps that a command's report lacks."""
    return {key for step in steps for key in RELEASED["json_keys"][step].split()} - set(report)


def missing_attributes(value, kind):
    return {name for name in RELEASED["attributes"][kind].split() if not hasattr(value, name)}
