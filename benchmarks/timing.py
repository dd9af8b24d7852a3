"""The time to an answer on an ECP5, in at most half of TreeLUT's LUTs and no more than its flip-flops.

python -m benchmarks.timing DATA_FOLDER [--seeds N]
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.commands import bnc_hw, train_and_test

DEVICE = "ecp5-25k"
KEYS = ("luts", "ffs", "latency_cycles", "fmax_mhz", "latency_ns")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--cycles", type=int, default=2)
    options = parser.parse_args()

    peers = pd.read_csv(Path(__file__).with_name("area_peers.csv"))
    print("set", "seed", "accuracy", *KEYS, sep=" | ")
    for peer in peers[(peers.device == DEVICE) & (peers.latency_cycles == 3)].itertuples():
        limits = ("--max-luts", peer.luts // 2, "--max-ffs", peer.ffs, "--max-latency", options.cycles)
        for seed in range(options.seeds):
            with tempfile.TemporaryDirectory() as folder:
                data = train_and_test(options.data, peer.dataset)
                run = bnc_hw(
                    "compile", *data, "--device", DEVICE, *limits, "--seed", seed, "-o", folder, "--json"
                )
            figures = (run.report[key] for key in KEYS)
            print(peer.dataset, seed, f"{run.report['accuracy']:.2%}", *figures, sep=" | ", flush=True)


if __name__ == "__main__":
    main()
