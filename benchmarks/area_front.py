"""Accuracy for area: `bnc-hw compile` under budgets, and a picture of that beside other tools' cores."""

from pathlib import Path
from statistics import fmean

import pandas as pd

from benchmarks.area_picture import OURS, PUBLISHED, plot_fronts
from benchmarks.commands import compiled, train_and_test
from benchmarks.tables import DOCS, Figures, Results, Table, mean, mean_and_span, seeds, span, text

IMAGE_SETS = ("fashion4", "mnist")  # these take long, and vary little, so they get one seed
MAX_LUTS = {
    "letter": (500, 1150, None),
    "pendigits": (210, None),
    "satimage": (170, None),
    "krvskp": (100,),
    "drybean": (130,),
    "texture": (117, 250),
    "optdigits": (72, 200),
    "magic": (60, 400),
    "spambase": (150,),
    "krk": (725,),
    "fashion4": (4000,),
    "mnist": (690, 1400),
}
CASES = {f"{name}-{luts or 'default'}": (name, luts) for name in MAX_LUTS for luts in MAX_LUTS[name]}


def measure(data: Path, case: str, seed: int) -> Figures:
    name, luts = CASES[case]
    budget = ("--max-luts", luts) if luts else ()
    figures = compiled(*train_and_test(data, name), *budget, "--seed", seed, "--no-prove")
    return figures | {"dataset": name, "budget": f"{luts:,}" if luts else "None"}


def draw(results: Results) -> None:
    """Beside the recorded xc7 cores of other tools, and the published ones."""
    ours = [
        {"dataset": CASES[case][0], "peer": OURS, "luts": fmean(run["luts"] for run in runs)}
        | {"accuracy_percent": 100 * fmean(run["accuracy"] for run in runs)}
        for case, runs in results.items()
        if CASES[case][1]
    ]
    recorded = pd.read_csv(Path(__file__).with_name("area_peers.csv")).query("device == 'xc7'")
    published = pd.read_csv(Path(__file__).with_name("area_published.csv")).dropna(subset="luts")
    published = published.rename(columns={"system": "settings", "accuracy_pct": "accuracy_percent"})
    cores = pd.concat([recorded, published.assign(peer=PUBLISHED), pd.DataFrame(ours)], ignore_index=True)
    plot_fronts(cores, DOCS / "images" / "area.png")


BUDGETS = Table(
    "area.md",
    CASES,
    measure,
    {
        "Data": text("dataset"),
        "`--max-luts`": text("budget"),
        "Seeds": seeds,
        "Accuracy": mean_and_span("accuracy", ".2%"),
        "LUTs": mean_and_span("luts"),
        "FFs": mean("ffs"),
        "Latency": span("latency_cycles"),
    },
    one_seed=[case for case, (name, _) in CASES.items() if name in IMAGE_SETS],
    draw=draw,
)
