"""From raw sensor streams to placed iCE40 cores, beside a random forest on hand-made features.

The data's folder holds streams/NAME-train.csv.gz and streams/NAME-test.csv.gz, and those of words as .npz.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.io import wavfile
from sklearn.ensemble import RandomForestClassifier

from benchmarks.commands import compiled, placed_once, train_and_test
from benchmarks.tables import Figures, Table, mean, mean_and_span, seeds, span, text

# What each set's creators state: the window, the hop (None for clips) and the rate.
SETS = {
    "har": (128, 64, 50),
    "myo": (52, 26, 200),
    "cwru": (1024, 512, 12_000),
    "fsdd": (6144, None, 8000),
    "words": (8000, None, 8000),
}
FFT_BANDS = 16
CLIP_PARTS = 8  # a spoken word needs its spectrum over time


def stream_flags(name: str) -> tuple[object, ...]:
    window, hop, rate = SETS[name]
    framing = ("--window", window, *(("--hop", hop) if hop else ("--clips",)), "--rate", rate)
    if name == "words":
        return *framing, "--label-from-file", "--label", "folder", "--group", "part1"
    return *framing, "--recording", "recording", "--group", "subject"


def files_of(folder: Path, name: str) -> tuple[Path, str, Path]:
    if name == "words":
        return folder / "words-train.npz", "--test", folder / "words-test.npz"
    return train_and_test(folder, name)


def as_wav(path: Path, folder: Path) -> Path:
    """A folder for each word, and a file for each clip, whose name begins with the speaker."""
    with np.load(path) as arrays:
        clips = zip(arrays["X"], arrays["names"][arrays["y"]], arrays["subject"], strict=True)
    for number, (clip, word, speaker) in enumerate(clips):
        (folder / word).mkdir(parents=True, exist_ok=True)
        wavfile.write(folder / word / f"speaker{speaker + 1}_{number}.wav", SETS["words"][2], clip)
    return folder


def hand_made(windows: NDArray[np.float32]) -> NDArray[np.float32]:
    """Statistics, correlations and FFT band energies of `(windows, channels, steps)`."""
    centred = windows - windows.mean(axis=2, keepdims=True)
    spread = centred.std(axis=2)
    unit = centred / (spread[..., None] + 1e-3)
    squares = unit * unit
    statistics = [
        windows.mean(axis=2),
        spread,
        *np.percentile(windows, [0, 25, 50, 75, 100], axis=2),
        (squares * unit).mean(axis=2),
        (squares * squares).mean(axis=2),
        np.abs(np.diff(windows)).mean(axis=2),
        np.diff(centred > 0).mean(axis=2),
    ]
    first, second = np.triu_indices(windows.shape[1], 1)
    correlations = (unit @ unit.transpose(0, 2, 1))[:, first, second] / windows.shape[2]
    power = np.abs(np.fft.rfft(centred * np.hanning(windows.shape[2]))) ** 2
    edges = np.unique(np.geomspace(1, power.shape[2], FFT_BANDS + 1).astype(int))[:-1]
    bands = np.log1p(np.add.reduceat(power, edges, axis=2)).reshape(len(windows), -1)
    return np.hstack([*statistics, correlations, bands])


def recordings(path: Path) -> Iterator[tuple[NDArray[np.float32], Any]]:
    """The steps and the label of each."""
    if path.suffix == ".npz":
        with np.load(path) as arrays:
            yield from zip(arrays["X"][..., None].astype(np.float32), arrays["y"], strict=True)
        return
    for _, table in pd.read_csv(path).groupby("recording", sort=False):
        yield (
            table.drop(columns=["recording", "subject", "class"]).to_numpy(np.float32),
            table["class"].iloc[0],
        )


def forest_rows(name: str, path: Path) -> tuple[NDArray[np.float32], list[Any]]:
    window, hop, _ = SETS[name]
    rows, labels = [], []
    for steps, label in recordings(path):
        if hop:
            rows.append(hand_made(sliding_window_view(steps, window, axis=0)[::hop]))
        else:
            clip = np.pad(steps[:window], ((0, max(0, window - len(steps))), (0, 0)))
            parts = clip.reshape(CLIP_PARTS, -1, clip.shape[1]).transpose(0, 2, 1)
            rows.append(hand_made(parts).reshape(1, -1))
        labels += [label] * len(rows[-1])
    return np.concatenate(rows), labels


def forest_accuracy(name: str, train: Path, test: Path) -> float:
    forest = RandomForestClassifier(100, random_state=0).fit(*forest_rows(name, train))
    return float(forest.score(*forest_rows(name, test)))


def measure(data: Path, name: str, seed: int) -> Figures:
    """The forest runs at the first seed only."""
    (window, hop, _), (train, _, test) = SETS[name], files_of(data / "streams", name)
    forest = None if seed else forest_accuracy(name, train, test)
    with tempfile.TemporaryDirectory() as folder:
        if name == "words":
            train, test = as_wav(train, Path(folder, "learn")), as_wav(test, Path(folder, "judge"))
        flags = *stream_flags(name), *placed_once(seed), "--seed", seed
        figures = compiled(train, "--test", test, *flags)
    framing = f"{window:,}, {hop:,}" if hop else f"Clips of {window:,}"
    return figures | {"framing": framing, "forest": forest, "path": figures["path"].partition(":")[0]}


TABLE = Table(
    "streams.md",
    SETS,
    measure,
    {
        "Data": text("case"),
        "Window, hop": text("framing"),
        "Seeds": seeds,
        "Core": mean_and_span("accuracy", ".2%"),
        "Forest": mean("forest", ".2%"),
        "Path": text("path"),
        "Cells": span("core_logic_cells"),
        "Block RAMs": span("brams"),
        "MHz": mean("fmax_mhz", ".1f"),
    },
)
