"""`--help` for a command with many flags: in sections by purpose, with the few that matter first."""

from collections.abc import Sequence
from typing import Any

import click

from bnc_hw.cli.common import Decorator


def section(title: str, *options: Decorator) -> Decorator:
    """These options, under a heading of their own."""

    def decorate(function: Any) -> Any:
        known = len(getattr(function, "__click_params__", ()))
        for option in reversed(options):
            function = option(function)
        for parameter in function.__click_params__[known:]:
            parameter.section = title
        return function

    return decorate


class SectionedCommand(click.Command):
    """`usual` names the parameters that most runs need. They come first, and then each `section`."""

    def __init__(self, *arguments: Any, usual: Sequence[str], **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._usual = usual

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        parameters = {each.name: each for each in self.get_params(ctx) if isinstance(each, click.Option)}
        sections = {"The usual options": [parameters.pop(name) for name in self._usual]}
        for parameter in sorted(parameters.values(), key=lambda each: not hasattr(each, "section")):
            sections.setdefault(getattr(parameter, "section", "Other options"), []).append(parameter)
        for title, members in sections.items():
            rows = [row for parameter in members if (row := parameter.get_help_record(ctx))]
            with formatter.section(title):
                formatter.write_dl(rows, col_max=24)
