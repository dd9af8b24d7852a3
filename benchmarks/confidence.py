"""How often the limit over unequal groups and `--min-accuracy` fail, on made-up data of known truth.

python -m benchmarks.confidence [limits] [min-accuracy] [--draws 200]
"""

import argparse
from collections.abc import Iterable
from contextlib import suppress
from unittest import mock

import numpy as np
from scipy.special import ndtr, ndtri

from benchmarks.known_truth import Population
from bnc_hw import CheckError, fit_budget
from bnc_hw.explore import costing, trainer
from bnc_hw.metrics.limits import upper_limit
from bnc_hw.tools.synthesis.synthesize import SynthesisReport

RISK = 0.05
# A group's error rate, from its size, and the size that only one group in a hundred exceeds.
ERROR_RATES = {
    "unrelated": lambda size, long: np.full(len(size), 0.1),
    "falls": lambda size, long: 0.02 + 0.5 / np.sqrt(size),
    "logarithm": lambda size, long: np.minimum(0.01 + 0.04 * np.log(size), 1),
    "proportional": lambda size, long: np.minimum(0.02 + 0.3 * size / long, 1),
    "longest 1%": lambda size, long: np.where(size > long, 0.9, 0.02),
}
# How many rows are drawn, how many of them make a group, and the accuracy asked for.
# No model is right on more than 88.2%, so the last leaves only narrow passes.
GOALS = {"independent": (1500, 1, 0.8), "groups": (4000, 10, 0.8), "near the best": (1500, 1, 0.86)}


def limits_over_groups(errors: str, *, groups: int, sigma: float, draws: int) -> tuple[float, np.ndarray]:
    """The true share of errors, and each draw's limit. Sizes are log-normal around 7, and rounded up."""
    long, rate = np.ceil(7 * np.exp(sigma * ndtri(0.99))), ERROR_RATES[errors]
    sizes = np.arange(1, 2_000_000)
    rows = sizes * np.diff(ndtr(np.log(sizes / 7) / sigma), prepend=0) if sigma else sizes == 7
    limits = []
    for seed in range(draws):
        rng = np.random.default_rng(seed)
        drawn = np.ceil(7 * rng.lognormal(0, sigma, groups)).astype(int)
        of_row = np.repeat(np.arange(groups), drawn)
        limits.append(upper_limit(rng.random(len(of_row)) < rate(drawn, long)[of_row], of_row, risk=RISK))
    return float(np.average(rate(sizes, long), weights=rows)), np.array(limits)


def true_accuracies(seeds: Iterable[int], *, rows: int, goal: float, group_rows: int = 1) -> list[float]:
    """Of the cores that the search delivers. The estimate of their area stands in for synthesis.

    The search gets one validation fold, which is quicker, and flatters its pick more than five would.
    """
    population, found = Population(), []
    training = {"structure": "naive", "objective": "likelihood", "search": False}
    with (
        mock.patch.object(costing, "synthesize_on", estimated_synthesis),
        mock.patch.object(trainer, "ENOUGH_ROWS", 0),
    ):
        for seed in seeds:
            X, y, groups = population.draw(seed, rows, group_rows=group_rows)
            split = {"groups": groups} if group_rows > 1 else {}
            with suppress(CheckError):
                result = fit_budget(X, y, min_accuracy=goal, training=training, seed=seed, **split)
                found.append(population.figures(result.core.model)["accuracy"])
    return found


def estimated_synthesis(core, device, *, place_and_route):
    area = costing.estimate_on(core, device)
    return SynthesisReport(device.name, area.luts, area.ffs, area.brams, 0, {}, "")


def count_low_limits(draws: int) -> None:
    for sigma in 0, 0.5, 1.5, 2:
        for groups in 20, 100, 1000:
            cells = []
            for errors in ERROR_RATES:
                truth, limits = limits_over_groups(errors, groups=groups, sigma=sigma, draws=draws)
                cells.append(f"{errors}: {np.sum(limits < truth)} ({100 * (limits.mean() - truth):+.0f})")
            print(f"sigma {sigma}", f"{groups} groups", *cells, sep=" | ", flush=True)


def count_missed_goals(draws: int) -> None:
    for name, (rows, group_rows, goal) in GOALS.items():
        true = np.array(true_accuracies(range(draws), rows=rows, goal=goal, group_rows=group_rows))
        counts = f"{len(true)} of {draws} draws gave a core", f"{np.sum(true < goal)} miss {goal:.0%}"
        print(name, *counts, f"mean accuracy {true.mean():.1%}", sep=" | ", flush=True)


def main() -> None:
    parts = {"limits": count_low_limits, "min-accuracy": count_missed_goals}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--draws", type=int, default=200)
    options = parser.parse_args()
    for name in options.names:
        parts[name](options.draws)


if __name__ == "__main__":
    main()
