"""The chips that `synthesize` knows: how Yosys maps to each family, and what each chip holds."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from bnc_hw.errors import InputError
from bnc_hw.rtl import target
from bnc_hw.rtl.target import Target


@dataclass(frozen=True, eq=False, kw_only=True)
class Family:
    """`weights` says, for each figure of a report, what one cell of a matching type adds to it."""

    name: str
    target: Target
    synth: str
    weights: Mapping[str, Mapping[str, int]]
    cell_models: str | None = None  # in Yosys's share folder, for a family whose netlists we can simulate
    nextpnr: str | None = None
    logic_cell: str | None = None  # nextpnr's name for it

    def count(self, figure: str, cells: Mapping[str, int]) -> int:
        return sum(
            weight * number
            for pattern, weight in self.weights[figure].items()
            for cell, number in cells.items()
            if re.fullmatch(pattern, cell)
        )


XC7 = Family(
    name="xc7",
    target=target.XC7,
    synth="synth_xilinx -family xc7 -flatten -nodsp -noiopad",
    weights={
        "luts": {  # a LUT RAM counts as the LUTs that it takes (AMD's UG474)
            r"LUT[1-6]|INV|SRLC?\d+E?|RAM(32|64)X1S(_1)?": 1,
            r"(RAM(32|64)X1D|RAM128X1S)(_1)?": 2,
            "RAM(32|64)M|RAM128X1D|RAM256X1S": 4,
        },
        "ffs": {r"FD[RSCP]E(_1)?": 1},
        "brams": {"RAMB18E1": 1, "RAMB36E1": 2},
        "carries": {"CARRY4": 1},
    },
    cell_models="xilinx/cells_sim.v",
)
ICE40 = Family(
    name="ice40",
    target=target.ICE40,
    synth="synth_ice40",
    weights={
        "luts": {"SB_LUT4": 1},
        "ffs": {r"SB_DFF\w*": 1},
        "brams": {r"SB_RAM40_4K\w*": 1},
        "carries": {"SB_CARRY": 1},
    },
    cell_models="ice40/cells_sim.v",
    nextpnr="nextpnr-ice40",
    logic_cell="ICESTORM_LC",
)
ECP5 = Family(
    name="ecp5",
    target=target.ECP5,
    synth="synth_ecp5 -nodsp -nowidelut",  # wide LUTs cost a parallel core 30% more
    weights={
        "luts": {"LUT4": 1, "CCU2C": 2, "TRELLIS_DPR16X4": target.ECP5.lut_ram_luts},
        "ffs": {"TRELLIS_FF": 1},
        "brams": {"DP16KD|PDPW16KD": 1},
        "carries": {"CCU2C": 1},
    },
    nextpnr="nextpnr-ecp5",
    logic_cell="TRELLIS_COMB",
)
GOWIN = Family(  # its placer wants a board's pins, so only `build` gives a clock rate
    name="gowin",
    target=target.GOWIN,
    synth="synth_gowin -noiopads -nowidelut",
    weights={
        "luts": {"LUT[1-4]|ALU": 1, r"RAM16\w+": target.GOWIN.lut_ram_luts},
        "ffs": {r"DFF\w*": 1},
        "brams": {r"(SP|SDP|DP|pROM)(X9)?B?": 1},
        "carries": {"ALU": 1},
    },
    logic_cell="LUT4",
)


@dataclass(frozen=True)
class Device:
    """`luts` and `brams` are the chip's capacity, and None for a whole family."""

    name: str
    family: Family
    luts: int | None = None
    brams: int | None = None
    nextpnr_options: tuple[str, ...] = ()
    level_ns: float = 1.0  # about what one LUT and its routing take, until a placed core says better

    @property
    def bram_luts(self) -> int:
        """What a block RAM counts as: the same share of a chip's LUTs, or else the LUTs that hold as much."""
        if self.luts and self.brams:
            return round(self.luts / self.brams)
        return self.target.bram_bits >> self.lut_inputs

    def area(self, luts: int, brams: int) -> int:
        """LUTs and block RAMs as one figure, by which searches and sweeps compare cores."""
        return luts + self.bram_luts * brams

    @property
    def target(self) -> Target:
        return self.family.target

    @property
    def lut_inputs(self) -> int:
        return self.target.lut_inputs

    @property
    def ffs(self) -> int | None:
        return self.luts and round(self.luts * self.target.ffs_per_lut)


DEVICES = {
    device.name: device
    for device in (
        Device("xc7", XC7, level_ns=0.65),
        Device("xc7a35t", XC7, 20_800, 100, level_ns=0.65),
        Device("xc7a100t", XC7, 63_400, 270, level_ns=0.65),
        Device("ice40hx1k", ICE40, 1_280, 16, ("--hx1k", "--package", "tq144"), level_ns=1.4),
        Device("ice40up5k", ICE40, 5_280, 30, ("--up5k", "--package", "sg48"), level_ns=3.4),
        Device("ice40hx8k", ICE40, 7_680, 32, ("--hx8k", "--package", "ct256"), level_ns=1.4),
        Device("ecp5-12k", ECP5, 12_000, 32, ("--12k", "--package", "CABGA381")),
        Device("ecp5-25k", ECP5, 24_288, 56, ("--25k", "--package", "CABGA381")),
        Device("ecp5-45k", ECP5, 43_848, 108, ("--45k", "--package", "CABGA381")),
        Device("ecp5-85k", ECP5, 83_640, 208, ("--85k", "--package", "CABGA381")),
        Device("gw1nr-9", GOWIN, 8_640, 26),
    )
}


def find_device(name: str) -> Device:
    if name not in DEVICES:
        raise InputError(f"the device must be one of {', '.join(DEVICES)}, not {name!r}")
    return DEVICES[name]
