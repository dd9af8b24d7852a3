"""Learning the front end of a stream model. `front_end.py` shows the flow, and `rows.py` its result."""

from collections.abc import Mapping
from typing import Any


def with_default_tables(training: Mapping[str, Any], *, quantized: bool = True) -> dict[str, Any]:
    """The training options for a stream, if the user chose no structure.

    The features were learned for a sum of scores, one from each, and that is naive Bayes with free entries.
    """
    if "structure" in training:
        return dict(training)
    if training.get("objective") == "likelihood":
        return {"structure": "naive", **training}
    width = {"bits": 4, "free_entries": True} if quantized else {}
    return {"structure": "naive", "objective": "conditional", "search": False, **width, **training}
