"""Arguments and output that the subcommands share."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from bnc_hw.errors import InputError
from bnc_hw.reports import Report as Report

Decorator = Callable[[Any], Any]


class _File(click.Path):
    """A file to read if it must exist, and else one to write. No command overwrites a file that it reads."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = Path(str(super().convert(value, param, ctx)))
        # Retraining may replace the model that pins its layout.
        if ctx and param and param.name != "layout" and path.is_file():
            for other, is_input in ctx.meta.setdefault("files", []):
                if is_input != self.exists and path.samefile(other):
                    raise InputError(f"the output would overwrite the input {path}: name another file")
            ctx.meta["files"].append((path, self.exists))
        return path


INPUT_FILE = _File(exists=True, dir_okay=False)
OUTPUT_FILE = _File(dir_okay=False)
CORE_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
OUTPUT_FOLDER = click.Path(file_okay=False, path_type=Path)

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")


def option_group(*options: Decorator) -> Decorator:
    """Several options as one decorator, for the steps that `compile` shares with their own commands."""

    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def take(options: dict[str, Any], names: Sequence[str]) -> Mapping[str, Any]:
    """Move one step's options out of all that a command was given."""
    return {name: options.pop(name) for name in names}


def typed(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that the user gave. The rest are the library's to choose, whatever their defaults."""
    source = click.get_current_context().get_parameter_source
    return {name: value for name, value in options.items() if source(name) is not ParameterSource.DEFAULT}
