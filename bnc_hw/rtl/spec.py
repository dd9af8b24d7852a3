"""The one source of a core's widths, byte layout, latency and interval."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from bnc_hw.errors import InputError
from bnc_hw.model import QuantizedNetwork
from bnc_hw.model.number_format import check_width
from bnc_hw.rtl.keywords import VERILOG_KEYWORDS
from bnc_hw.rtl.parallel.plan import ParallelPlan
from bnc_hw.rtl.serial.plan import SerialPlan

ARCHITECTURES = ("parallel", "serial")
MAX_LANES = 256
_MOST = {
    "lanes": MAX_LANES,
    "beat_bytes": 8_000,  # Verilog tools need not take a vector of more than 65,536 bits
    "logic_depth": 64,
}


def _bytes_for(largest: int) -> int:
    return max(1, -(-largest.bit_length() // 8))


def _check_name(name: str) -> None:
    """A core's name becomes a Verilog module, a C prefix and file names, so it must suit them all."""
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,63}", name):
        raise InputError(f"the name {name!r} must be a letter, then up to 63 ASCII letters, digits or _")
    if name in VERILOG_KEYWORDS:
        raise InputError(f"the name {name!r} is a keyword of Verilog or SystemVerilog")


def check_options(options: Mapping[str, Any]) -> None:
    """Any of a core's options. This needs no model, so that a fault can show before a long training."""
    _check_name(options.get("name", "bnc"))
    if options.get("arch", "parallel") not in ARCHITECTURES:
        raise InputError(f"arch must be one of {', '.join(ARCHITECTURES)}, not {options['arch']!r}")
    if options.get("lut_inputs", 6) not in (4, 6):
        raise InputError(f"lut_inputs must be 4 or 6, not {options['lut_inputs']!r}")
    if options.get("arch") == "parallel" and options.get("lanes", 1) != 1:
        raise InputError("lanes apply to the serial architecture: the parallel one reads every table at once")
    if options.get("arch") == "serial" and options.get("logic_depth", 1) != 1:
        raise InputError(
            "logic_depth applies to the parallel architecture: the serial one's stages are fixed"
        )
    for option, most in _MOST.items():
        check_width(option, options.get(option, 1), least=1, most=most)


@dataclass(frozen=True, eq=False)
class CoreSpec:
    """A model and the options that make it a core. `bnc_hw.Core` documents the options."""

    model: QuantizedNetwork
    name: str = "bnc"
    arch: str = "parallel"
    lanes: int = 1
    beat_bytes: int = 0  # 0 takes the architecture's default
    scores: bool = False
    logic_depth: int = 1
    lut_inputs: int = 6
    # A stored core keeps the latency and interval that it was built with, whatever we would build today.
    stored_timing: tuple[int, int] | None = None

    OPTIONS: ClassVar = ("name", "arch", "lanes", "beat_bytes", "scores", "logic_depth", "lut_inputs")

    def __post_init__(self) -> None:
        if not isinstance(self.model, QuantizedNetwork):
            raise InputError("a core needs a quantized model: use `bnc-hw quantize` or Network.quantize")
        if self.beat_bytes == 0:
            object.__setattr__(self, "beat_bytes", self.sample_bytes if self.arch == "parallel" else 1)
        check_options(self.options)
        for option in _MOST:  # NumPy's integers have no JSON form
            object.__setattr__(self, option, int(getattr(self, option)))
        for cycles in self.stored_timing or ():
            check_width("a count of cycles", cycles, least=1, most=2**31)

    @property
    def options(self) -> dict[str, Any]:
        """What rebuilds this spec from its model."""
        return {option: getattr(self, option) for option in self.OPTIONS}

    @property
    def sample_bytes(self) -> int:
        return self.model.layout.sample_bytes

    @property
    def beats(self) -> int:
        """Beats in one sample. Bytes past the sample's end in its last beat are ignored."""
        return -(-self.sample_bytes // self.beat_bytes)

    @property
    def class_bytes(self) -> int:
        """Wide enough that the all-ones index is never a class."""
        return _bytes_for(len(self.model.classes))

    @property
    def score_bytes(self) -> int:
        return _bytes_for(self.model.max_sum) if self.scores else 0

    @property
    def result_bytes(self) -> int:
        return self.class_bytes + len(self.model.classes) * self.score_bytes

    @cached_property
    def plan(self) -> ParallelPlan | SerialPlan:
        """The datapath as plain numbers. The circuit is built from it, and the timing is read from it."""
        return ParallelPlan(self) if self.arch == "parallel" else SerialPlan(self)

    @property
    def latency_cycles(self) -> int:
        """From the edge that accepts a sample's last beat to the first edge that finds its result valid."""
        return self.stored_timing[0] if self.stored_timing else self.plan.latency_cycles

    @property
    def interval_cycles(self) -> int:
        """Between the last beats of two samples in a row, when neither side stalls."""
        return self.stored_timing[1] if self.stored_timing else self.plan.interval_cycles

    def input_beats(self, codes: NDArray[np.integer]) -> NDArray[np.uint8]:
        """Wire codes as `(samples, beats, beat_bytes)`, padded with zeros."""
        padding = self.beats * self.beat_bytes - self.sample_bytes
        samples = np.pad(self.model.layout.pack(codes), ((0, 0), (0, padding)))
        return samples.reshape(len(codes), self.beats, self.beat_bytes)

    def expected_results(self, codes: NDArray[np.integer]) -> NDArray[np.uint8]:
        """The golden model's result beats for these wire codes, `(samples, result_bytes)`."""
        sums = self.model.sums_of_bins(self.model.encoding.bins_of_codes(codes))
        winners = sums.argmin(axis=1, keepdims=True)
        return np.hstack([_little_endian(winners, self.class_bytes), _little_endian(sums, self.score_bytes)])

    @property
    def cut_short_result(self) -> bytes:
        """The result beat of a sample that TLAST cuts short: all ones, scores included."""
        return b"\xff" * self.result_bytes


def _little_endian(values: NDArray[np.integer], size: int) -> NDArray[np.uint8]:
    shifted = values[:, :, np.newaxis] >> (8 * np.arange(size))
    return shifted.astype(np.uint8).reshape(len(values), values.shape[1] * size)
