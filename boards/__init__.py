"""The boards that `build` knows. Each is a file that sets `board`, here or anywhere else."""

import runpy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bnc_hw.errors import BncError, InputError, import_extra
from bnc_hw.tools.synthesis.devices import find_device

if TYPE_CHECKING:
    from bnc_hw.rtl.area import Area
    from bnc_hw.rtl.spec import CoreSpec

__all__ = ["BOARDS", "Board", "find_board"]

_FILES = {path.stem.replace("_", "-"): path for path in sorted(Path(__file__).parent.glob("[a-z]*.py"))}
BOARDS = tuple(_FILES)
DEFAULT_BAUD = 115_200  # every USB serial adapter makes it


@dataclass(frozen=True, kw_only=True)
class Board:
    """An FPGA board with a clock and a UART.

    Args:
        platform: An Amaranth platform class with a default clock and the resource `uart` 0.
        device: Its chip, by a name that `bnc-hw synth --device` takes.
        program: The command that loads a bitstream, up to the file's name.
        name: Names the folder that a build writes. A board from a file takes the file's name.
    """

    platform: Any
    device: str
    program: str = "openFPGALoader"
    name: str = "board"

    def __post_init__(self) -> None:
        from amaranth.build import Platform, ResourceError

        find_device(self.device)
        if not (isinstance(self.platform, type) and issubclass(self.platform, Platform)):
            raise InputError(f"a board's platform must be an Amaranth platform class, not {self.platform!r}")
        try:
            self.platform().lookup("uart", 0)
            _ = self.clock_hz
        except (ResourceError, AttributeError) as error:
            raise InputError(f"a board needs a default clock and a UART: {error}") from error

    @property
    def clock_hz(self) -> float:
        return float(self.platform().default_clk_frequency)

    def overhead(self, spec: "CoreSpec") -> "Area":
        """An estimate of what the UART and its protocol add to a core."""
        from bnc_hw.rtl.uart.top import estimate_uart_area

        return estimate_uart_area(spec)


def find_board(board: "str | Path | Board") -> Board:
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
