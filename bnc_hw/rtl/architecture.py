"""What the rest of the package may know of an architecture."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from bnc_hw.rtl.area import Cost
from bnc_hw.rtl.target import Target


class Plan(Protocol):
    """A datapath as plain numbers. The circuit is built from it, and timing and area are read from it."""

    @property
    def latency_cycles(self) -> int: ...

    @property
    def interval_cycles(self) -> int: ...

    @property
    def beat_cycles(self) -> list[int]:
        """For each beat of a sample, the cycles from the edge that takes it until the next can be taken."""

    def cost(self, target: Target) -> Cost: ...


@runtime_checkable
class PlanForCapacity(Protocol):
    """What the plan of a reloadable core has besides."""

    @property
    def sizes(self) -> dict[str, int]:
        """The core's capacity."""

    @property
    def needs(self) -> dict[str, int]:
        """What the config's model takes of it."""

    @property
    def core_hash(self) -> str: ...


@dataclass(frozen=True, kw_only=True)
class Architecture:
    """Its folder sets `ARCHITECTURE`. Code is named as "module:name", so that it loads only on use."""

    summary: str  # follows its name in the help of --arch
    plan: str  # makes a `Plan` from a `CoreConfig`
    circuit: str  # makes a component with `streams.core_ports` from a `CoreSpec`
    proofs: str | None = (
        None  # a function as in `tools.proofs.parallel`, without which `prove` refuses the core
    )
    options: tuple[str, ...] = ()  # the options of `Core` that not every architecture takes
    beat_bytes: int | None = None  # the input's default width. None is a whole sample
    pipelined: bool = False  # it can take a sample in every cycle
    tables_in_ram: bool = False  # in block RAM, and not in LUTs
