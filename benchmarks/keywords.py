"""Events from the simulated Verilog: spoken keywords, and changes of a person's activity.

words  learns from the clips in streams/words-train.npz, and is judged on the test clips end to end.
takes  has the same clips as WAV files with label tracks, and goes on to an iCEBreaker's bitstream.
har    joins each person's recordings in streams/har-train.csv.gz and har-test.csv.gz.
"""

import tempfile
import wave
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.commands import compiled, placed_once, train_and_test
from benchmarks.tables import Figures, Table, mean, mean_and_span, of_first_seed, seeds, span, text

RATE, SAMPLE_BITS = 8000, 10
BACKGROUND = ("_silence_", "_unknown_")
MOST_FALSE = 150  # an hour
KEYWORDS = ("--window", 8000, "--hop", 512, "--events", "--max-false-alarms", f"{MOST_FALSE}/h")
TEST_TAKES = 4

Flags = tuple[object, ...]


def words(data: Path, folder: Path) -> Flags:
    normal = [word for label in BACKGROUND for word in ("--normal", label)]
    files = data / "words-train.npz", "--test", data / "words-test.npz"
    return *files, "--rate", RATE, *KEYWORDS, *normal


def takes(data: Path, folder: Path) -> Flags:
    """A training speaker has a file, with some of the silence. The test clips are shuffled into a few."""
    rng = np.random.default_rng(0)
    for part in "train", "test":
        with np.load(data / f"words-{part}.npz") as arrays:
            clips, labels, files = arrays["X"], arrays["names"][arrays["y"]], arrays["subject"]
        files = np.where(files < 0, rng.choice(files[files >= 0], len(files)), files)
        files = files if part == "train" else rng.integers(TEST_TAKES, size=len(files))
        for number in np.unique(files):
            own = rng.permutation(np.flatnonzero(files == number))
            write_take(folder / part / f"take{number}", clips[own], labels[own])
    return (
        folder / "train",
        "--test",
        folder / "test",
        "--group",
        "file",
        *KEYWORDS,
        "--sensor",
        "i2s",
        "--board",
        "icebreaker",
    )


def write_take(stem: Path, clips: np.ndarray, labels: np.ndarray) -> None:
    """A clip lasts a second. The last word needs some windows after it, so half a second of quiet follows."""
    stem.parent.mkdir(exist_ok=True)
    with wave.open(f"{stem}.wav", "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((np.pad(clips.ravel(), RATE // 2) << 16 - SAMPLE_BITS).astype("<i2").tobytes())
    lines = [f"{at + 0.5},{at + 1.5},{label}\n" for at, label in enumerate(labels) if label not in BACKGROUND]
    Path(f"{stem}.labels.csv").write_text("".join(["start,end,label\n", *lines]))


def har(data: Path, folder: Path) -> Flags:
    sources, files = train_and_test(data, "har"), train_and_test(folder, "har")
    for source, file in zip(sources[::2], files[::2], strict=True):
        steps = pd.read_csv(source).sort_values("subject", kind="stable")
        steps.drop(columns="recording").to_csv(
            file, index=False, compression={"method": "gzip", "compresslevel": 1}
        )
    return *files, "--group", "subject", "--window", 128, "--hop", 64, "--rate", 50, "--events"


SETS: dict[str, Callable[[Path, Path], Flags]] = {"words": words, "takes": takes, "har": har}


def measure(data: Path, name: str, seed: int) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        flags = SETS[name](data / "streams", Path(folder))
        figures = compiled(*flags, *(() if "--board" in flags else placed_once(seed)), "--seed", seed)
    cells = figures.get("core_logic_cells") or figures.get("board_logic_cells")
    return figures | {"events_each": figures["events"] / figures["true_events"], "cells": cells}


TABLE = Table(
    "streams.md",
    SETS,
    measure,
    {
        "Data": text("case"),
        "Seeds": seeds,
        "Found": mean_and_span("events_found", ".1%"),
        "False an hour": mean_and_span("false_events_per_hour"),
        "Events for each true one": mean("events_each", ".2f"),
        "Delay, s": mean("event_delay_s", ".2f"),
        "Cells": span("cells"),
        "Block RAMs": span("brams"),
        "Lowest MHz": span("min_clock_mhz", ".2f"),
        "CPU minutes": of_first_seed(mean("cpu_minutes", ".1f")),
        "GB": mean("peak_gb", ".1f"),
    },
    one_seed=["words"],
)
