"""A layout that is pinned by the file of an earlier core or model."""

from pathlib import Path

from bnc_hw.errors import InputError
from bnc_hw.files import read_document
from bnc_hw.model import Layout
from bnc_hw.model.storage import FORMAT_VERSION


def read_layout(path: Layout | str | Path) -> Layout:
    """The layout in a core's manifest (core.json) or in a model file. A `Layout` is returned as it is."""
    if isinstance(path, Layout):
        return path
    document = read_document(Path(path), kind="layout", newest_version=FORMAT_VERSION)
    try:
        return Layout.from_json(document)
    except KeyError as error:
        raise InputError(f"{path} holds no valid layout: it lacks the key {error}") from error
    except (TypeError, ValueError) as error:
        raise InputError(f"{path} holds no valid layout: {error}") from error
