"""The commands that users wait for, on letter, each timed right after the same command of another version.

BNC_HW_BEFORE names the other version's `bnc-hw`. The machine must be idle.
"""

import os
import tempfile
from pathlib import Path

from benchmarks.commands import Run, bnc_hw, train_and_test
from benchmarks.tables import Figures, Table, mean, text

COUNTED = ("--structure", "naive", "--objective", "likelihood")
# The command, and its flags. For `simulate`, they are those that make its core.
CASES = {
    "simulate": ("simulate", ()),
    "simulate-counted": ("simulate", COUNTED),
    "compile": ("compile", ()),
    "compile-budget": ("compile", ("--max-luts", "1150")),
    "sweep": ("sweep", ()),
}


def timed(data: Path, case: str, program: str | None) -> Run:
    (command, flags), files = CASES[case], train_and_test(data, "letter")
    with tempfile.TemporaryDirectory() as folder:
        if command != "simulate":
            return bnc_hw(command, *files, *flags, "-o", folder, program=program)
        bnc_hw("compile", *files, *flags, "--no-synth", "--no-prove", "-o", folder, program=program)
        return bnc_hw("simulate", folder, files[-1], program=program)


def measure(data: Path, case: str, _seed: int) -> Figures:
    before, now = (timed(data, case, program) for program in (os.environ["BNC_HW_BEFORE"], None))
    command, flags = CASES[case]
    return {
        "command": f"`{' '.join([command, *flags])}`",
        "before": before.wall_seconds,
        "now": now.wall_seconds,
        "cpu": now.cpu_seconds,
        "ratio": before.wall_seconds / now.wall_seconds,
    }


TABLE = Table(
    "area.md",
    CASES,
    measure,
    {
        "Command": text("command"),
        "Seconds": mean("now", ".1f"),
        "CPU seconds": mean("cpu", ".1f"),
        "Release 0.2.0, seconds": mean("before", ".1f"),
        "Times as fast": mean("ratio", ".1f"),
    },
    seeds=[0],
)
