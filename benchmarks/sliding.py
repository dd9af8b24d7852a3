"""Sliding tables within a budget: the simulated Verilog's test accuracy, and the whole core's area on xc7.

The data's folder holds NAME-train and NAME-test: .csv.gz for mnist and fashion4, images/*.npz for cifar4, and
streams/*.csv.gz for cwru and har. The other cases make up their own data.
"""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from benchmarks.commands import compiled, train_and_test
from benchmarks.streams import stream_flags
from benchmarks.tables import Figures, Table, mean, mean_and_span, of_first_seed, proved, seeds, span, text

# The most LUTs and block RAMs.
BUDGETS = {
    "mnist": (700, 8),
    "fashion4": (1200, 16),
    "cifar4": (2500, 32),
    "cwru": (1200, 8),
    "har": (1800, 16),
}
SHOT_STEPS, RING_UP_STEPS, SHOT_NOISE = 64, 10, 60
POINTERS = np.array([[18, 14], [-14, -18]])  # the resonator's steady I and Q for each state


def data_flags(folder: Path, name: str) -> tuple[object, ...]:
    if name == "cifar4":
        return folder / "images" / "cifar4-train.npz", "--test", folder / "images" / "cifar4-test.npz"
    if name in ("cwru", "har"):
        step_a_cycle = "--structure", "sliding", "--arch", "parallel"  # these sensors would not need it
        return *train_and_test(folder / "streams", name), *stream_flags(name), *step_a_cycle
    return *train_and_test(folder, name), "--image", "28x28"


def readout_shots(count: int, rng: np.random.Generator) -> tuple[NDArray[Any], NDArray[Any]]:
    """`(shots, steps, 2)` and the states. A resonator rings up to its state's point, under white noise."""
    states = rng.integers(2, size=count)
    ring_up = 1 - np.exp(-np.arange(1, SHOT_STEPS + 1) / RING_UP_STEPS)
    signal = ring_up[:, None] * POINTERS[states, None]
    return np.rint(rng.normal(signal, SHOT_NOISE)).astype(int), states


def qubits(folder: Path, seed: int) -> Figures:
    """With white noise, linear discriminant analysis is the best that can be done."""
    rng = np.random.default_rng(seed)
    parts = {"train": readout_shots(10_000, rng), "test": readout_shots(5000, rng)}
    for part, (shots, states) in parts.items():
        numbers = np.repeat(np.arange(len(shots)), SHOT_STEPS)
        steps = pd.DataFrame(shots.reshape(-1, 2), columns=["i", "q"])
        steps.assign(shot=numbers, state=states[numbers]).to_csv(folder / f"{part}.csv", index=False)
    train, test = ((shots.reshape(len(shots), -1), states) for shots, states in parts.values())
    best = LinearDiscriminantAnalysis().fit(*train).score(*test)

    framing = "--window", SHOT_STEPS, "--clips", "--recording", "shot", "--rate", 100e6, "--clock-mhz", 100
    figures = compiled(folder / "train.csv", "--test", folder / "test.csv", *framing, "--seed", seed)
    return figures | {"note": f"None. LDA gets {best:.2%}"}


def striped(
    count: int, shape: tuple[int, ...], rng: np.random.Generator
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Noisy images with a patch of stripes anywhere, and the stripes' direction."""
    images, directions = rng.integers(160, size=(count, *shape), dtype=np.uint8), np.arange(count) % 3
    side = min(shape[:2]) // 3
    y, x = np.mgrid[:side, :side]
    for image, direction in zip(images, directions, strict=True):
        top, left = rng.integers(np.subtract(shape[:2], side))
        image[top : top + side, left : left + side][(y, x, x + y)[direction] % 4 < 2] += 60
    return images, directions


def stripes(side: int, folder: Path, seed: int) -> Figures:
    rng = np.random.default_rng(seed)
    for part, count in ("train", 2000), ("test", 200):
        X, y = striped(count, (side, side, 1), rng)
        np.savez(folder / f"{part}.npz", X=X, y=y)
    return compiled(folder / "train.npz", "--test", folder / "test.npz", "--seed", seed)


def camera(folder: Path, seed: int) -> Figures:
    """Folders of 320 x 240 colour pictures, and no flag."""
    rng = np.random.default_rng(seed)
    for part, count in ("train", 60), ("test", 9):
        for number, (image, direction) in enumerate(zip(*striped(count, (240, 320, 3), rng), strict=True)):
            (of_class := folder / part / ("across", "down", "slant")[direction]).mkdir(
                parents=True, exist_ok=True
            )
            Image.fromarray(image).save(of_class / f"{number}.png")
    return compiled(folder / "train", "--test", folder / "test", "--seed", seed)


MADE_UP = {"qubits": qubits, "24x24": partial(stripes, 24), "76x76": partial(stripes, 76), "camera": camera}


def measure(data: Path, name: str, seed: int) -> Figures:
    if name in MADE_UP:
        with tempfile.TemporaryDirectory() as folder:
            return {"note": "None"} | MADE_UP[name](Path(folder), seed)
    luts, brams = BUDGETS[name]
    figures = compiled(*data_flags(data, name), "--max-luts", luts, "--max-brams", brams, "--seed", seed)
    return figures | {"note": f"{luts:,}, {brams}"}


TABLE = Table(
    "images.md",
    [*BUDGETS, *MADE_UP],
    measure,
    {
        "Data": text("case"),
        "Budget: LUTs, blocks": text("note"),
        "Seeds": seeds,
        "Accuracy": mean_and_span("accuracy", ".2%"),
        "LUTs": span("luts"),
        "Block RAMs": span("brams"),
        "Latency": span("latency_cycles"),
        "Proofs": proved,
        "CPU minutes": of_first_seed(mean("cpu_minutes", ".1f")),
    },
    one_seed=["cifar4", *MADE_UP],
)
