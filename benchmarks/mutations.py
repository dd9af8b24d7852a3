"""How much `prove` and `simulate` notice. Run it from the project's root.

    python -m benchmarks.mutations edits [parallel serial stream] --edits 300 --results edits.jsonl
    python -m benchmarks.mutations flips DATA_FOLDER [pendigits letter]
    python -m benchmarks.mutations times CORE_FOLDER...

`edits` makes seeded edits to small cores, and stops each proof at the first failed property. An edit that
survives is simulated and listed. Run it again with the same --results to go on where it stopped.
`flips` counts the flips of a table's bit that change the class of a training row, and those of them that the
samples of `simulate` would show. It computes both from the golden model.
"""

import argparse
import json
import os
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.commands import train_and_test
from bnc_hw import BayesNetClassifier, BncError, CheckError, Core
from bnc_hw.data import read_dataset, read_rows
from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.tools.proofs import each_proof, provers
from bnc_hw.tools.simulation import close_calls, loads, stimulus
from bnc_hw.tools.simulation.simulate import COMPILED_STRESS_CYCLES, close_call_limit, simulate
from tests.front_ends import SHAPES, random_stream_model
from tests.networks import random_quantized
from tests.tools.edits import Edit, random_edit

CORES = {
    "parallel": lambda: Core(random_quantized(7, structure="tan", classes=4), beat_bytes=2),
    "serial": lambda: Core(random_quantized(7, structure="tan", columns=3), arch="serial"),
    "stream": lambda: Core(random_stream_model(0, **SHAPES["hop that does not divide"]), arch="parallel"),
}
SURVIVES = "prove passes"
LEARNERS: dict[str, dict[str, Any]] = {
    "tan": {"structure": "tan", "bits": 3, "search": False},
    "ferns": {"structure": "ferns"},
}


def cpu_seconds() -> float:
    return sum(os.times()[:4])


@cache  # two seeds may give one edit
def proof_outcome(core: Core, verilog: str) -> str:
    try:
        proofs = each_proof(core.spec, verilog)
        return SURVIVES if all(proof.status == "proved" for proof in proofs) else "prove fails"
    except BncError:
        return "refused by Yosys"


@cache
def simulation_outcome(core: Core, verilog: str) -> str:
    samples = stimulus.made_up_samples(core.spec, 300, np.random.default_rng(0))
    try:
        simulate(core.spec, verilog, samples, simulator="cxxrtl")
    except CheckError:
        return "ONLY SIMULATE FAILS"
    return "both pass"


def describe(edit: Edit) -> str:
    module = edit.verilog.split("\n")[: edit.line]
    block = next(line.split()[1] for line in reversed(module) if line.startswith("module "))
    return f"{block}, line {edit.line}: {edit.old} -> {edit.new}"


def edits(names: list[str], count: int, path: Path, *, simulates: bool) -> None:
    # An edit leaves most of the solvers' questions as they were.
    provers.reachability, provers.solve = cache_by_text(provers.reachability), cache(provers.solve)
    done = [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []
    for name in names:
        core = CORES[name]()
        core.prove()
        outcomes = {result["seed"]: result["outcome"] for result in done if result["core"] == name}
        made = [random_edit(core.verilog, seed) for seed in range(count)]
        for seed, edit in enumerate(made):
            for before, judge in [(None, proof_outcome), *[(SURVIVES, simulation_outcome)] * simulates]:
                if outcomes.get(seed) == before:
                    outcomes[seed] = judge(core, edit.verilog)
                    result = {"core": name, "seed": seed, "edit": describe(edit), "outcome": outcomes[seed]}
                    with path.open("a") as file:
                        print(json.dumps(result), file=file)
        counts = Counter(outcomes[seed] for seed in range(count))
        print(f"\n{name}: {len({edit.verilog for edit in made})} different edits, {dict(counts)}", flush=True)
        for seed, edit in enumerate(made):
            if outcomes[seed] != "prove fails":
                print(f"  {seed:4} {outcomes[seed]:20} {edit.kind:14} {describe(edit)}", flush=True)


def cache_by_text(prover: Any) -> Any:
    cached = cache(prover)
    return lambda core, monitor, rules: cached(core, monitor, tuple(rules))


def shown_flips(spec: CoreSpec, codes: NDArray[np.integer]) -> NDArray[np.bool_]:
    """`(entries, bits)`: whether flipping that bit changes the class of one of these samples."""
    model, coverage = spec.model, close_calls.Coverage(spec)
    coverage.add(codes)
    entries = np.concatenate([table.entries.ravel() for table in model.tables])[:, np.newaxis]
    weights = 1 << np.arange(model.bits)
    rise, fall = coverage.margins[:, :, np.newaxis]
    return np.asarray(np.where(entries & weights, fall, rise) <= weights)


def flips(folder: Path, names: list[str]) -> None:
    print("| Set | Learner | Flips that matter | Shown without close calls | With them | Samples added |")
    for name in names:
        train_file, *_, test_file = train_and_test(folder, name)
        train = read_dataset(train_file)
        for learner, options in LEARNERS.items():
            model = BayesNetClassifier(**options).fit(train.X, train.y).network_
            spec, test = Core(model).spec, model.layout.codes(read_rows(test_file, model.layout).X)
            matter = shown_flips(spec, model.layout.codes(train.X))
            shares, samples = [], []
            for limit in 0, close_call_limit(spec):
                stress = stimulus.samples_in(spec, COMPILED_STRESS_CYCLES)
                played = loads.scenarios(spec, test, stress_samples=stress, seed=0, close_calls=limit)
                codes = np.concatenate(
                    [each.codes[each.whole] for each in played if each.phase.results_to_take]
                )
                shares.append(f"{shown_flips(spec, codes)[matter].mean():.2%}")
                samples.append(len(codes))
            cells = [
                name,
                learner,
                f"{matter.sum():,} of {matter.size:,}",
                *shares,
                f"{samples[1] - samples[0]:,}",
            ]
            print(f"| {' | '.join(cells)} |", flush=True)


def times(folders: list[Path]) -> None:
    for folder in folders:
        core, start = Core.open(folder), cpu_seconds()
        proofs = core.prove(allow_unproved=True).proofs
        open_ones = [name for name, proof in proofs.items() if proof.status != "proved"]
        seconds, luts = cpu_seconds() - start, core.spec.estimate_area().luts
        size = f"{core.spec.arch}, {core.model.table_bits:,} table bits, an estimated {luts:,} LUTs"
        print(f"{folder}: {size}: not proved: {open_ones or 'none'}, in {seconds:.1f} s of CPU", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=["edits", "flips", "times"])
    parser.add_argument("names", nargs="*")
    parser.add_argument("--edits", type=int, default=300, help="for each core")
    parser.add_argument("--results", type=Path, default=Path("edits.jsonl"))
    parser.add_argument("--no-simulate", action="store_true", help="leave the survivors for a later run")
    given = parser.parse_args()
    if given.part == "edits":
        edits(given.names or list(CORES), given.edits, given.results, simulates=not given.no_simulate)
    elif not given.names:
        parser.error(f"{given.part} needs a folder")
    elif given.part == "flips":
        flips(Path(given.names[0]), given.names[1:] or ["pendigits", "letter"])
    else:
        times([Path(name) for name in given.names])


if __name__ == "__main__":
    main()
