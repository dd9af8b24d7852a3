"""Arguments and output that the subcommands share."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from bnc_hw.errors import InputError

Decorator = Callable[[Any], Any]


class _Path(click.Path):
    """A path to read if it must exist, and else one to write. No command overwrites a file that it reads.

    `members` gives the files of a folder that count as read or written with it.
    """

    def __init__(
        self, *, exists: bool, members: Callable[[Path], Iterable[Path]] | None = None, or_file: bool = False
    ) -> None:
        super().__init__(exists=exists, file_okay=or_file or members is None, dir_okay=members is not None)
        self._members = members or (lambda path: [path])

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = Path(str(super().convert(value, param, ctx)))
        if ctx and param and not (param.name == "layout" and _holds_a_model(path)):
            seen = ctx.meta.setdefault("files", {True: [], False: []})
            for file in filter(Path.is_file, self._members(path)):
                if any(map(file.samefile, seen[not self.exists])):
                    raise InputError(f"the output would overwrite the input {file}: name another file")
                seen[self.exists].append(file)
        return path


def _holds_a_model(path: Path) -> bool:
    """Retraining may replace the model that pins its layout, but not a core's manifest."""
    return path.is_file() and b'"model_hash":' not in path.read_bytes()


def _data_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    from bnc_hw.data.files.folders import folder_contents

    return folder_contents(path)[0]


INPUT_FILE = _Path(exists=True)
DATA_PATH = _Path(exists=True, members=_data_files, or_file=True)
OUTPUT_FILE = _Path(exists=False)
CORE_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
OUTPUT_FOLDER = _Path(exists=False, members=lambda folder: [folder / "points.csv"])  # all that reads as data

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
folder_option = click.option(
    "-o", "--output", type=OUTPUT_FOLDER, required=True, help="The folder to write the core to."
)
model_option = click.option(
    "-o", "--output", type=OUTPUT_FILE, required=True, help="The model file to write."
)
model_argument = click.argument("model_file", metavar="MODEL", type=INPUT_FILE)
core_argument = click.argument("folder", metavar="DIR", type=CORE_FOLDER)
