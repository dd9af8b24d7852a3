"""The serial architecture, as the rest of the package sees it."""

from bnc_hw.rtl import SERIAL
from bnc_hw.rtl.serial.core import SerialCore
from bnc_hw.rtl.serial.plan import SerialPlan
from bnc_hw.rtl.spec import CoreSpec


class SerialSpec(CoreSpec):
    architecture = SERIAL

    def table_plan(self) -> SerialPlan:
        return SerialPlan(self, self.inserts())

    def table_circuit(self) -> SerialCore:
        return SerialCore(self)
