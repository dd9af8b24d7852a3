"""The one source of a core's options, byte layout, latency, interval and estimated area."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnc_hw.errors import InputError
from bnc_hw.model import QuantizedNetwork
from bnc_hw.model.number_format import check_width
from bnc_hw.model.recordings import Recordings
from bnc_hw.rtl import ARCHITECTURES, BUSES, RELOADABLE
from bnc_hw.rtl.architecture import Architecture, Plan, PlanForCapacity
from bnc_hw.rtl.area import Area, Cost
from bnc_hw.rtl.capacity import check_capacity, check_fit
from bnc_hw.rtl.config import CoreConfig
from bnc_hw.rtl.keywords import VERILOG_KEYWORDS
from bnc_hw.rtl.result import bytes_for
from bnc_hw.rtl.target import BY_LUT_INPUTS, ICE40, Target

Samples = NDArray[np.integer] | Recordings

STREAM_PLAN = "bnc_hw.stages.front_end.circuit.plan:StreamPlan"
IMAGE = "bnc_hw.rtl.reloadable.image:image_of"
WRAPPER_COST = "bnc_hw.rtl.bus.plan:wrapper_cost"
MAX_LANES = 256
STARTUP_CYCLES = 1024  # an iCE40's block RAM reads zeros for 3 us: this outlasts that up to 340 MHz
STARTUP_COST = {4: Cost(12, 11), 6: Cost(2, 11)}  # by LUT inputs
_RANGES = {
    "lanes": (1, MAX_LANES),
    "beat_bytes": (1, 8_000),  # Verilog tools need not take a vector of more than 65,536 bits
    "logic_depth": (1, 64),
    "score_bytes": (0, 8),
}


def _check_name(name: str) -> None:
    """A core's name becomes a Verilog module, a C prefix and file names, so it must suit them all."""
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,63}", name):
        raise InputError(f"the name {name!r} must be a letter, then up to 63 ASCII letters, digits or _")
    if name in VERILOG_KEYWORDS:
        raise InputError(f"the name {name!r} is a keyword of Verilog or SystemVerilog")


def idle_options(arch: str, options: Mapping[str, Any]) -> list[str]:
    """The options that differ from their defaults, and that only other architectures take."""
    foreign = {name for each in ARCHITECTURES.values() for name in each.options}
    foreign -= set(ARCHITECTURES[arch].options)
    return [name for name in options if name in foreign and options[name] != getattr(CoreConfig, name)]


def default_arch(options: Mapping[str, Any], *, stream: bool = False) -> str:
    """A stream's windows come seldom, so a parallel core would only be larger."""
    return "serial" if stream or options.get("reloadable") else CoreConfig.arch


def check_options(options: Mapping[str, Any]) -> None:
    """Any of a core's options. This needs no model, so that a fault can show before a long training."""
    _check_name(options.get("name", CoreConfig.name))
    if options.get("arch", CoreConfig.arch) not in list(ARCHITECTURES):
        raise InputError(f"arch must be one of {', '.join(ARCHITECTURES)}, not {options['arch']!r}")
    if options.get("lut_inputs", CoreConfig.lut_inputs) not in list(BY_LUT_INPUTS):
        raise InputError(f"lut_inputs must be 4 or 6, not {options['lut_inputs']!r}")
    if options.get("bus") not in [None, *BUSES]:
        raise InputError(f"bus must be one of {', '.join(BUSES)}, not {options['bus']!r}")
    if options.get("capacity") is not None:
        check_capacity(options["capacity"])
        if not options.get("reloadable"):
            raise InputError("capacity is the room in a reloadable core: give --reloadable too")
    if options.get("reloadable") and options.get("lanes", 1) != 1:
        raise InputError("a reloadable core reads one table at a time: leave --lanes out")
    if "arch" in options and (idle := idle_options(options["arch"], options)):
        takers = " or ".join(name for name, each in ARCHITECTURES.items() if idle[0] in each.options)
        raise InputError(
            f"{idle[0]} applies to the {takers} architecture, not the {options['arch']} one: "
            f"leave it out, or give --arch {takers}"
        )
    for option, (least, most) in _RANGES.items():
        check_width(option, options.get(option, least), least=least, most=most)
    if options.get("max_latency") is not None:
        check_width("max_latency", options["max_latency"], least=1, most=10**9)
        if options.get("logic_depth", 1) != 1:
            raise InputError("logic_depth and max_latency each place the registers: give one")
    if options.get("score_bytes") and not options.get("scores"):
        raise InputError("score_bytes is the width of each score: ask for scores too")


