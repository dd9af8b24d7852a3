"""A sweep's folder of finished steps. Each is one file, named by a hash of all that it depends on."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from functools import cache
from importlib import metadata, resources
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

from bnc_hw.errors import InputError
from bnc_hw.files import read_document, write_files
from bnc_hw.model import QuantizedNetwork
from bnc_hw.model.layout import digest
from bnc_hw.stored.sweeps import load_trained

FORMAT_VERSION = 1
STEPS_FOLDER = "steps"
_NO_EFFECT = {"__pycache__", "boards", "cli", "report"}  # folders whose code changes no step's outcome


@cache
def versions(packages: tuple[str, ...]) -> dict[str, str]:
    """Ours includes a hash of the source, since a checkout keeps its version number from commit to commit."""
    return {"bnc-hw": f"{_version('bnc-hw')}+{_source_hash()}", **{name: _version(name) for name in packages}}


def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "none"


@cache
def _source_hash() -> str:
    # In a checkout, sim/ lies outside the package. Keying by content alone makes that the same as in a wheel.
    hashes = {*_hashes(resources.files("bnc_hw")), *_hashes(resources.files("bnc_hw.sim"))}
    return digest(sorted(hashes))[:12]


def _hashes(folder: Traversable) -> Iterable[str]:
    for entry in folder.iterdir():
        if entry.is_dir() and entry.name not in _NO_EFFECT:
            yield from _hashes(entry)
        elif entry.name.endswith((".py", ".cpp", ".j2")):
            yield hashlib.sha256(entry.read_text(encoding="utf-8").encode()).hexdigest()


class Store:
    """An outcome that has a `model` holds that file's text when it is put, and its place when it is read."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._models: dict[str, QuantizedNetwork] = {}
        try:
            (folder / STEPS_FOLDER).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot write {folder}: {error.strerror}") from error

    def get(self, inputs: Mapping[str, Any]) -> dict[str, Any] | None:
        """The outcome for these inputs, or None if it is missing or damaged, and so must be made again."""
        try:
            record = read_document(self._path(inputs), kind="sweep step", newest_version=FORMAT_VERSION)
            outcome = record.get("outcome")
            if not isinstance(outcome, dict) or record.get("sha256") != digest([inputs, outcome]):
                return None
            if "model" in outcome:
                self.model(outcome["model"])
        except InputError:
            return None
        return outcome

    def model(self, place: str) -> QuantizedNetwork:
        """The model that an outcome names. Each is read once: that is most of a finished sweep's work."""
        if place not in self._models:
            self._models[place] = load_trained(self.folder / place)
        return self._models[place]

    def put(self, inputs: Mapping[str, Any], outcome: Mapping[str, Any]) -> dict[str, Any]:
        """Store an outcome, and return it as `get` would."""
        path, files, outcome = self._path(inputs), {}, json.loads(json.dumps(outcome))
        if "model" in outcome:
            place = f"models/{path.name}"
            files[self.folder / place], outcome["model"] = outcome["model"], place
        record = {"inputs": inputs, "outcome": outcome, "sha256": digest([inputs, outcome])}
        # The record moves into place last, so it never names a model that is not there.
        write_files({**files, path: json.dumps({"format_version": FORMAT_VERSION, **record}) + "\n"})
        return dict(outcome)

    def _path(self, inputs: Mapping[str, Any]) -> Path:
        return self.folder / STEPS_FOLDER / f"{inputs['step']}-{digest(inputs)[:24]}.json"
