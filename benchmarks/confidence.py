"""How often each guarantee fails, on made-up data of known truth."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from benchmarks.known_truth import CLASSES, Population
from benchmarks.tables import Figures, Table, text
from bnc_hw import BayesNetClassifier, CheckError, fit_budget
from bnc_hw.errors import flag
from bnc_hw.explore import costing, trainer
from bnc_hw.metrics.limits import upper_limit
from bnc_hw.tools.synthesis.synthesize import SynthesisReport

DRAWS, RISK = 200, 0.05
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
GOALS = {"goal": (1500, 1, 0.8), "goal-groups": (4000, 10, 0.8), "goal-near-best": (1500, 1, 0.86)}

REJECT = {"reject_for_accuracy": 0.95}
ALARMS = {"normal": CLASSES[0], "max_false_alarms": 0.02}
UNKNOWN = {"reject_unknown": 0.05}
# The rule, how many rows are drawn, and how many of them make a group.
DRAWN = {
    "reject": (REJECT, 15_000, 1),
    "alarms": (ALARMS, 4000, 1),
    "both": ({"reject_for_accuracy": 0.9} | ALARMS, 15_000, 1),
    "unknown": (UNKNOWN, 4000, 1),
    "unknown-and-reject": ({"reject_for_accuracy": 0.9} | UNKNOWN, 15_000, 1),
    "alarms-few-rows": (ALARMS, 600, 1),
    "reject-groups": (REJECT, 20_000, 20),
    "alarms-groups": (ALARMS, 20_000, 20),
}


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


def low_limits() -> Figures:
    """The worst of many sizes and kinds of groups."""
    misses = []
    for sigma, groups, errors in product((0, 0.5, 1.5, 2), (20, 100, 1000), ERROR_RATES):
        truth, limits = limits_over_groups(errors, groups=groups, sigma=sigma, draws=DRAWS)
        misses.append(int(np.sum(limits < truth)))
    return {"asked": f"A limit over unequal groups: the worst of {len(misses)} cases", "misses": max(misses)}


def missed_goals(rows: int, group_rows: int, goal: float) -> Figures:
    true = np.array(true_accuracies(range(DRAWS), rows=rows, goal=goal, group_rows=group_rows))
    return {"asked": f"`--min-accuracy {goal}`", "models": len(true), "misses": int(np.sum(true < goal))}


def broken_rules(rule: dict[str, Any], rows: int, group_rows: int) -> Figures:
    """With two rules, each has its own count, and the higher one stands."""
    population, found = Population(), []
    for seed in range(DRAWS):
        X, y, groups = population.draw(seed, rows, group_rows=group_rows)
        classifier = BayesNetClassifier(structure="naive", objective="likelihood", random_state=seed, **rule)
        with suppress(CheckError):
            classifier.fit(X, y, groups=groups if group_rows > 1 else None)
            found.append(population.figures(classifier.network_))
    true = pd.DataFrame(found)
    failures = (
        true.answered_accuracy < rule.get("reject_for_accuracy", 0),
        true.false_alarms > rule.get("max_false_alarms", 1),
        true.over_ceiling > rule.get("reject_unknown", 1),
    )
    asked = " ".join(f"{flag(name)} {value}" for name, value in rule.items() if name != "normal")
    return {"asked": f"`{asked}`", "models": len(true), "misses": max(int(each.sum()) for each in failures)}


def measure(_data: Path, name: str, _seed: int) -> Figures:
    if name == "limits":
        return low_limits()
    rows, group_rows = GOALS[name][:2] if name in GOALS else DRAWN[name][1:]
    figures = missed_goals(*GOALS[name]) if name in GOALS else broken_rules(*DRAWN[name])
    return figures | {"rows": f"{rows:,}" + f", in groups of {group_rows}" * (group_rows > 1)}


TABLE = Table(
    "checks.md",
    [*GOALS, "limits", *DRAWN],
    measure,
    {"Asked for": text("asked"), "Rows": text("rows"), "Models": text("models"), "Misses": text("misses")},
    seeds=[0],
)
