"""The options of every command that reads data files, and of those that learn a layout from one."""

from pathlib import Path

import click

from bnc_hw.cli.common import DATA_PATH, INPUT_FILE, Decorator, option_group
from bnc_hw.errors import InputError

_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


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


READER_OPTIONS = (
    "label",
    "label_from_file",
    "drop",
    "keep",
    "header_row",
    "delimiter",
    "decimal",
    "encoding",
    "sheet",
)
reader_options = option_group(
    click.option("--label", metavar="COLUMN", help="The column of class labels.  [default: the last]"),
    click.option(
        "--label-from-file",
        is_flag=True,
        help="Label each file's rows by its name or its folder's, as in walk_01.csv or walk/01.csv.",
    ),
    click.option("--drop", metavar="COLUMN", multiple=True, help="Leave this column out."),
    click.option(
        "--keep",
        metavar="COLUMN",
        multiple=True,
        help="Use this column although it looks like a group, an ID, a counter or a copy of the label. "
        "For the label column: take its classes as they are.",
    ),
    click.option(
        "--header-row",
        type=click.IntRange(min=0),
        metavar="N",
        callback=lambda ctx, _param, row: 0 if ctx.meta.get("no_header") else row,
        help="The row that names the columns, from 1.  [default: the first that spans the table]",
    ),
    click.option(
        "--no-header",
        is_flag=True,
        is_eager=True,
        expose_value=False,
        callback=lambda ctx, _param, given: ctx.meta.update(no_header=given),
        help="The first row is data. The columns are x0, x1 and so on.",
    ),
    click.option(
        "--delimiter",
        metavar="CHARACTER",
        callback=lambda _ctx, _param, text: _DELIMITER_NAMES.get(text, text),
        help="What separates cells: a character, tab or space.  [default: whichever of , ; | tab fits]",
    ),
    click.option(
        "--decimal",
        type=click.Choice([".", ","]),
        help="The decimal mark. The other may then group thousands.",
    ),
    click.option("--encoding", metavar="NAME", help="A text file's encoding.  [default: utf-8]"),
    click.option("--sheet", metavar="NAME", help="An Excel file's sheet.  [default: the first]"),
)


# These are for the commands that hold rows out or measure an accuracy. `group` is a reader's option.
group_option = click.option(
    "--group",
    metavar="COLUMN",
    help="Rows with the same value here, such as one person's, belong together. It is no input. "
    "With several files, `file` makes each a group.  [default: a column named like subject or session]",
)
split_options = option_group(
    group_option,
    click.option(
        "--ordered/--no-ordered",
        default=None,
        help="The rows are in order of time: hold out the last ones.  [default: if neighbours are alike]",
    ),
)


stream_options = option_group(
    click.option(
        "--window", type=int, metavar="N", help="The rows are a sensor's time steps: classify each N of them."
    ),
    click.option(
        "--hop", type=int, metavar="N", help="Steps from one window to the next.  [default: the window]"
    ),
    click.option(
        "--recording", metavar="COLUMN", help="A new recording starts where this changes, and with each file."
    ),
    click.option(
        "--clips", is_flag=True, help="One result a recording: on its first window, padded with zeros."
    ),
    click.option(
        "--rate",
        type=float,
        metavar="HZ",
        help="The steps a second to keep up with.  [default: a WAV file's]",
    ),
    click.option(
        "--clock-mhz", type=float, metavar="MHZ", help="The clock for --rate.  [default: the board's, or 12]"
    ),
)


def _parse_formats(_ctx: click.Context, _param: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise click.BadParameter(f"write COLUMN=FORMAT, such as speed=s16.8, not {pair!r}")
    return {name: text for name, _, text in (pair.rpartition("=") for pair in pairs)}


LAYOUT_OPTIONS = ("layout", "formats", "nullable", "categorical")
layout_options = option_group(
    click.option(
        "--layout",
        type=INPUT_FILE,
        help="Keep the columns, formats, codes and class order of this core.json or model.",
    ),
    click.option(
        "--format",
        "formats",
        metavar="COLUMN=FORMAT",
        multiple=True,
        callback=_parse_formats,
        help="A column's format on the wire, such as u8 or s16.8 (signed, 16 bits, 8 after the point).",
    ),
    click.option(
        "--nullable",
        metavar="COLUMN",
        multiple=True,
        help="Reserve a code for missing values in this column.",
    ),
    click.option("--categorical", metavar="COLUMN", multiple=True, help="Take this column as categories."),
)
