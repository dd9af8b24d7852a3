"""The boards that `build` knows. Each is a file that sets `board`, here or anywhere else."""

# ruff: noqa: RUF009  (each call gives a `dataclasses.field`)

import runpy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bnc_hw.errors import BncError, InputError, import_extra
from bnc_hw.options.group import OptionGroup
from bnc_hw.options.parameter import Parameter
from bnc_hw.tools.board.description import Board

__all__ = ["BOARDS", "Board", "find_board"]

_FILES = {path.stem.replace("_", "-"): path for path in sorted(Path(__file__).parent.glob("[a-z]*.py"))}
BOARDS = tuple(_FILES)


@dataclass(frozen=True, kw_only=True)
class BoardOptions(OptionGroup):
    HEADING = "The board"

    board: Any = Parameter(
        object,
        None,
        f"The board to fit, and to build for. One of {', '.join(BOARDS)}, or a board's Python file.",
        metavar="NAME|FILE",
    ).field()
    # Every USB serial adapter makes the default.
    baud: int = Parameter(
        int, 115_200, "The UART's rate. `build` and `run` must be given the same.", 300, 10**8
    ).field()


def find_board(board: str | Path | Board) -> Board:
    """One of `BOARDS`, or the board in a Python file. The file is run, so it must be one that you trust."""
    if isinstance(board, Board):
        return board
    if str(board) in _FILES:
        import_extra("amaranth_boards", extra="boards")
        return _load(_FILES[str(board)], str(board))
    path = Path(board)
    if path.suffix != ".py":
        raise InputError(f"the board must be one of {', '.join(BOARDS)} or a .py file, not {str(board)!r}")
    if not path.is_file():
        raise InputError(f"the board file {path} does not exist")
    return _load(path, path.stem)


def _load(path: Path, name: str) -> Board:
    try:
        board = runpy.run_path(str(path)).get("board")
    except Exception as error:  # a user's code can raise anything
        cause = error if isinstance(error, BncError) else f"{type(error).__name__}: {error}"
        raise InputError(f"the board file {path} failed: {cause}") from error
    if not isinstance(board, Board):
        raise InputError(f"the board file {path} must set `board = bnc_hw.boards.Board(...)`")
    return replace(board, name=name)
