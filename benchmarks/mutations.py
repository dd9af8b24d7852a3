"""How much `prove` and `simulate` notice.

`edits` makes seeded edits to small cores, and stops each proof at the first failed property. An edit that
survives is simulated and listed. `flips` counts the flips of a table's bit that change the class of a
training row, and those that the samples of `simulate` would show. It computes both from the golden model.
"""

from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.commands import train_and_test
from benchmarks.tables import Figures, Table, mean, text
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
EDIT_COUNT, SURVIVES = 300, "prove passes"
LEARNERS: dict[str, dict[str, Any]] = {
    "tan": {"structure": "tan", "bits": 3, "search": False},
    "ferns": {"structure": "ferns"},
}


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


def edits(_data: Path, name: str, _seed: int) -> Figures:
    # An edit leaves most of the solvers' questions as they were.
    provers.reachability, provers.solve = cache_by_text(provers.reachability), cache(provers.solve)
    core, counts = CORES[name](), Counter[str]()
    core.prove()
    for seed in range(EDIT_COUNT):
        edit = random_edit(core.verilog, seed)
        if (outcome := proof_outcome(core, edit.verilog)) == SURVIVES:
            outcome = simulation_outcome(core, edit.verilog)
            print(f"  {seed:4} {outcome:20} {edit.kind:14} {describe(edit)}", flush=True)
        counts[outcome] += 1
    caught = counts["prove fails"] + counts["refused by Yosys"]
    return {"caught": caught, "simulation": counts["ONLY SIMULATE FAILS"], "neither": counts["both pass"]}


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


def flips(data: Path, learner: str, _seed: int) -> Figures:
    train_file, *_, test_file = train_and_test(data, "letter")
    train = read_dataset(train_file)
    model = BayesNetClassifier(**LEARNERS[learner]).fit(train.X, train.y).network_
    spec, test = Core(model).spec, model.layout.codes(read_rows(test_file, model.layout).X)
    matter, shares = shown_flips(spec, model.layout.codes(train.X)), {}
    for key, limit in ("without", 0), ("with", close_call_limit(spec)):
        stress = stimulus.samples_in(spec, COMPILED_STRESS_CYCLES)
        played = loads.scenarios(spec, test, stress_samples=stress, seed=0, close_calls=limit)
        codes = np.concatenate([each.codes[each.whole] for each in played if each.phase.results_to_take])
        shares[key] = shown_flips(spec, codes)[matter].mean()
    return shares


EDITS = Table(
    "checks.md",
    CORES,
    edits,
    {
        "Core": text("case"),
        "`prove` fails": text("caught"),
        "Only `simulate` fails": text("simulation"),
        "Both pass": text("neither"),
    },
    seeds=[0],
)
FLIPS = Table(
    "checks.md",
    LEARNERS,
    flips,
    {
        "letter": text("case"),
        "Shown without close calls": mean("without", ".2%"),
        "With them": mean("with", ".2%"),
    },
    seeds=[0],
)
