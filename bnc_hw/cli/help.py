"""`-h`, which fits one screen, and `--help`, which has every option in sections."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import click
import cloup


class Command(cloup.Command):
    """`jobs` has an example for each job, by its name. `usual` names the options that `-h` shows."""

    def __init__(
        self, *arguments: Any, jobs: Mapping[str, str], usual: Sequence[str] = (), **settings: Any
    ) -> None:
        self.jobs, self.usual = jobs, usual
        short = click.Option(
            ["-h"],
            is_flag=True,
            is_eager=True,
            expose_value=False,
            callback=self._show_short_help,
            help="Show the usual options and exit.",
        )
        settings["params"].append(short)
        super().__init__(*arguments, **settings)

    def format_help_text(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        super().format_help_text(ctx, formatter)
        self._format_jobs(formatter)

    def format_usual(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = {option.name: option for option in self.params if option.name in self.usual}
        records = [options[name].get_help_record(ctx) or ("", "") for name in self.usual]
        with formatter.section("The usual options"):
            formatter.write_dl([(spelling, _first_sentence(text)) for spelling, text in records])

    def _format_jobs(self, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.jobs))
        with formatter.section("Examples"):
            for job, words in self.jobs.items():  # never wrapped, so that each can be copied
                formatter.write(f"  {job:{width}}  bnc-hw {words}\n")

    def _show_short_help(self, ctx: click.Context, _option: click.Parameter, given: bool) -> None:
        if not given or ctx.resilient_parsing:
            return
        formatter = ctx.make_formatter()
        self.format_usage(ctx, formatter)
        formatter.write(f"\n  {self.get_short_help_str(limit=formatter.width)}\n")
        self._format_jobs(formatter)
        self.format_usual(ctx, formatter)
        click.echo(f"{formatter.getvalue()}\n`{ctx.command_path} --help` has the rest.")
        ctx.exit()


def command(name: str | None = None, **settings: Any) -> Callable[[Any], Command]:
    """A docstring's first sentence is the command's summary, which must fit one line of the list."""
    return cloup.command(name, cls=Command, **settings)


def _first_sentence(text: str) -> str:
    return text.partition("  [")[0].partition(". ")[0].removesuffix(".") + "."
