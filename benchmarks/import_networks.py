"""Posteriors of every node of every discrete network that pgmpy ships, against pgmpy's own.

For one node of each network, both cores' Verilog is also simulated against the golden model, sums included.
"""

import gzip
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pgmpy
from networkx import topological_sort
from pgmpy.factors import factor_product
from pgmpy.readwrite import BIFReader

from benchmarks.tables import Figures, Table, mean
from bnc_hw import BncWarning, Core, InputError, Network
from bnc_hw.importers.bayesian_networks import node_classifier
from bnc_hw.importers.network_files import read_network

NETWORKS = Path(pgmpy.__file__).parent / "utils" / "example_models"
ROWS = 5
SIMULATED_ROWS = 20
SIMULATED_PARAMETERS = 500  # the model nearest to this size goes through the cores


def pgmpy_network(name: str) -> Any:
    """One of pgmpy's networks, as its own reader takes it."""
    return BIFReader(string=gzip.decompress((NETWORKS / f"{name}.bif.gz").read_bytes()).decode()).get_model()


def sample(network: Any, rows: int) -> pd.DataFrame:
    """Rows drawn from the network. pgmpy's sampler refuses tables that sum to one only roughly."""
    rng = np.random.default_rng(0)
    drawn, states = {}, network.states
    for node in topological_sort(network):
        cpd = network.get_cpds(node)
        odds = cpd.values[(slice(None), *(drawn[parent] for parent in cpd.variables[1:]))]
        running = odds.reshape(len(odds), -1).cumsum(axis=0)
        drawn[node] = (running <= rng.random(rows) * running[-1]).sum(axis=0)
    return pd.DataFrame({node: np.array(states[node])[codes] for node, codes in drawn.items()})


def their_posterior(network: Any, node: str, row: dict[str, str]) -> Any:
    """With all other nodes observed, the product of pgmpy's factors that mention the node."""
    factors = [network.get_cpds(each).to_factor() for each in [node, *network.successors(node)]]
    for factor in factors:
        factor.reduce([(other, row[other]) for other in factor.variables if other != node])
    return factor_product(*factors).normalize(inplace=False).values


def mismatches(model: Network, rows: pd.DataFrame) -> int:
    quantized = model.quantize(bits=4)
    cores = (Core(quantized, arch=arch, scores=True) for arch in ("parallel", "serial"))
    return sum(core.simulate(rows, simulator="icarus").mismatches for core in cores)


def differences(name: str) -> list[float]:
    """The largest of each node."""
    network, nodes = pgmpy_network(name), read_network(NETWORKS / f"{name}.bif.gz")
    rows = sample(network, SIMULATED_ROWS)
    records = rows[:ROWS].to_dict("records")
    errors, refused, sizes = [], [], {}
    for node in network.nodes:
        try:
            model = node_classifier(nodes, node)
        except InputError as error:
            refused.append(str(error))
            continue
        ours = model.predict_proba(rows[model.layout.names][:ROWS])
        errors.append(np.abs(ours - [their_posterior(network, node, row) for row in records]).max())
        sizes[node] = model.parameters
    simulated = node_classifier(nodes, min(sizes, key=lambda node: abs(sizes[node] - SIMULATED_PARAMETERS)))
    wrong = mismatches(simulated, rows)
    posteriors = f"{name:11} {len(errors):5} nodes, largest difference {np.max(errors):.1e}"
    cores = f"{wrong} mismatches for {simulated.layout.label} ({simulated.parameters:,} parameters)"
    print(posteriors, cores, *refused, sep="; ", flush=True)
    return errors


def measure(_data: Path, _case: str, _seed: int) -> Figures:
    warnings.filterwarnings("ignore", ".*has no edges", BncWarning)
    names = sorted(path.name.split(".")[0] for path in NETWORKS.glob("*.bif.gz"))
    found = np.concatenate([differences(name) for name in names])
    return {"networks": len(names), "nodes": len(found), "largest": found.max()}


TABLE = Table(
    "checks.md",
    ["pgmpy"],
    measure,
    {
        "Networks": mean("networks"),
        "Nodes": mean("nodes"),
        "Largest difference from pgmpy's posterior": mean("largest", ".0e"),
    },
    seeds=[0],
)
