"""A reloadable core on an iCE40 UP5K, and an update of such a core against compiling afresh.

python -m benchmarks.field_update DATA_FOLDER [NAME]

The core that gets the update has the fresh one's capacity, and starts with naive Bayes of a quarter of the
rows. So the update owes nothing to the fresh search. A step whose report is in --output is not run again.
"""

import argparse
import json
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bnc_hw
from benchmarks.commands import train_and_test
from bnc_hw.data import read_dataset


def kept(path: Path, step: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    if not path.exists():
        path.write_text(json.dumps(step()), encoding="utf-8")
    return json.loads(path.read_bytes())


def write_earlier_core(fresh: bnc_hw.Core, train: Path, folder: Path) -> None:
    rows = read_dataset(train)
    rows = rows.take(range(len(rows.X) // 4))
    learner = bnc_hw.BayesNetClassifier(
        structure="naive", bins=4, bits=2, search=False, layout=fresh.model.layout
    )
    earlier = bnc_hw.Core(learner.fit(rows.X, rows.y).network_, **fresh.spec.options)
    assert earlier.spec.core_hash == fresh.spec.core_hash
    earlier.write(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("name", nargs="?", default="letter")
    parser.add_argument("--output", type=Path, default=Path("build/field_update"))
    options = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("bnc_hw").setLevel(logging.INFO)
    train, _, test = train_and_test(options.data, options.name)
    folder, shared = options.output / options.name, {"test": test, "structure": "ferns"}
    folder.mkdir(parents=True, exist_ok=True)

    budget = {"reloadable": True, "device": "ice40up5k", "max_brams": 30}
    fresh = kept(folder / "fresh.json", lambda: bnc_hw.compile(train, folder / "fresh", **budget, **shared))
    keys = ("core_logic_cells", "brams", "fmax_mhz", "latency_cycles", "mismatches")
    print(
        f"compiled afresh: {fresh['accuracy']:.2%}",
        *(f"{key} {fresh[key]}" for key in keys),
        sep=" | ",
        flush=True,
    )

    def update() -> dict[str, Any]:
        write_earlier_core(bnc_hw.Core.open(folder / "fresh"), train, folder / "earlier")
        return bnc_hw.update(folder / "earlier", train, folder / "updated", **shared)

    updated = kept(folder / "updated.json", update)
    print(
        f"updated: {updated['accuracy']:.2%}",
        f"from {updated['earlier_accuracy']:.2%}",
        f"{100 * (updated['accuracy'] - fresh['accuracy']):+.2f} points against afresh",
        f"mismatches {updated['mismatches']}",
        sep=" | ",
    )


if __name__ == "__main__":
    main()
