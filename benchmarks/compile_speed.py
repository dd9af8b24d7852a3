"""The time from a CSV to the simulation's verdict, the golden model's speed, and the time of `--help`.

python -m benchmarks.compile_speed DATA_FOLDER
"""

import argparse
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

from sklearn.naive_bayes import CategoricalNB

from benchmarks.commands import bnc_hw, train_and_test
from bnc_hw import QuantizedNetwork, load
from bnc_hw.data import read_rows


def golden_model_speedup(model: QuantizedNetwork, path: Path) -> float:
    """The golden model starts from raw rows, whereas CategoricalNB is handed their bins."""
    rows = read_rows(path, model.layout)
    bins = model.bins(rows.X)
    reference = CategoricalNB().fit(bins, rows.y)
    ours = min(timeit.repeat(lambda: model.predict(rows.X), number=1, repeat=7))
    return min(timeit.repeat(lambda: reference.predict(bins), number=1, repeat=7)) / ours


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    folder = parser.parse_args().data

    command = [sys.executable, "-m", "bnc_hw", "--help"]
    times = timeit.repeat(lambda: subprocess.run(command, capture_output=True, check=True), number=1)
    print(f"--help: {max(times):.2f} s, the slowest of {len(times)}")

    for name, structure in (("letter", "chow-liu"), ("letter", "naive"), ("mnist", "naive")):
        data = train_and_test(folder, name)
        training = ("--structure", structure, "--objective", "likelihood")
        with tempfile.TemporaryDirectory() as output:
            run = bnc_hw("compile", *data, *training, "-o", output, "--no-synth", "--json")
            model = load(Path(output, "model.json"))
        print(f"compile, {name}, {structure}: {run}, {run.report['mismatches']} mismatches", flush=True)
        if structure == "naive":
            print(
                f"  golden model: {golden_model_speedup(model, data[-1]):.1f} times as fast as CategoricalNB"
            )


if __name__ == "__main__":
    main()
