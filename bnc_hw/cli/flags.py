"""Flags from groups of options. One that is not given is None, and the library knows its default."""

from dataclasses import replace
from typing import Any

import click
import cloup

from bnc_hw.cli.common import INPUT_FILE, OUTPUT_FILE, Decorator
from bnc_hw.errors import flag
from bnc_hw.options.group import OptionGroup
from bnc_hw.options.parameter import InputFile, OutputFile, Parameter

_TYPES: dict[type, Any] = {int: click.INT, float: click.FLOAT, InputFile: INPUT_FILE, OutputFile: OUTPUT_FILE}
_METAVARS: dict[type, str] = {int: "N", float: "X"}


def section(*members: Any, heading: str = "", note: str | None = None) -> Decorator:
    """A section of `--help`, from groups and single flags. By default it has the first group's heading."""
    flags: list[Decorator] = []
    for member in members:
        if isinstance(member, type) and issubclass(member, OptionGroup):
            heading = heading or member.HEADING
            flags += [option(name, each) for name, each in member.parameters().items() if each.flags != ()]
        else:
            flags.append(member)
    return cloup.option_group(heading or "Input and output", *flags, help=note)


def option(name: str, parameter: Parameter, *, required: bool = False, **changes: Any) -> Decorator:
    """One parameter's flag. `changes` replace its fields for this command alone."""
    parameter = replace(parameter, **changes)

    def convert(_ctx: click.Context, _option: click.Parameter, value: Any) -> Any:
        if value is None or value == ():
            return None
        try:
            return parameter.check(name, parameter.parse(value) if parameter.parse else value)
        except ValueError as error:
            raise click.BadParameter(str(error)) from None

    settings: dict[str, Any] = {"help": parameter.description, "callback": convert}
    if parameter.kind is bool:
        can_be_on = parameter.default is not False or parameter.axis  # a search may switch an axis on
        spelling = f"{flag(name)}/{flag(name, False)}" if can_be_on else flag(name)
        return click.option(spelling, name, is_flag=True, default=None, **settings)
    kind = int if parameter.parse is int else parameter.kind  # click has the plainer message
    return click.option(
        *parameter.flags or [flag(name)],
        name,
        type=click.Choice(parameter.choices) if parameter.choices else _TYPES.get(kind, click.STRING),
        metavar=parameter.metavar or (None if parameter.choices else _METAVARS.get(parameter.kind)),
        multiple=parameter.repeats,
        required=required,
        **settings,
    )
