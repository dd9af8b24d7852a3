"""The test error of each structure and objective, with default settings."""

from pathlib import Path

from benchmarks.tables import Figures, Table, mean, text
from benchmarks.training_data import SETS, error_percent, fit, training_rows

MODELS = {
    "naive-counts": ("Naive Bayes, counts", {"structure": "naive", "objective": "likelihood"}),
    "chow-liu-counts": ("Chow-Liu, counts", {"structure": "chow-liu", "objective": "likelihood"}),
    "naive": ("Naive Bayes, hybrid", {"structure": "naive"}),
    "chow-liu": ("Chow-Liu, hybrid", {"structure": "chow-liu"}),
    "tan": ("Learned TAN", {"structure": "tan"}),
    "tan-2-bits": ("Learned TAN, 2 bits", {"structure": "tan", "bits": 2}),
}


def measure(data: Path, case: str, seed: int) -> Figures:
    title, options = MODELS[case]
    models = {name: fit(training_rows(data, name), random_state=seed, **options) for name in SETS}
    return {"title": title} | {name: error_percent(model, data, name) for name, model in models.items()}


TABLE = Table(
    "training.md", MODELS, measure, {"Model": text("title")} | {name: mean(name, ".2f") for name in SETS}
)
