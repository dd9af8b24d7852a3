"""core.json: what firmware and tools need to know of a core. docs/file-formats.md describes it."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from bnc_hw.errors import InputError
from bnc_hw.files import read_document
from bnc_hw.model import QuantizedNetwork, load
from bnc_hw.rtl.spec import CoreSpec, StoredImage, check_options

FORMAT_VERSION = 2  # the newest. A core that needs no key of version 2 is still written as version 1
MANIFEST_FILE = "core.json"
MODEL_FILE = "model.json"
FIRST_MODEL_FILE = "first_model.json"  # only after an update: the model that the Verilog powers up with


def manifest(spec: CoreSpec) -> dict[str, Any]:
    reject_index = spec.result.reject_index
    version_2_keys: dict[str, Any] = {} if reject_index is None else {"reject_index": reject_index}
    if spec.reloadable:
        hashes = {"core_hash": spec.core_hash, "first_model_hash": spec.first_model.hash}
        version_2_keys |= hashes | {"image_bytes": len(spec.image)}
    return {
        "format_version": 2 if version_2_keys or spec.model.windows or spec.bus else 1,
        **{option: value for option, value in spec.options.items() if value is not None},
        "model_hash": spec.model.hash,
        "layout_hash": spec.model.layout.hash,
        "sample_bytes": spec.sample_bytes,
        "result_bytes": spec.result_bytes,
        "class_bytes": spec.class_bytes,
        **spec.timing,
        **({"startup_cycles": spec.startup_cycles} if spec.startup_cycles else {}),
        **version_2_keys,
        **spec.model.layout.to_json(),
    }


def manifest_text(spec: CoreSpec) -> str:
    return json.dumps(manifest(spec), indent=2) + "\n"


def stored_name(folder: Path) -> str | None:
    """The name of the core in a folder, or None if it holds no manifest that we can read."""
    try:
        stored = read_document(folder / MANIFEST_FILE, kind="core manifest", newest_version=FORMAT_VERSION)
        check_options({"name": stored.get("name")})
    except InputError:
        return None
    return str(stored["name"])


def is_reloadable(folder: Path) -> bool:
    """Whether the folder holds a reloadable core."""
    path = folder / MANIFEST_FILE
    return stored_name(folder) is not None and bool(json.loads(path.read_bytes()).get("reloadable"))


def _read_model(path: Path, model_hash: object) -> QuantizedNetwork:
    model = load(path)
    if not isinstance(model, QuantizedNetwork) or model.hash != model_hash:
        raise InputError(
            f"{path} is not the model that {path.with_name(MANIFEST_FILE)} was made from: generate again"
        )
    return model


def read_spec(folder: Path) -> CoreSpec:
    """The spec of a core that was written earlier, with the timing that its manifest promises."""
    path = folder / MANIFEST_FILE
    stored = read_document(path, kind="core manifest", newest_version=FORMAT_VERSION)
    model = _read_model(folder / MODEL_FILE, stored.get("model_hash"))
    first_hash = stored.get("first_model_hash", model.hash)
    first = None if first_hash == model.hash else _read_model(folder / FIRST_MODEL_FILE, first_hash)
    try:
        options = {option: stored[option] for option in CoreSpec.OPTIONS if option in stored}
        spec = CoreSpec(model, **options, updated_from=first)
        timing = tuple(stored[key] for key in spec.timing_keys)
        spec = replace(spec, stored_timing=timing, stored_startup=stored.get("startup_cycles", 0))
        edited = [key for key, value in manifest(spec).items() if stored[key] != value]
    except KeyError as error:
        raise InputError(f"{path} is not a valid core manifest: it lacks the key {error}") from error
    except InputError as error:
        raise InputError(f"{path} is not a valid core manifest: {error}") from error
    if edited:
        raise InputError(f"{path} was edited: its {edited[0]} does not agree with the model")
    return replace(spec, stored_image=_read_image(folder / f"{spec.name}.bin")) if spec.reloadable else spec


def _read_image(path: Path) -> StoredImage:
    """A folder opens without a good image, so that `update` can write it again."""
    try:
        return StoredImage(path, path.read_bytes())
    except OSError:
        return StoredImage(path, None)


def checked_image(spec: CoreSpec) -> bytes:
    return spec.checked_image()
