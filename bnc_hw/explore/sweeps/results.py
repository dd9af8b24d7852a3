"""A finished sweep's files, and the way from one of its points to a core."""

import csv
import difflib
import io
import json
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from bnc_hw.core import Core
from bnc_hw.errors import BncWarning, InputError
from bnc_hw.explore.sweeps.points import KEYS, core_options_of
from bnc_hw.explore.sweeps.store import STEPS_FOLDER, load_trained, versions
from bnc_hw.files import read_document
from bnc_hw.folders import write_generated
from bnc_hw.rtl.spec import CoreSpec

FORMAT_VERSION = 1
RESULTS_FILE, TABLE_FILE, REPORT_FILE = "sweep.json", "points.csv", "report.html"


@dataclass(frozen=True)
class SweepResult:
    """`document` is what the folder's sweep.json holds. A point is a dict with the keys of docs/sweep.md."""

    folder: Path
    document: Mapping[str, Any] = field(repr=False)

    @classmethod
    def open(cls, folder: str | Path) -> Self:
        path = Path(folder) / RESULTS_FILE
        if not path.exists():
            raise InputError(f"{folder} holds no finished sweep: run `bnc-hw sweep` to its end first")
        document = read_document(path, kind="sweep", newest_version=FORMAT_VERSION)
        fault = _fault_in(document, _FIRST_FORMAT, "it")
        if not fault and (unknown := document["core_options"].keys() - CoreSpec.OPTIONS):
            fault = f"core_options has the unknown key {min(unknown)}"
        if not fault and "evaluations" in document:
            fault = _fault_in(document["evaluations"], dict, "evaluations") or _fault_in(
                list(document["evaluations"].values()), [_EVALUATION], "evaluations"
            )
        if fault:
            raise InputError(f"{path} is damaged, as {fault}: run the sweep again, which writes it anew")
        return cls(Path(folder), document)

    @property
    def points(self) -> list[dict[str, Any]]:
        return list(self.document["points"])

    @property
    def front(self) -> list[dict[str, Any]]:
        """The points of the Pareto front, the smallest first."""
        return sorted((point for point in self.points if point["pareto"]), key=lambda point: point["area"])

    @property
    def pick(self) -> dict[str, Any] | None:
        return self.point() if self.document["pick"] else None

    def point(self, point_id: str | None = None) -> dict[str, Any]:
        """The point of this id, or the pick."""
        if point_id is None and self.document["pick"] is None:
            raise InputError(f"the sweep in {self.folder} has no pick, as no point is sound: name a point")
        by_id = {point["id"]: point for point in self.points}
        wanted = self.document["pick"] if point_id is None else point_id
        if wanted not in by_id:
            near = "".join(f" Is it {each}?" for each in difflib.get_close_matches(str(wanted), by_id, 1))
            raise InputError(
                f"the sweep has no point {wanted!r}: {self.folder / TABLE_FILE} lists them.{near}"
            )
        return by_id[wanted]

    def evaluation(self, point_id: str) -> dict[str, Any]:
        """The interval and each class's figures. Only the front has them, and none of the first release's."""
        return dict(self.document.get("evaluations", {}).get(point_id, {}))

    def core(self, point_id: str | None = None, *, name: str | None = None) -> Core:
        """The core of this point, or of the pick, from the very model that the sweep measured."""
        point = self.point(point_id)
        if point["model"] is None:
            raise InputError(f"{point['id']} has no model ({point['reason']}): choose another point")
        model = load_trained(self.folder / point["model"])
        options = core_options_of(self.document["core_options"], point["arch"], point["lanes"])
        core = Core(model, **options if name is None else options | {"name": name})
        if point["status"] != "ok":
            warnings.warn(
                f"{point['id']} is marked {point['status']}: {point['reason']}", BncWarning, stacklevel=2
            )
        if not self._is_current:
            warnings.warn(
                f"the sweep was made with another bnc_hw ({self.document['versions']['bnc-hw']}). The core "
                "gives the same answers, but its area and timing may differ: simulate and synthesize it",
                BncWarning,
                stacklevel=2,
            )
        return core

    def write_core(self, folder: str | Path, point_id: str | None = None, *, name: str | None = None) -> Core:
        """Write that core's folder. Its data sheet gets what was measured of it, and never an estimate."""
        point, core = self.point(point_id), self.core(point_id, name=name)
        facts = {"accuracy": point["accuracy"], "samples": self.document["rows"]["test"]}
        facts |= self.evaluation(point["id"])
        if self._is_current:
            facts |= {key: point[key] for key in ("mismatches", "simulator", "text_checked")}
            if point["source"] == "synthesized":
                facts |= {key: point[key] for key in ("luts", "ffs", "brams", "fmax_mhz", "tool_version")}
                facts |= {"device": self.document["device"], "fits": point["fits"]}
        core.write(folder, facts=facts)
        return core

    @property
    def _is_current(self) -> bool:
        return bool(self.document["versions"]["bnc-hw"] == versions(())["bnc-hw"])


