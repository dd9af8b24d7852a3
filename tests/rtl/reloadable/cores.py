"""Small reloadable cores, and further models for them."""

import math

import numpy as np

from bnc_hw import Core
from bnc_hw.model import Encoding, QuantizedNetwork, Table
from tests.networks import random_variable


def just_holding(first, *later, **options):
    """A core with the least capacity that holds each of these models."""
    needs = [Core(model, reloadable=True).spec.needs for model in (first, *later)]
    capacity = {name: max(each[name] for each in needs) for name in needs[0]}
    return Core(first, reloadable=True, capacity=capacity, **options)


def another_model(model, structure, *, seed=0, bits=3, sum_bits=None):
    """Of the same layout, with other thresholds, wiring and entries."""
    rng, layout = np.random.default_rng(seed), model.layout
    columns, classes = range(len(layout.columns)), tuple(range(len(layout.classes)))
    sizes = {"ferns": [2], "mixed": [1, 2, 3, 5]}.get(structure, [2, 3, 6])
    sources = [*columns] * (1 if structure in ("naive", "tan") else 3)
    encoding = Encoding(
        layout, [random_variable(rng, c, layout.columns[c], rng.choice(sizes)) for c in sources]
    )
    if structure in ("naive", "tan"):
        shapes = [((c - 1, c) if c and structure == "tan" else (c,), classes) for c in columns]
    else:
        owners = [(c,) for c in 2 * classes] + [classes] * (structure == "mixed")
        shapes = [(rng.choice(len(sources), 3, replace=False), owner) for owner in owners]
    tables = [
        Table(read, owner, rng.integers(1 << bits, size=(math.prod(encoding.shape(read)), len(owner))))
        for read, owner in shapes
    ]
    prior = rng.integers(1 << bits, size=len(classes))
    return QuantizedNetwork(encoding, prior, tables, bits=bits, unit=0.5, sum_bits=sum_bits)
