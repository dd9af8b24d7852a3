"""Reads the model file that `model/storage.py` writes."""

from pathlib import Path
from typing import Any

from bnc_hw.errors import InputError
from bnc_hw.files import read_document
from bnc_hw.model.encoding import Encoding, Variable
from bnc_hw.model.layout import Layout
from bnc_hw.model.network import Model, Network, QuantizedNetwork, Table
from bnc_hw.model.stage import Place
from bnc_hw.model.storage import FORMAT_VERSION, QUANTIZED_KEYS, checksum
from bnc_hw.stages.decision.model import Decision
from bnc_hw.stages.front_end.model import FrontEnd

STAGES = (FrontEnd, Decision)


def load(path: str | Path) -> Model:
    """Read a model that its `save` wrote. A file that is cut off, edited or too new raises `InputError`."""
    document = read_document(Path(path), kind="model", newest_version=FORMAT_VERSION)
    if document.get("kind") not in ("float", "quantized"):
        raise InputError(f"{path} is not a model file: its kind is neither 'float' nor 'quantized'")
    if document.get("sha256") != checksum(document):
        raise InputError(f"{path} was edited or damaged: its content does not match its sha256")
    try:
        return _from_document(document)
    except KeyError as error:
        raise InputError(f"{path} is not a valid model: it lacks the key {error}") from error
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{path} is not a valid model: {error}") from error


def _from_document(document: dict[str, Any]) -> Model:
    layout, stages = Layout.from_json(document), []
    for kind in sorted(STAGES, key=lambda kind: (kind.place, kind.order, kind.key)):
        if kind.key in document:
            stages.append(kind.from_json(document[kind.key], layout))
            if kind.place is Place.BEFORE_TABLES:
                layout = stages[-1].output_layout(layout)
    encoding = Encoding(layout, tuple(Variable(**entry) for entry in document["variables"]))
    tables = tuple(Table(**entry) for entry in document["tables"])
    shared: dict[str, Any] = {"stages": tuple(stages), "provenance": dict(document["provenance"])}
    if document["kind"] == "float":
        return Network(encoding, document["prior"], tables, **shared)
    widths = {key: document[key] for key in QUANTIZED_KEYS}
    return QuantizedNetwork(encoding, document["prior"], tables, **shared, **widths)