# What the file has held since the first format, and what this module may therefore rely on.
_FIRST_POINT = {
    **dict.fromkeys(("id", "status", "arch"), str),
    **dict.fromkeys(("reason", "source", "model", "simulator", "tool_version"), str | None),
    **dict.fromkeys(("accuracy", "area", "fmax_mhz"), int | float | None),
    **dict.fromkeys(("lanes", "luts", "ffs", "brams", "samples", "mismatches"), int | None),
    **dict.fromkeys(("pareto", "fits", "text_checked"), bool | None),
}
_EVALUATION = {
    **dict.fromkeys(("accuracy", "balanced_accuracy"), int | float),
    "accuracy_interval": [int | float],
    "classes": list,
    "recall": [int | float | None],
    "split": str,
}
_FIRST_FORMAT = {
    "points": [_FIRST_POINT],
    "pick": str | None,
    "device": str,
    "core_options": dict,
    "versions": {"bnc-hw": str},
    "rows": {"test": int},
}


def _fault_in(value: Any, shape: Any, place: str) -> str | None:
    """The first way in which a JSON value lacks the shape: a type, a dict of shapes, or a list of one."""
    if not isinstance(value, type(shape) if isinstance(shape, dict | list) else shape):
        return f"{place} is {value!r:.40}"
    parts = []
    if isinstance(shape, list):
        parts = [(item, shape[0], f"an item of {place}") for item in value]
    elif isinstance(shape, dict):
        if missing := set(shape) - set(value):
            return f"{place} lacks the key {min(missing)}"
        parts = [(value[key], shape[key], key) for key in shape]
    return next(filter(None, (_fault_in(*part) for part in parts)), None)


def check_folder(folder: Path) -> None:
    """Refuse a folder in which we would overwrite a stranger's file, or a later release's results."""
    try:
        found = read_document(folder / RESULTS_FILE, kind="sweep", newest_version=2**31)["format_version"]
    except InputError:
        found = None  # there is none, or it is damaged and will be written anew
    if found and found > FORMAT_VERSION:
        raise InputError(f"{folder} holds a sweep of a later bnc_hw: upgrade it, or name another folder")
    for name in () if found or (folder / STEPS_FOLDER).is_dir() else (RESULTS_FILE, TABLE_FILE, REPORT_FILE):
        if (folder / name).exists():
            raise InputError(f"{folder / name} is no part of a sweep: move it, or name another folder")


def write(folder: Path, document: Mapping[str, Any], report: str) -> None:
    table = io.StringIO()
    writer = csv.DictWriter(table, KEYS)
    writer.writeheader()
    writer.writerows(document["points"])
    text = json.dumps({"format_version": FORMAT_VERSION, **document}, indent=1, allow_nan=False) + "\n"
    write_generated(folder, {TABLE_FILE: table.getvalue(), REPORT_FILE: report, RESULTS_FILE: text})
