"""A core's options, each with its range and default. `check_options` knows which go together."""

from collections.abc import Mapping
from dataclasses import dataclass

from bnc_hw.errors import InputError
from bnc_hw.options.group import OptionGroup
from bnc_hw.options.limits import MAX_LATENCY
from bnc_hw.options.parameter import Parameter
from bnc_hw.rtl import ARCHITECTURES, BUSES, SENSORS
from bnc_hw.rtl.target import BY_LUT_INPUTS


def _parse_capacity(text: str) -> float | dict[str, int]:
    try:
        if "=" not in text:
            return float(text)
        return {name.strip(): int(count) for name, count in (size.split("=") for size in text.split(","))}
    except ValueError:
        raise ValueError(
            f"{text!r} is neither a factor, as 2, nor sizes, as tests=1000,cycles=9000"
        ) from None


@dataclass(frozen=True, kw_only=True)
class CoreOptions(OptionGroup):
    HEADING = "The core"

    name: str = Parameter(str, "bnc", "The name of the Verilog module and its files.", metavar="NAME").field()
    arch: str | None = Parameter(
        str,
        None,
        "; ".join(f"{name} {each.summary}" for name, each in ARCHITECTURES.items()) + ".",
        choices=tuple(ARCHITECTURES),
        axis=True,
        default_text="parallel; serial for a stream or with --reloadable",
    ).field()
    lanes: int = Parameter(int, 1, "Serial: the tables read in each cycle.", 1, 256, axis=True).field()
    # Verilog tools need not take a vector of more than 65,536 bits.
    beat_bytes: int | None = Parameter(
        int, None, "The input's width.", 1, 8_000, default_text="a whole sample if parallel, 1 if serial"
    ).field()
    scores: bool = Parameter(bool, False, "Give every class's sum after the class index.").field()
    score_bytes: int = Parameter(
        int, 0, "With scores, the fewest bytes for each sum, as in an earlier core.", most=8, flags=()
    ).field()
    logic_depth: int = Parameter(
        int,
        1,
        "Parallel: levels of logic between registers. More saves flip-flops and latency, and costs Fmax.",
        1,
        64,
    ).field()
    max_latency: int | None = MAX_LATENCY.field()
    ram_tables: int | None = Parameter(
        int,
        None,
        "Sliding tables: how many go into block RAM. The others take LUTs.",
        default_text="all but small ones at the end",
    ).field()
    lut_inputs: int = Parameter(
        int,
        6,
        "The LUT size to suit: 6 for xc7, 4 for iCE40 and ECP5. Any core works on any device.",
        choices=tuple(sorted(BY_LUT_INPUTS)),
    ).field()
    bus: str | None = Parameter(
        str, None, "Add registers and a C driver, for a processor.", choices=tuple(BUSES)
    ).field()
    sensor: str | None = Parameter(
        str, None, "Add a circuit that starts this part, and feeds the core from its pins.", choices=SENSORS
    ).field()
    sensor_scale: float | None = Parameter(
        float,
        None,
        "The value that the data has for 1 g, or for the microphone's full scale.",
        exclusive=True,
        most=1e15,
        default_text="by the gravity in the data, or the WAV files' full scale",
    ).field()
    reloadable: bool = Parameter(
        bool, False, "A serial core that takes later models from `bnc-hw update`."
    ).field()
    capacity: float | Mapping[str, int] | None = Parameter(
        object,
        None,
        "Reloadable: room for larger models. A factor on the first one, or the data sheet's sizes.",
        metavar="FACTOR|NAME=N,...",
        parse=_parse_capacity,
    ).field()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sensor_scale is not None and not self.sensor:
            raise InputError("--sensor-scale is the unit that a sensor must give: give --sensor too")
        if self.sensor and self.reloadable:
            raise InputError("--sensor is set for one model's rate and range: leave out --reloadable")
