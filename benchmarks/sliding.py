"""Sliding tables within a budget: the simulated Verilog's test accuracy, and the whole core's area on xc7.

python -m benchmarks.sliding DATA_FOLDER [NAME ...] [--seeds N]

DATA_FOLDER holds NAME-train and NAME-test: .csv.gz for mnist and fashion4, images/*.npz for cifar4, and
streams/*.csv.gz for cwru and har.
"""

import argparse
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.commands import bnc_hw, train_and_test
from benchmarks.streams import stream_flags


class Target(NamedTuple):
    accuracy: float
    luts: int
    brams: int


TARGETS = {
    "mnist": Target(0.993, 700, 8),
    "fashion4": Target(0.91, 1200, 16),
    "cifar4": Target(0.72, 2500, 32),
    "cwru": Target(0.995, 1200, 8),
    "har": Target(0.955, 1800, 16),
}
KEYS = ("luts", "brams", "interval_cycles", "samples", "mismatches")


def data_flags(folder: Path, name: str) -> tuple[object, ...]:
    if name == "cifar4":
        train, test = (folder / "images" / f"cifar4-{part}.npz" for part in ("train", "test"))
        return train, "--test", test, "--image", "32x32x3"
    if name in ("cwru", "har"):
        return *train_and_test(folder / "streams", name), *stream_flags(name), "--structure", "sliding"
    return *train_and_test(folder, name), "--image", "28x28"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", default=list(TARGETS))
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()

    print("set", "seed", "accuracy", "target", *KEYS, "settings", "cost", sep=" | ")
    for name in options.names:
        target = TARGETS[name]
        flags = *data_flags(options.data, name), "--max-luts", target.luts, "--max-brams", target.brams
        for seed in range(options.seeds):
            with tempfile.TemporaryDirectory() as folder:
                run = bnc_hw("compile", *flags, "--seed", seed, "-o", folder, "--json")
            accuracy = run.report["accuracy"]
            verdict = f"{target.accuracy:.1%}, {'met' if accuracy >= target.accuracy else 'missed'}"
            figures = (run.report[key] for key in (*KEYS, "hyperparameters"))
            print(name, seed, f"{accuracy:.2%}", verdict, *figures, run, sep=" | ", flush=True)


if __name__ == "__main__":
    main()
