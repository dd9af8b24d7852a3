"""What was measured of a core. facts.json keeps it, so that one command can renew part of the data sheet."""

import hashlib
import json
import math
import warnings
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from pathlib import Path
from typing import Any, NamedTuple

from bnc_hw.errors import BncWarning, InputError
from bnc_hw.files import read_document
from bnc_hw.model import QuantizedNetwork

FORMAT_VERSION = 1
FACTS_FILE = "facts.json"
MAX_MATRIX_CLASSES = 32  # nobody reads a larger confusion matrix in a data sheet

Facts = Mapping[str, Any]


class _Kind(NamedTuple):
    description: str
    plain: Callable[[Any], Any]
    admits: Callable[[Any], bool]


_COUNT = _Kind("a count", int, lambda value: isinstance(value, Integral) and int(value) >= 0)
_SHARE = _Kind(
    "a fraction from 0 to 1", float, lambda value: isinstance(value, Real) and 0 <= float(value) <= 1
)
_NUMBER = _Kind("a number", float, lambda value: isinstance(value, Real) and math.isfinite(value))
_TEXT = _Kind("text", str, lambda value: isinstance(value, str))
_FLAG = _Kind("true or false", bool, lambda value: value in (True, False))


def _list_of(kind: _Kind, *, gaps: bool = False) -> _Kind:
    def admits(values: Any) -> bool:
        return isinstance(values, list | tuple) and all(
            kind.admits(v) or (gaps and v is None) for v in values
        )

    def plain(values: Any) -> list[Any]:
        return [value if value is None else kind.plain(value) for value in values]

    return _Kind(f"a list, each item {kind.description}", plain, admits)


def _are_statuses(proofs: Any) -> bool:
    statuses = ("proved", "bounded", "unproved", "failed")
    return isinstance(proofs, Mapping) and all(
        isinstance(name, str) and name.isidentifier() and status in statuses
        for name, status in proofs.items()
    )


_TRAINING = {"seed": _COUNT, "training_data_hash": _TEXT}
_BY_CLASS = {
    "class_rows": _list_of(_COUNT),
    **dict.fromkeys(("recall", "precision"), _list_of(_SHARE, gaps=True)),
    "confusion": _list_of(_list_of(_COUNT)),
}
_ACCURACY = {
    **dict.fromkeys(("accuracy", "quantized_accuracy", "float_accuracy", "balanced_accuracy"), _SHARE),
    **dict.fromkeys(("answered", "answered_accuracy", "false_alarms"), _SHARE),
    "accuracy_interval": _list_of(_SHARE),
    **dict.fromkeys(("samples", "groups", "repeated_rows", "left_out_rows"), _COUNT),
    "unknown_labels": _list_of(_TEXT),
    "unknown_rows": _list_of(_COUNT),
    **dict.fromkeys(("split", "data_hash", "version"), _TEXT),
    **_BY_CLASS,
}
_BOUNDS = {
    "bound": _TEXT,
    "loss_bound": _NUMBER,
    "confidence": _SHARE,
    "validation_rows": _COUNT,
    "lost_rows": _COUNT,
    "won_rows": _COUNT,
    "validation_groups": _COUNT,
    "holds_for_groups": _FLAG,
    "weighted_loss": _NUMBER,
    "certified": _SHARE,
    "best": _SHARE,
    "worst": _SHARE,
}
_SIMULATION = {"passed": _FLAG, "mismatches": _COUNT, "simulator": _TEXT, "text_checked": _FLAG}
_AREA = {
    "device": _TEXT,
    "tool_version": _TEXT,
    **dict.fromkeys(("luts", "ffs", "carries", "brams", "logic_cells", "core_logic_cells"), _COUNT),
    **dict.fromkeys(("fmax_mhz", "estimated_fmax_mhz", "latency_ns"), _NUMBER),
    "fits": _FLAG,
}
_PROOFS = {"proofs": _Kind("a dictionary of each property's status", dict, _are_statuses)}
_KINDS = _TRAINING | _ACCURACY | _BOUNDS | _SIMULATION | _AREA | _PROOFS


