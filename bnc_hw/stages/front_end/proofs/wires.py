"""Where a front end is cut into parts that are proved one by one.

A part's proof forces the wires that it reads, and the proof of the part that drives them watches the same
nets. All else is X to it. So a wrong connection between two stages fails like any other fault.
"""

from collections.abc import Iterable

from bnc_hw.stages.front_end.circuit.program import Program
from bnc_hw.tools.proofs.design import Cell, Design, Net
from bnc_hw.tools.proofs.results import ProofFailed
from bnc_hw.tools.proofs.symbolic.operators import memory_shape

_ROLES = ("data", "valid", "last", "ready")
_WIRES = {
    "step": ("code", "tlast"),
    "control": ("run", "next_step", "restart", "no_window"),
    "framing": (
        "has_window",
        "window_is_open",
        "window_starts_part",
        "window_part",
        "window_slot",
        "newest_slot",
    ),
    "filters": ("next_channel", "o_valid", "o_is_magnitude", "o_is_maximum", "o_value", "has_wrapped"),
    "totals": ("window_next", "total"),
    "statistics": ("statistic",),
    "features": ("address", "starts_line", "sum", "feature", "finished", "is_last"),
    "handover": ("advance", "sent", *(f"{way}_tables_{role}" for way in ("to", "from") for role in _ROLES)),
}
_PATTERNS = {wire: rf"u_{stage}\.{wire}" for stage, wires in _WIRES.items() for wire in wires}
_MAY_HAVE_NO_BITS = ("window_part", "window_slot", "newest_slot")
_WORDS = (
    "code",
    "o_value",
    "total",
    "statistic",
    "address",
    "sum",
    "feature",
    "to_tables_data",
    "from_tables_data",
)
_PINS = {
    "address": "RD_ADDR",
    "word": "RD_DATA",
    "writes": "WR_EN",
    "written_address": "WR_ADDR",
    "written_word": "WR_DATA",
}


class Wires:
    """A name is a port of the core, a stage's wire, or a memory's pins, such as `history_ram_address`."""

    def __init__(self, design: Design, program: Program) -> None:
        self.design, self.program = design, program

    def __getitem__(self, name: str) -> list[Net]:
        design = self.design
        if name in design.ports:
            return design.port_nets(name)
        if name in _MAY_HAVE_NO_BITS:
            return next(iter(design.find_wires(_PATTERNS[name]).values()), [])
        if name in _PATTERNS:
            nets = design.wire(_PATTERNS[name], "a part of the front end")
            if name.endswith("_line"):
                return nets[-1:]
            if len(nets) != 1 and name not in _WORDS:
                raise ProofFailed(f"{name} is no single bit")
            return nets
        if name == "next_newest_slot":
            return [design.registers.get(net, ["x"])[0] for net in self["newest_slot"]]
        if name == "reduction":
            return self["totals_ram_address"][: self.program.reduction_bits]
        if name == "step":  # the Verilog leaves this counter unnamed
            counts = design.registers_reading(self["next_step"])
            counts &= design.cone(
                self["history_ram_written_address"], stop=counts | {*self["instructions_rom_word"]}
            )
            return [net for net in design.registers if net in counts]
        memory, kind, pin = name.split("_", 2)
        return list(self.memory(f"{memory}_{kind}")["connections"][_PINS[pin]])

    def named(self, names: Iterable[str]) -> dict[str, list[Net]]:
        return {name: self[name] for name in names}

    def registers_between(self, inputs: Iterable[str], outputs: Iterable[str]) -> set[Net]:
        cuts = {net for name in inputs for net in self[name]}
        cone = self.design.cone([net for name in outputs for net in self[name]], stop=cuts)
        return (cone - cuts) & self.design.registers.keys()

    def memory(self, name: str) -> Cell:
        """A ROM, or a RAM with a word for every address. It is read at once, and written at the edge."""
        cells = [cell for own, cell in self.design.cells.items() if own.endswith(f".{name}")]
        if len(cells) == 1 and cells[0]["type"] == "$mem_v2":
            (size, _), nets = memory_shape(cells[0]), cells[0]["connections"]
            is_whole_ram = bool(nets["WR_EN"]) and size == 1 << len(nets["RD_ADDR"])
            if is_whole_ram if name.endswith("_ram") else not nets["WR_EN"]:
                return cells[0]
        raise ProofFailed(f"there is no memory {name} of the form that the proof knows")