class StoredImage(NamedTuple):
    """A folder's NAME.bin, as it was found. `content` is None if it could not be read."""

    path: Path
    content: bytes | None


@dataclass(frozen=True, eq=False)
class CoreSpec(CoreConfig):
    """A checked config with its architecture's plan."""

    # A stored core keeps the `timing` that it was built with, whatever we would build today.
    stored_timing: tuple[int, ...] | None = None
    stored_startup: int | None = None  # and its `startup_cycles`
    updated_from: QuantizedNetwork | None = None  # the `first_model`, if that is not `model`
    stored_image: StoredImage | None = None  # which is the `image`, if it is a whole one of `model`

    OPTIONS: ClassVar = tuple(field.name for field in fields(CoreConfig) if field.name != "model")

    def __post_init__(self) -> None:
        if not isinstance(self.model, QuantizedNetwork):
            raise InputError("a core needs a quantized model: use `bnc-hw quantize` or Network.quantize")
        check_options({"arch": self.arch})
        if self.beat_bytes == 0:
            object.__setattr__(self, "beat_bytes", self.architecture.beat_bytes or self.sample_bytes)
        check_options(self.options)
        if self.max_latency is not None:
            object.__setattr__(self, "max_latency", int(self.max_latency))
            if self.model.windows:
                raise InputError("max_latency places a table core's registers, and this model takes a stream")
        max_sum = self.model.max_sum
        if self.reloadable:
            object.__setattr__(self, "capacity", self._plan_for_capacity.sizes)
            max_sum = (1 << self.capacity["sum_bits"]) - 1
        if self.scores:
            object.__setattr__(self, "score_bytes", max(self.score_bytes, bytes_for(max_sum)))
        for option in _RANGES:  # NumPy's integers have no JSON form
            object.__setattr__(self, option, int(getattr(self, option)))
        for cycles in self.stored_timing or ():
            check_width("a count of cycles", cycles, least=1, most=2**31)
        check_width("startup_cycles", self.stored_startup or 0, least=0, most=2**16)

    @property
    def options(self) -> dict[str, Any]:
        """What rebuilds this spec from its model."""
        unused = () if self.reloadable or self.capacity is not None else ("reloadable", "capacity")
        return {option: getattr(self, option) for option in self.OPTIONS if option not in unused}

    @property
    def architecture(self) -> Architecture:
        return RELOADABLE if self.reloadable else ARCHITECTURES[self.arch]

    @property
    def _plan_for_capacity(self) -> PlanForCapacity:
        if not self.reloadable:
            raise InputError(f"the core {self.name} holds one model for good: build one with --reloadable")
        assert isinstance(self.plan, PlanForCapacity)
        return self.plan

    @property
    def first_model(self) -> QuantizedNetwork:
        """The model that the core powers up with."""
        return self.updated_from or self.model

    @property
    def needs(self) -> dict[str, int]:
        """What the model takes of a reloadable core's `capacity`."""
        return self._plan_for_capacity.needs

    @property
    def core_hash(self) -> str:
        """Of a reloadable core's capacity and layout. An image carries it."""
        return self._plan_for_capacity.core_hash

    @cached_property
    def image(self) -> bytes:
        """The model as a reloadable core loads it."""
        assert self._plan_for_capacity
        image: bytes = resolve_name(IMAGE)(self)
        return image

    def updated(self, model: QuantizedNetwork) -> "CoreSpec":
        """The same reloadable core, with another model to load. One that does not fit is refused."""
        sizes = self._plan_for_capacity.sizes
        needs = CoreSpec(model, arch=self.arch, reloadable=True).needs
        if model.layout.hash != self.model.layout.hash:
            raise InputError(
                "the model's columns, classes or windows differ from the core's: train it with --layout "
                "and the core's core.json, or give `update` the labelled rows"
            )
        check_fit(needs, sizes)
        first = self.first_model
        updated_from = None if first.hash == model.hash else first
        return replace(self, model=model, updated_from=updated_from, stored_image=None)

    @cached_property
    def tables(self) -> "CoreSpec":
        """The table core: this one, or the one behind a fixed front end. A reloadable core is one piece."""
        if self.model.windows is None or self.reloadable:
            return self
        return replace(self, model=self.model.table_model, beat_bytes=1, bus=None, stored_timing=None)

    @cached_property
    def plan(self) -> Plan:
        is_split = self.tables is not self
        plan: Plan = resolve_name(STREAM_PLAN if is_split else self.architecture.plan)(self)
        return plan

    @property
    def timing_keys(self) -> tuple[str, ...]:
        stream_keys = ("step_cycles", "padding_cycles") if self.model.windows else ()
        return ("latency_cycles", "interval_cycles", *stream_keys)

    @cached_property
    def timing(self) -> dict[str, int]:
        """The counts of cycles, as the manifest has them."""
        cycles = self.stored_timing or [getattr(self.plan, key) for key in self.timing_keys]
        return dict(zip(self.timing_keys, cycles, strict=True))

    @property
    def latency_cycles(self) -> int:
        """From the edge that accepts a sample's last beat to the first edge that finds its result valid."""
        return self.timing["latency_cycles"]

    @property
    def interval_cycles(self) -> int:
        """From the last beat of a sample that gives a result to that of the next, if neither side stalls."""
        return self.timing["interval_cycles"]

    @property
    def step_cycles(self) -> int:
        """The same after a stream's step that gives no result."""
        return self.timing.get("step_cycles", self.interval_cycles)

    @property
    def padding_cycles(self) -> int:
        """What each step that a clip lacks adds to the latency and the interval."""
        return self.timing.get("padding_cycles", 0)

    @cached_property
    def startup_cycles(self) -> int:
        """For how long after power-up the Verilog holds itself in reset.

        Any core works on any chip, so it waits if an iCE40 would give it block RAM, whatever `lut_inputs` is.
        """
        if self.stored_startup is not None:
            return self.stored_startup
        return STARTUP_CYCLES if self.uses_ice40_block_ram else 0

    @property
    def uses_ice40_block_ram(self) -> bool:
        has_memories = self.architecture.tables_in_ram or self.model.windows is not None
        return has_memories and self.plan.cost(ICE40).brams > 0

    def samples(self, X: Any) -> Samples:
        """Raw rows, or a stream's recordings, as wire codes."""
        return self.model.layout.recordings(X) if self.model.windows else self.model.layout.codes(X)

    def fastest_rate(self, clock_mhz: float) -> float:
        """The samples a second at which `s_axis_tready` is high whenever one is due."""
        return clock_mhz * 1e6 / self.interval_cycles

    def check_rate(self, clock_mhz: float | None = None) -> None:
        """Refuse a core that its sensor would outrun, at this clock or else at the model's."""
        framing = self.model.layout.framing
        if framing is None or framing.rate is None:
            return
        clock_mhz = clock_mhz or framing.clock_mhz
        if framing.rate > self.fastest_rate(clock_mhz):
            tables_are_slow = self.interval_cycles <= self.tables.latency_cycles + self.beats
            remedy = (
                "more --lanes or fewer tables" if tables_are_slow else "training again with --rate for it"
            )
            if self.reloadable:
                remedy = "less --capacity, a search with --max-brams, or no --reloadable"
            raise InputError(
                f"the core cannot keep up with {framing.rate:,g} steps a second at {clock_mhz:g} MHz: a step "
                f"that ends a window takes {self.interval_cycles:,} cycles, and there are "
                f"{int(clock_mhz * 1e6 / framing.rate):,}. It needs a clock of "
                f"{math.ceil(framing.rate * self.interval_cycles / 1e4) / 100:g} MHz, or at this one {remedy}"
            )

    def estimate_area(self, target: Target | None = None) -> Area:
        """In the LUTs and block RAMs of `target`: by default, the one that the core is planned for."""
        target = target or self.target
        cost = self.plan.cost(target)
        if self.startup_cycles:
            cost += STARTUP_COST[target.lut_inputs]
        if self.bus:
            cost += resolve_name(WRAPPER_COST)(self, target)
        return Area(round(cost.luts + cost.lut_rams * target.lut_ram_luts), round(cost.ffs), cost.brams)