def known_facts(model: QuantizedNetwork, facts: Facts | None) -> dict[str, Any]:
    """The facts that the data sheet shows. A model whose widths a bound chose brings that bound along."""
    if not isinstance(facts, Mapping | None):
        raise InputError(f"facts must be a dictionary, as a command's --json prints, not {facts!r}")
    facts = dict(facts or {})
    if facts.get("unseen") is False:  # training saw the rows, or may have
        facts = dict(_without(facts, _ACCURACY))
    if len(model.classes) + len(facts.get("unknown_labels") or ()) > MAX_MATRIX_CLASSES:
        facts.pop("confusion", None)
    seed = {"seed": model.provenance["seed"]} if _COUNT.admits(model.provenance.get("seed")) else {}
    known = _checked({**seed, **_bound_that_chose(model), **_bounds_at_width(model, facts), **facts})
    unknown = len(known.get("unknown_labels", ()))
    lengths = dict.fromkeys(_BY_CLASS, len(model.classes))
    lengths |= {"confusion": len(model.classes) + unknown, "unknown_rows": unknown, "accuracy_interval": 2}
    for key, length in lengths.items():
        if key in known and len(known[key]) != length:
            raise InputError(f"the fact {key} must be a list of {length}, not of {len(known[key])}")
    if simulation_failed(known) and "proofs" in known:  # a fault that was seen outweighs any proof
        known["proofs"] = {
            name: status if status == "failed" else "unproved" for name, status in known["proofs"].items()
        }
    return known


def simulation_failed(facts: Facts) -> bool:
    """`prove` prints a key `passed` too, so only one beside `mismatches` is a simulation's."""
    return "mismatches" in facts and bool(facts["mismatches"] or not facts.get("passed", True))


def _checked(facts: Facts) -> dict[str, Any]:
    """Other keys are dropped, so a command's whole output will do, and no path gets into the folder."""
    given = {key: facts[key] for key in _KINDS if facts.get(key) is not None}
    for key, value in given.items():
        if not _KINDS[key].admits(value):
            raise InputError(f"the fact {key} must be {_KINDS[key].description}, not {value!r}")
    return {key: _KINDS[key].plain(value) for key, value in given.items()}


def _bound_that_chose(model: QuantizedNetwork) -> Facts:
    """No checksum covers a model's provenance, so it may hold anything."""
    reasons = model.provenance.get("widths")
    if not isinstance(reasons, Mapping):
        return {}
    return {key: reasons[key] for key, kind in _BOUNDS.items() if kind.admits(reasons.get(key))}


def _bounds_at_width(model: QuantizedNetwork, facts: Facts) -> Facts:
    """Of the rows that `bnc-hw bounds` gives, the one for this model's arithmetic."""
    rows = facts.get("rows")
    if not isinstance(rows, list) or facts.get("row_shift") != model.provenance.get("row_shift"):
        return {}
    widths = {key: model.provenance.get(key) for key in ("int_bits", "frac_bits")}
    widths["sum_bits"] = model.sum_bits
    for row in rows:
        if isinstance(row, Mapping) and all(row.get(key) == width for key, width in widths.items()):
            return {"best": row.get("best"), "worst": row.get("worst")}
    return {}


def facts_text(model: QuantizedNetwork, verilog: str, facts: Facts) -> str:
    document = {"format_version": FORMAT_VERSION, **_subject(model, verilog), **facts}
    return json.dumps(document, indent=2) + "\n"


def _subject(model: QuantizedNetwork, verilog: str) -> dict[str, str]:
    return {"model_hash": model.hash, "verilog_sha256": hashlib.sha256(verilog.encode()).hexdigest()}


def stored_facts(folder: Path, model: QuantizedNetwork, verilog: str) -> dict[str, Any]:
    """The folder's facts, less those of another model or Verilog text."""
    path = folder / FACTS_FILE
    stored = read_document(path, kind="facts", newest_version=FORMAT_VERSION) if path.exists() else {}
    same = {key: stored.get(key) == value for key, value in _subject(model, verilog).items()}
    keys = _KINDS if same["verilog_sha256"] else _TRAINING | _ACCURACY | _BOUNDS
    return {key: stored[key] for key in keys if key in stored and same["model_hash"]}


def area_of(facts: Facts) -> Facts:
    return {key: facts[key] for key in _AREA if key in facts}


def with_new_area(stored: Facts, area: Facts) -> Facts:
    return {**_without(stored, _AREA), **area}


def with_new_simulation(stored: Facts, simulation: Facts) -> Facts:
    """The new verdict, and the new accuracy unless it is of rows that the data sheet knows more about."""
    if simulation_failed(stored) and simulation["passed"]:
        warnings.warn(
            "this Verilog failed an earlier simulation, and other rows do not undo that: the data sheet "
            "keeps that verdict until the Verilog is mended or written again",
            BncWarning,
            stacklevel=2,
        )
        return stored
    verdict = {key: simulation[key] for key in _SIMULATION if key in simulation}
    rows = simulation.get("data_hash")
    if simulation.get("unseen") is False or (rows is not None and rows == stored.get("training_data_hash")):
        return {**stored, **verdict}
    same_rows = rows == stored.get("data_hash") and simulation.get("groups") in (None, stored.get("groups"))
    if rows is None or same_rows or not simulation["passed"]:
        return {**stored, **verdict}
    return {**_without(stored, _ACCURACY), **simulation}


def _without(facts: Facts, keys: Facts) -> Facts:
    return {key: value for key, value in facts.items() if key not in keys}
