"""The parallel architecture, as the rest of the package sees it."""

from bnc_hw.rtl import PARALLEL
from bnc_hw.rtl.parallel.core import ParallelCore
from bnc_hw.rtl.parallel.plan import ParallelPlan
from bnc_hw.rtl.spec import CoreSpec


class ParallelSpec(CoreSpec):
    architecture = PARALLEL

    def table_plan(self) -> ParallelPlan:
        return ParallelPlan(self, self.inserts())

    def table_circuit(self) -> ParallelCore:
        return ParallelCore(self)
