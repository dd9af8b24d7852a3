"""The boards that `build` knows. Each is a file that sets `board`, here or anywhere else."""

import runpy
from dataclasses import replace
from pathlib import Path

from bnc_hw.errors import BncError, InputError, import_extra
from bnc_hw.tools.board.description import Board

__all__ = ["BOARDS", "Board", "find_board"]

_FILES = {path.stem.replace("_", "-"): path for path in sorted(Path(__file__).parent.glob("[a-z]*.py"))}
BOARDS = tuple(_FILES)
DEFAULT_BAUD = 115_200  # every USB serial adapter makes it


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
