"""Measure the tables of the manual's results pages, and write them there.

python -m benchmarks DATA_FOLDER [TABLE[:CASE,...] ...] [--seeds 0 1 2]

Each run's figures are kept, and a run is made again only if the package has changed since. A table goes into
its page once every case has a run.
"""

import argparse
import hashlib
import json
from pathlib import Path
from pkgutil import resolve_name

import bnc_hw
from benchmarks.tables import Results, Table

# Imported only when asked for, as some need packages of their own.
TABLES = {
    "budgets": "area_front:BUDGETS",
    "latency": "timing:TABLE",
    "reloadable": "field_update:TABLE",
    "c-model": "c_model:TABLE",
    "baselines": "sweep_baselines:TABLE",
    "sliding": "sliding:TABLE",
    "chips": "sliding_chips:TABLE",
    "streams": "streams:TABLE",
    "keywords": "keywords:TABLE",
    "monitors": "monitors:TABLES",
    "bearing": "monitors:BEARING",
    "operating-points": "operating_points:TABLE",
    "structures": "training_accuracy:TABLE",
    "training-bits": "training_curves:BY_BITS",
    "training-size": "training_curves:BY_SIZE",
    "few-rows": "few_rows:DEFAULT",
    "bounds": "bounds_figure:TABLE",
    "sweep-front": "sweep_front:TABLE",
    "sweep-pick": "few_rows:SWEEP",
    "speed": "speed:TABLE",
    "guarantees": "confidence:TABLE",
    "new-people": "accuracy_signoff:TABLE",
    "edits": "mutations:EDITS",
    "flips": "mutations:FLIPS",
    "imported": "import_networks:TABLE",
}


def package_hash() -> str:
    files = sorted(path for path in Path(bnc_hw.__file__).parent.rglob("*") if path.suffix in (".py", ".j2"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:12]


def measure(table: Table, cases: list[str], seeds: list[int], data: Path, folder: Path) -> None:
    """Seed by seed, so that a run which is stopped has each case once."""
    folder.mkdir(parents=True, exist_ok=True)
    package = package_hash()
    for seed in seeds:
        for case in cases:
            file = folder / f"{case}.{seed}.json"
            is_current = file.exists() and json.loads(file.read_bytes())["package"] == package
            if not is_current and not (case in table.one_seed and seed != table.seeds[0]):
                figures = table.measure(data, case, seed) | {"case": case, "seed": seed, "package": package}
                file.write_text(json.dumps(figures, default=float), encoding="utf-8")
                print(f"Measured {case}, seed {seed}", flush=True)


def recorded(table: Table, folder: Path) -> Results:
    files = {case: sorted(folder.glob(f"{case}.*.json")) for case in table.cases}
    return {case: [json.loads(file.read_bytes()) for file in own] for case, own in files.items() if own}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("tables", nargs="*", default=list(TABLES), metavar="TABLE", help=", ".join(TABLES))
    parser.add_argument("--seeds", type=int, nargs="+", help="default: those of each table")
    parser.add_argument("--runs", type=Path, default=Path("build/runs"), help="default: %(default)s")
    parser.add_argument("--no-run", action="store_true", help="only write what the kept runs give")
    given = parser.parse_args()

    for name, _, named in (each.partition(":") for each in given.tables):
        if name not in TABLES:
            parser.error(f"there is no table {name}")
        table: Table = resolve_name(f"benchmarks.{TABLES[name]}")
        cases = named.split(",") if named else list(table.cases)
        if unknown := set(cases) - set(table.cases):
            parser.error(f"{name} has no case {min(unknown)}, but {', '.join(table.cases)}")
        if not given.no_run:
            measure(table, cases, given.seeds or list(table.seeds), given.data, given.runs / name)
        results = recorded(table, given.runs / name)
        older = [
            case for case, runs in results.items() if {run["package"] for run in runs} != {package_hash()}
        ]
        print(f"\n{name}" + (f", with runs of other code: {', '.join(older)}" if older else ""))
        print(table.markdown(results) if table.columns else "is a picture", flush=True)
        if len(results) == len(table.cases):
            table.write(name, results)


if __name__ == "__main__":
    main()
