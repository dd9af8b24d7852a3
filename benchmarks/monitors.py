"""Monitors: twelve tables of normal rows beside two floating-point detectors, and a bearing's vibration.

A core gives its cost, and simulation holds each result and cost of the Verilog against the model's, or
`compile` fails.
"""

import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

import bnc_hw
from benchmarks.commands import train_and_test
from benchmarks.tables import Figures, Results, Runs, Table, mean, seeds, span, text

NAMES = (
    "annthyroid", "cardio", "fault", "ionosphere", "letter", "magic", "mammography", "pageblocks",
    "satellite", "thyroid", "vowels", "wilt",
)  # fmt: skip
TABLE_OPTIONS = {"max_false_alarms": 0.1, "max_luts": 800, "scores": True}  # one set has only 112 rows
RATE = 12_000
STREAM_OPTIONS = {"window": 1024, "hop": 512, "rate": RATE, "recording": "recording", "device": "ice40up5k"}
# The faults that training sees, and its options. So few healthy windows can show no lower limit.
STREAMS = {
    "cwru": ((), {"max_false_alarms": 0.08, "max_luts": 1500}),
    "cwru-faults": (("b007", "ir007", "or007"), {"max_false_alarms": 0.15, "synth": False}),
}
CHANNELS = ["de", "fe"]


def table_figures(folder: Path, name: str, seed: int) -> Figures:
    train, _, test = train_and_test(folder / "novelty", name)
    report = _compiled(train, test, seed=seed, **TABLE_OPTIONS)
    normal, tested = pd.read_csv(train).drop(columns="class"), pd.read_csv(test)
    is_anomaly, scaler = tested.pop("class") != "normal", StandardScaler().fit(normal)
    normal, tested = scaler.transform(normal), scaler.transform(tested)
    forest = -IsolationForest(random_state=seed).fit(normal).score_samples(tested)
    distances = NearestNeighbors(n_neighbors=5).fit(normal).kneighbors(tested)[0].mean(axis=1)
    return {
        "AUROC": 100 * report["auroc"],
        "forest": 100 * roc_auc_score(is_anomaly, forest),
        "neighbours": 100 * roc_auc_score(is_anomaly, distances),
        "false alarms": 100 * report["false_alarms"],
        "caught": 100 * report["faults_caught"][0],
        "LUTs": report["luts"],
        "interval": report["interval_cycles"],
    }


def stream_figures(folder: Path, name: str, seed: int) -> Figures:
    """For each label of the test recordings, the share of its windows that are not called normal."""
    (known, options), (train, _, test) = STREAMS[name], train_and_test(folder / "streams", "cwru")
    steps, tested = (pd.read_csv(path).drop(columns="subject") for path in (train, test))
    faults = sorted(set(tested["class"]) - {"normal"})
    steps = steps[steps["class"].isin(["normal", *known])]
    tested = pd.concat([tested, *_broken_sensors(tested[tested["class"] == "normal"])], ignore_index=True)
    with tempfile.TemporaryDirectory() as output:
        pairs = [(rows.drop(columns="class"), rows["class"]) for rows in (steps, tested)]
        report = _compiled(*pairs, output, seed=seed, **STREAM_OPTIONS, **options)
        model = bnc_hw.load(Path(output) / "model.json")
    alarms = {}
    for label, rows in tested.groupby("class", sort=False):
        recordings = [each[CHANNELS] for _, each in rows.groupby("recording")]
        alarms[str(label)] = np.mean(model.predict(recordings) != "normal")
    unseen = [alarms[label] for label in faults if label not in known]
    return {
        **report,
        "trained_on": "`normal`" + f" and {len(known)} faults" * bool(known),
        "limit": options["max_false_alarms"],
        "healthy": alarms["normal"],
        "unseen": len(unseen),
        "worst_fault": min(unseen),
        "worst_sensor": min(share for label, share in alarms.items() if label not in ("normal", *faults)),
    }


def _broken_sensors(healthy: pd.DataFrame) -> list[pd.DataFrame]:
    """The healthy recording, with one channel or both spoiled."""
    hum = np.sin(2 * np.pi * np.arange(len(healthy)) / RATE * np.array([[50], [60]]))
    broken = []
    for channels in [CHANNELS[:1], CHANNELS[1:], CHANNELS]:
        steps = healthy[channels].to_numpy()
        spoiled = {
            "zeroed": 0 * steps,
            "stuck": 0 * steps + steps[0],
            "railed": 0 * steps + 2**15 - 1,
            "hum alone": np.rint(2**0.5 * steps.std(axis=0) * hum[0, :, np.newaxis]),
            "hum added": np.rint(steps + 2**0.5 * steps.std(axis=0) * hum[1, :, np.newaxis]),
        }
        for label, values in spoiled.items():
            columns = dict(zip(channels, values.astype(int).T, strict=True))
            broken.append(healthy.assign(**columns, recording=1000 + len(broken), **{"class": label}))
    return broken


def _compiled(train: Any, test: Any, output: str | None = None, **options: Any) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as spare, warnings.catch_warnings():
        warnings.simplefilter("ignore", bnc_hw.BncWarning)
        return bnc_hw.compile(train, output or spare, test=test, normal="normal", prove=False, **options)


def with_mean(results: Results) -> Iterator[Runs]:
    yield from results.values()
    yield [run | {"case": "**Mean**"} for runs in results.values() for run in runs]


TABLES = Table(
    "monitors.md",
    NAMES,
    table_figures,
    {
        "Set": text("case"),
        "Seeds": seeds,
        "AUROC": mean("AUROC", ".1f"),
        "Forest's": mean("forest", ".1f"),
        "Neighbours'": mean("neighbours", ".1f"),
        "False alarms": mean("false alarms", ".1f"),
        "Caught": mean("caught", ".1f"),
        "LUTs": span("LUTs"),
    },
    lines=with_mean,
)
BEARING = Table(
    "monitors.md",
    STREAMS,
    stream_figures,
    {
        "Trained on": text("trained_on"),
        "Limit asked for": text("limit"),
        "Seeds": seeds,
        "Healthy": mean("healthy", ".1%"),
        "Unseen faults": text("unseen"),
        "The worst of those": span("worst_fault", ".1%"),
        "The worst bad sensor": span("worst_sensor", ".1%"),
        "Cells": span("core_logic_cells"),
        "Block RAMs": span("brams"),
    },
)
