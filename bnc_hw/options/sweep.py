"""How a sweep does its work."""

from collections.abc import Sequence
from dataclasses import dataclass

from bnc_hw.errors import InputError
from bnc_hw.options.group import OptionGroup
from bnc_hw.options.parameter import Parameter

SHARED_CORE_OPTIONS = ("name", "beat_bytes", "scores", "logic_depth")  # the same for every point


@dataclass(frozen=True, kw_only=True)
class SweepOptions(OptionGroup):
    HEADING = "The work"

    synth: bool = Parameter(bool, True, "Synthesize and simulate the front, or estimate all.").field()
    baselines: Sequence[str] = Parameter(
        str,
        (),
        "Compare with quantized neural networks of matched size.",
        choices=("mlp", "cnn"),
        flags=("--baseline",),
        repeats=True,
    ).field()
    jobs: int | None = Parameter(
        int, None, "Local processes.", 1, 4096, default_text="one a core", flags=("-j", "--jobs")
    ).field()
    scheduler: str | None = Parameter(
        str, None, "Work on this Dask cluster, such as tcp://host:8786.", metavar="ADDRESS"
    ).field()
    timeout: float = Parameter(
        float, 1800.0, "For each job of a point.", most=10**6, exclusive=True, metavar="SECONDS"
    ).field()
    retry: bool = Parameter(bool, False, "Run the jobs again that failed in earlier runs.").field()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.jobs is not None and self.scheduler is not None:
            raise InputError("--jobs counts local processes, and a cluster has its own workers: give one")
