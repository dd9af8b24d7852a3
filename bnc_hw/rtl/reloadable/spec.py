"""The reloadable architecture, as the rest of the package sees it."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

from bnc_hw.errors import CheckError, InputError
from bnc_hw.model import QuantizedNetwork
from bnc_hw.rtl import RELOADABLE
from bnc_hw.rtl.capacity import check_fit
from bnc_hw.rtl.ports import Field, Register, Upload, hash_register
from bnc_hw.rtl.reloadable.core import ReloadableCore
from bnc_hw.rtl.reloadable.image import Image, image_fault
from bnc_hw.rtl.reloadable.plan import ReloadablePlan
from bnc_hw.rtl.reloadable.status import HASH_BITS, STATUS_BITS
from bnc_hw.rtl.result import ResultBeat
from bnc_hw.rtl.spec import CoreSpec, StoredImage
from bnc_hw.rtl.stage import Stage
from bnc_hw.shell import command_line

FIRST_MODEL_FILE = "first_model.json"  # only after an update: the model that the Verilog powers up with


class ReloadableSpec(CoreSpec):
    architecture = RELOADABLE
    unlisted_options = ()
    rate_remedy = "less --capacity, a search with --max-brams, or no --reloadable"
    status_ports: ClassVar = {"model_status": STATUS_BITS, "model_hash": HASH_BITS}
    status_fields = (
        Field(
            "MODEL",
            "The core's `model_status`. It gives classes only while this is 0",
            STATUS_BITS,
            port="model_status",
        ),
    )

    def _complete(self) -> None:
        object.__setattr__(self, "capacity", self._tables_plan.sizes)
        self._widen_scores((1 << self.capacity["sum_bits"]) - 1)

    @cached_property
    def stages(self) -> tuple[Stage, ...]:
        return tuple(self.record_of(golden).for_capacity(self.capacity) for golden in self.model.stages)

    def table_plan(self) -> ReloadablePlan:
        return ReloadablePlan(self)

    @property
    def _tables_plan(self) -> ReloadablePlan:
        plan = self.tables.plan
        assert isinstance(plan, ReloadablePlan)
        return plan

    def table_circuit(self) -> ReloadableCore:
        first = replace(self.whole, model=self.whole.first_model)
        assert isinstance(first, ReloadableSpec)
        return ReloadableCore(self, self._tables_plan, Image(first._tables_plan))

    @cached_property
    def result(self) -> ResultBeat:
        """With the reject index, since any later model may have a reject rule."""
        classes = len(self.model.classes)
        return ResultBeat(classes, self.score_bytes, classes)

    @property
    def uploads(self) -> tuple[Upload, ...]:
        return (Upload("load", self._tables_plan.image_bytes),)

    @property
    def registers(self) -> tuple[Register, ...]:
        queues = "Queues the bytes written, the lowest first, for a model's image"
        ends = "The same, and the last of them ends the image"
        return (
            Register(
                "MODEL_HASH", 0x10, "R", "The first 8 digits of the loaded model's hash", port="model_hash"
            ),
            hash_register("CORE_HASH", 0x14, "hash that images are for", self.core_hash),
            Register("LOAD", 0x2C, "W", queues, queue="load"),
            Register("LOAD_LAST", 0x30, "W", ends, queue="load", last=True),
        )

    @property
    def identity(self) -> tuple[bytes | str, ...]:
        return (bytes.fromhex(self.core_hash), "model_status", "model_hash")

    @property
    def used_bytes(self) -> int:
        return self.sample_bytes

    @property
    def manifest_keys(self) -> dict[str, Any]:
        hashes = {"core_hash": self.core_hash, "first_model_hash": self.first_model.hash}
        return hashes | {"image_bytes": self._tables_plan.image_bytes}

    @property
    def files(self) -> dict[str, bytes | str]:
        first = {FIRST_MODEL_FILE: self.updated_from.to_json()} if self.updated_from else {}
        return {f"{self.name}.bin": self.image, **first}

    def with_stored_files(self, folder: Path) -> Self:
        """A folder opens without a good image, so that `update` can write it again."""
        path = folder / f"{self.name}.bin"
        try:
            content = path.read_bytes()
        except OSError:
            content = None
        return replace(self, stored_image=StoredImage(path, content))

    @property
    def needs(self) -> dict[str, int]:
        return self._tables_plan.needs

    @property
    def core_hash(self) -> str:
        return self._tables_plan.core_hash

    @cached_property
    def image(self) -> bytes:
        """A stored image keeps its bytes, whatever we would make of its model today."""
        plan, stored = self._tables_plan, self.stored_image and self.stored_image.content
        return stored if stored and not image_fault(plan, stored) else Image(plan).to_bytes()

    def checked_image(self) -> bytes:
        if self.stored_image:
            path, content = self.stored_image
            missing = "is missing, or cannot be read"
            if fault := missing if content is None else image_fault(self._tables_plan, content):
                folder = path.parent
                remedy = command_line("bnc-hw", "update", folder, folder / "model.json", "-o", folder)
                raise CheckError(f"{path} {fault}. {remedy} writes it again")
        return self.image

    def updated(self, model: QuantizedNetwork) -> Self:
        needs = ReloadableSpec(model, arch=self.arch, reloadable=True, records=self.records).needs
        if model.layout.hash != self.model.layout.hash:
            raise InputError(
                "the model's columns, classes or windows differ from the core's: train it with --layout "
                "and the core's core.json, or give `update` the labelled rows"
            )
        check_fit(needs, self.capacity)
        first = self.first_model
        updated_from = None if first.hash == model.hash else first
        return replace(self, model=model, updated_from=updated_from, stored_image=None)
