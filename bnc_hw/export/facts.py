"""What was measured of a core. facts.json keeps it, so that one command can renew part of the data sheet."""

import hashlib
import json
import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from pathlib import Path
from typing import Any, NamedTuple

from bnc_hw.errors import InputError
from bnc_hw.files import read_document
from bnc_hw.model import QuantizedNetwork

FORMAT_VERSION = 1
FACTS_FILE = "facts.json"

Facts = Mapping[str, Any]


class _Kind(NamedTuple):
    description: str
    plain: type
    admits: Callable[[Any], bool]


_COUNT = _Kind("a count", int, lambda value: isinstance(value, Integral) and int(value) >= 0)
_SHARE = _Kind(
    "a fraction from 0 to 1", float, lambda value: isinstance(value, Real) and 0 <= float(value) <= 1
)
_NUMBER = _Kind("a number", float, lambda value: isinstance(value, Real) and math.isfinite(value))
_TEXT = _Kind("text", str, lambda value: isinstance(value, str))
_FLAG = _Kind("true or false", bool, lambda value: value in (True, False))

_ACCURACY = {"accuracy": _SHARE, "quantized_accuracy": _SHARE, "float_accuracy": _SHARE, "samples": _COUNT}
_BOUNDS = {
    "bound": _TEXT,
    "loss_bound": _NUMBER,
    "confidence": _SHARE,
    "validation_rows": _COUNT,
    "lost_rows": _COUNT,
    "certified": _SHARE,
    "best": _SHARE,
    "worst": _SHARE,
}
_SIMULATION = {"passed": _FLAG, "mismatches": _COUNT, "simulator": _TEXT, "text_checked": _FLAG}
_AREA = {
    "device": _TEXT,
    "tool_version": _TEXT,
    **dict.fromkeys(("luts", "ffs", "carries", "brams", "logic_cells", "core_logic_cells"), _COUNT),
    "fmax_mhz": _NUMBER,
    "fits": _FLAG,
}
_KINDS = _ACCURACY | _BOUNDS | _SIMULATION | _AREA


def known_facts(model: QuantizedNetwork, facts: Facts | None) -> dict[str, Any]:
    """The facts that the data sheet shows. A model whose widths a bound chose brings that bound along."""
    if not isinstance(facts, Mapping | None):
        raise InputError(f"facts must be a dictionary, as a command's --json prints, not {facts!r}")
    facts = facts or {}
    return _checked({**_bound_that_chose(model), **_bounds_at_width(model, facts), **facts})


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


def with_new_area(folder: Path, model: QuantizedNetwork, verilog: str, area: Facts) -> dict[str, Any]:
    """The folder's facts with all of the old area replaced, less those of another model or Verilog text."""
    path = folder / FACTS_FILE
    stored = read_document(path, kind="facts", newest_version=FORMAT_VERSION) if path.exists() else {}
    same = {key: stored.get(key) == value for key, value in _subject(model, verilog).items()}
    keys = [*_ACCURACY, *_BOUNDS, *(_SIMULATION if same["verilog_sha256"] else ())]
    kept = {key: stored[key] for key in keys if key in stored and same["model_hash"]}
    return known_facts(model, {**kept, **area})
