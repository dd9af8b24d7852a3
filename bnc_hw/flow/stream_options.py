"""What `compile` chooses for a stream, where the user has not."""

from dataclasses import replace
from typing import Any

from bnc_hw.boards import Board
from bnc_hw.errors import InputError
from bnc_hw.model.recordings import Framing
from bnc_hw.rtl.spec import default_arch
from bnc_hw.stages.front_end.learn import with_default_tables
from bnc_hw.stages.front_end.learn.size_limits import FULL_BRAMS
from bnc_hw.tools.synthesis.devices import find_device

Options = dict[str, Any]


def searches(limits: Options, board: Board | None, *, stream: bool) -> bool:
    """A board is a budget too. But a stream's default core fits most, and needs no validation rows."""
    if limits or board is None:
        return bool(limits)
    return not stream or (find_device(board.device).brams or 0) < FULL_BRAMS


def with_stream_defaults(
    steps: dict[str, Options], framing: Framing, board: Board | None, clock_mhz: float | None
) -> Framing:
    """Fill in the options of the `steps`, and give the framing with the board's clock."""
    steps["core"].setdefault("arch", default_arch(steps["core"], stream=True))
    if not searches(steps["limits"], board, stream=True):
        rounds = set(steps["widths"]) - {"sum_bits", "exact_sums"}
        steps["training"] = with_default_tables(steps["training"], quantized=not rounds)
    if board is None:
        return framing
    board_mhz = board.clock_hz / 1e6
    if clock_mhz not in (None, board_mhz):
        raise InputError(f"the {board.name} runs at {board_mhz:g} MHz: leave --clock-mhz out")
    if steps["synthesis"].setdefault("device", board.device) != board.device:
        raise InputError(f"the {board.name} carries the {board.device}: leave --device out")
    return replace(framing, clock_mhz=board_mhz)
