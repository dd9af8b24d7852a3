"""What a new core must know of an earlier one, from its manifest.

`--layout core.json` promises that firmware survives retraining. The layout itself fixes the sample and the
class index. The width of the scores follows the model's sums, so `EarlierCore` keeps it.
"""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bnc_hw.errors import BncWarning, InputError
from bnc_hw.export.manifest import read_manifest, stored_name
from bnc_hw.files import read_document
from bnc_hw.model import Layout
from bnc_hw.model.number_format import check_width
from bnc_hw.model.storage import FORMAT_VERSION
from bnc_hw.rtl.reloadable.spec import FIRST_MODEL_FILE
from bnc_hw.rtl.spec import CoreSpec


class EarlierCore:
    """The core that `layout` names. `score_bytes` is None if `layout` is not a manifest's path."""

    def __init__(self, layout: Layout | str | Path | None) -> None:
        self._path = Path(layout) if isinstance(layout, str | Path) else None
        self._stored: Mapping[str, Any] = {}
        if self._path:
            self._stored = read_document(self._path, kind="layout", newest_version=FORMAT_VERSION)
        self.score_bytes = self._stored.get("score_bytes")
        if self.score_bytes is not None:
            check_width(f"score_bytes in {layout}", self.score_bytes, least=0, most=8)

    def core_options(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """These options of `Core`. The input's width and the scores stay as before, unless they are given."""
        options = {key: self._stored[key] for key in ("beat_bytes", "scores") if key in self._stored} | dict(
            options
        )
        scores = bool(options.get("scores"))
        if self.score_bytes is None:
            if scores and self._path:
                _warn(f"{self._path} does not say how wide the scores were: give --layout a core.json")
        elif scores != bool(self.score_bytes):
            had = "no scores" if scores else "scores"
            _warn(f"the result differs from {self._path}, which has {had}. To keep it, leave that option out")
        elif scores:
            return {"score_bytes": self.score_bytes, **options}
        return options

    def check(self, spec: CoreSpec) -> None:
        """Refuse a core that firmware for the earlier one would misread."""
        if self._stored.get("layout_hash", spec.model.layout.hash) != spec.model.layout.hash:
            raise InputError(
                f"the model's columns or classes differ from {self._path}: train it with --layout"
            )
        if self.score_bytes and spec.score_bytes > self.score_bytes:
            raise InputError(
                f"--layout cannot keep the result's bytes: each score takes {8 * spec.score_bytes} bits, and "
                f"{8 * self.score_bytes} in {self._path}. Use fewer --bits or --sum-bits "
                f"{8 * self.score_bytes}, or leave out --layout and build the firmware again"
            )
        class_bytes = self._stored.get("class_bytes", spec.class_bytes)
        if class_bytes != spec.class_bytes:
            raise InputError(
                f"--layout cannot keep the result's bytes: the class index takes {spec.class_bytes}, and "
                f"{class_bytes} in {self._path}, as only one of the cores has a reject rule"
            )
        reject_index = spec.result.reject_index
        if "class_bytes" in self._stored and reject_index not in (None, self._stored.get("reject_index")):
            _warn(
                f"the core rejects with the index {reject_index}, which the core of {self._path} never gave"
            )
        beat_bytes = self._stored.get("beat_bytes", spec.beat_bytes)
        if beat_bytes != spec.beat_bytes:
            _warn(f"the input's width differs from {self._path}. To keep it, leave out --beat-bytes")

    def warn_of_unkept_scores(self) -> None:
        """For a command that trains a model, and leaves the core to another."""
        if self.score_bytes and not self._stored.get("reloadable"):  # whose `update` keeps the width
            _warn(f"a model cannot keep the width of the scores: give `generate` --layout {self._path} too")


def earlier_image_files(folder: Path, name: str) -> list[str]:
    """Those of a reloadable core in the folder. Beside any other, NAME.bin may be the user's bitstream."""
    is_reloadable = stored_name(folder) is not None and read_manifest(folder).get("reloadable")
    return [f"{name}.bin", FIRST_MODEL_FILE] if is_reloadable else []


def _warn(message: str) -> None:
    warnings.warn(message, BncWarning, stacklevel=1)
