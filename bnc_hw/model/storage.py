"""The model file: versioned JSON with a checksum. docs/file-formats.md describes it."""

import json
from typing import Any

from bnc_hw.model.layout import digest

FORMAT_VERSION = 3  # the newest
QUANTIZED_KEYS = ("bits", "unit", "sum_bits")
_VARIABLE_KEYS = ("column", "thresholds", "bins", "neutral_bin")


def to_document(model: Any) -> dict[str, Any]:
    """Every key but the checksum, of a `Network` or a `QuantizedNetwork`."""
    quantized = hasattr(model, "bits")
    return {
        # The oldest that can hold the model, so that as many releases as possible read it.
        "format_version": max(part.format_version for part in (model.layout.framing, *model.stages)),
        "kind": "quantized" if quantized else "float",
        **{key: getattr(model, key) for key in QUANTIZED_KEYS if quantized},
        "provenance": dict(model.provenance),
        **model.layout.to_json(),
        **{stage.key: stage.to_json() for stage in model.stages},
        "variables": [
            {key: getattr(variable, key) for key in _VARIABLE_KEYS} for variable in model.encoding.variables
        ],
        "prior": model.prior.tolist(),
        "tables": [
            {"variables": table.variables, "classes": table.classes, "entries": table.entries.tolist()}
            for table in model.tables
        ],
    }


def to_text(model: Any) -> str:
    """One line for each key: readable at a glance, without a line for each of a million entries."""
    lines = (
        f'"{key}": {json.dumps(value, separators=(",", ":"), allow_nan=False)}'
        for key, value in (to_document(model) | {"sha256": model.hash}).items()
    )
    return "{\n" + ",\n".join(lines) + "\n}\n"


def checksum(document: dict[str, Any]) -> str:
    return digest({key: value for key, value in document.items() if key not in ("provenance", "sha256")})
