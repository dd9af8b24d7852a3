"""Running `bnc-hw` as a user does, and measuring it together with the tools that it starts."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil


@dataclass(frozen=True)
class Run:
    output: str
    wall_seconds: float
    cpu_seconds: float
    peak_mib: float  # of all its processes together, sampled ten times a second

    @property
    def report(self) -> dict[str, Any]:
        """What `--json` printed."""
        return json.loads(self.output)

    @property
    def figures(self) -> dict[str, Any]:
        """The report, with the time and the memory."""
        cost = {
            "wall_s": self.wall_seconds,
            "cpu_s": self.cpu_seconds,
            "peak_gb": self.peak_mib * 2**20 / 1e9,
        }
        return self.report | cost | {"cpu_minutes": self.cpu_seconds / 60}

    def __str__(self) -> str:
        return f"{self.wall_seconds:.1f} s, {self.cpu_seconds:.1f} s of CPU, {self.peak_mib:,.0f} MiB"


def bnc_hw(*arguments: object, folder: str | Path | None = None, program: str | None = None) -> Run:
    """Run one command in `folder`, of this version or another `program`. Its failure ends the benchmark."""
    words = list(map(str, arguments))
    command = [program, *words] if program else [sys.executable, "-m", "bnc_hw", *words]
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        process = psutil.Process(subprocess.Popen(command, cwd=folder, stdout=output, stderr=errors).pid)
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            peak = max(peak, _resident_bytes(process))
            time.sleep(0.1)
        _, status, usage = ended
        output.seek(0)
        errors.seek(0)
        if status:
            sys.exit(f"bnc-hw {' '.join(words)} failed:\n{errors.read()}")
        return Run(output.read(), time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak / 2**20)


def compiled(*flags: object) -> dict[str, Any]:
    """The figures of `compile`, whose core is not kept."""
    with tempfile.TemporaryDirectory() as folder:
        return bnc_hw("compile", *flags, "-o", folder, "--json").figures


def placed_once(seed: int) -> tuple[str, ...]:
    """The flags for an iCE40 UP5K. Placing takes minutes, and a seed hardly moves it, so only 0 gets it."""
    return "--device", "ice40up5k", *["--no-synth", "--no-prove"] * (seed > 0)


def _resident_bytes(process: psutil.Process) -> int:
    total = 0
    for member in (process, *process.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += member.memory_info().rss
    return total


def train_and_test(folder: Path, name: str) -> tuple[Path, str, Path]:
    """A data set as the arguments of `compile`, `train` or `sweep`."""
    return folder / f"{name}-train.csv.gz", "--test", folder / f"{name}-test.csv.gz"
