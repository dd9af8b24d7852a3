"""The time to an answer on an ECP5, in at most half of TreeLUT's LUTs and no more than its flip-flops."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.commands import compiled, train_and_test
from benchmarks.tables import Figures, Results, Runs, Table, mean, text

DEVICE, CYCLES = "ecp5-25k", 2
PEERS = pd.read_csv(Path(__file__).with_name("area_peers.csv")).query(
    "device == @DEVICE and latency_cycles == 3"
)
PEERS = PEERS.astype({"ffs": int}).set_index("dataset")


def measure(data: Path, name: str, seed: int) -> Figures:
    limits = "--max-luts", PEERS.luts[name] // 2, "--max-ffs", PEERS.ffs[name], "--max-latency", CYCLES
    return compiled(*train_and_test(data, name), "--device", DEVICE, *limits, "--seed", seed) | {
        "peer": "`bnc_hw`"
    }


def with_peers(results: Results) -> Iterator[Runs]:
    for name, runs in results.items():
        peer = PEERS.loc[name]
        yield runs
        time = 1000 * peer.latency_cycles / peer.fmax_mhz
        yield [{**peer, "accuracy": peer.accuracy_percent / 100, "latency_ns": time}]


TABLE = Table(
    "area.md",
    list(PEERS.index),
    measure,
    {
        "Data": text("case"),
        "Core": text("peer"),
        "Accuracy": mean("accuracy", ".2%"),
        "LUTs": mean("luts"),
        "MHz": mean("fmax_mhz", ".1f"),
        "ns to answer": mean("latency_ns", ".1f"),
    },
    seeds=[0],
    lines=with_peers,
)
