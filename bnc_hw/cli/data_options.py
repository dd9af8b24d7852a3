"""The arguments and flags of every command that reads data files."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from bnc_hw.cli.common import DATA_PATH, Decorator
from bnc_hw.cli.flags import section
from bnc_hw.errors import InputError
from bnc_hw.options.data import ReadingOptions, SplitOptions


def data_argument(*, required: bool = True, name: str = "DATA") -> Decorator:
    """DATA: files and folders. The command gets them as the list `data`, or None if there are none."""
    metavar = f"{name}..." if required else f"[{name}]..."
    return click.argument(
        "data", metavar=metavar, nargs=-1, type=DATA_PATH, required=required, callback=_data
    )


def _data(ctx: click.Context, _param: click.Parameter, paths: tuple[Path, ...]) -> list[Path] | None:
    """Keep test rows out of DATA, where a shell puts all but the first file of `--test test/*.csv`."""
    words = ctx.meta.get("arguments", [])
    for option, test, following in zip(words, words[1:], [*words[2:], ""], strict=False):
        if option != "--test":
            continue
        if len(paths) > 1 and following and Path(following) in paths:
            raise InputError(
                f"--test takes one file or folder, so {following} would be trained on. "
                "Put the test files in a folder, and DATA before --test"
            )
        for folder in filter(Path.is_dir, paths):
            if folder.resolve() in Path(test).resolve().parents:
                raise InputError(f"--test {test} lies in {folder}, so it would be trained on: move it out")
    return list(paths) or None


def data_name(data: list[Path]) -> str:
    """DATA as a title names it."""
    more = f" and {len(data) - 1:,} more" if len(data) > 1 else ""
    return click.format_filename(data[0].absolute().name) + more


held_out_option = click.option(
    "--test", type=DATA_PATH, help="Labelled rows to report on.  [default: a fifth of the data]"
)
_no_header_option = click.option(
    "--no-header",
    "header_row",
    flag_value=0,
    default=None,
    help="The first row is data. The columns are x0, x1 and so on.",
)
reading_section = section(ReadingOptions, _no_header_option)
grouped_reading_section = section(ReadingOptions, _no_header_option, SplitOptions.only("group"))


def reading_of(options: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords of the file readers, for a command that measures a model."""
    return {**ReadingOptions.of(options).given, "group": options["group"]}
