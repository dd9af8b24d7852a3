"""A stage on the sums: none is above 17."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from amaranth import Module, Mux
from amaranth.lib.wiring import In, Out

from bnc_hw.model.stage import Place, Stage
from bnc_hw.rtl.area import Cost
from bnc_hw.rtl.block import Block
from bnc_hw.rtl.parallel import plan as parallel
from bnc_hw.rtl.parallel.pipeline import Field, Pipeline
from bnc_hw.rtl.parallel.timing import Step
from bnc_hw.rtl.serial import plan as serial
from bnc_hw.rtl.serial.sums import sums_signature
from bnc_hw.rtl.stage import Inside

MOST = 17


@dataclass(frozen=True)
class Cap(Stage):
    key = "cap"
    place = Place.ON_SUMS

    def apply(self, trace):
        return trace.with_values(np.minimum(trace.values, MOST))


def capped(total):
    return Mux(total > MOST, MOST, total)[: len(total)]


class ParallelCap(Pipeline):
    """Limits each sum.

    Ports:
        *_sum (in, a sum's width): A class's sum.
        *_capped (out, a sum's width): The same, limited.
    """

    name = "cap"

    def compute(self, inputs):
        names = [f"{name}_capped" for name in self.classes]
        fields = {at: Field(self.result(capped(total), names[at]), names[at]) for at, total in inputs.items()}
        self.end_step()
        return fields


class InParallel(parallel.Insert):
    block = ParallelCap
    on_sums = True

    def steps(self, widths):
        return [Step(1, sum(widths))]

    def luts(self, target):
        return 20


class SerialCap(Block):
    """Limits each sum.

    Ports:
        i (in, stream of sums): One class after another.
        o (out, stream of sums): The same, limited, one cycle later.
    """

    name = "cap"
    latency = 1

    def __init__(self, plan, scored):
        super().__init__({"advance": In(1), "i": In(sums_signature(plan)), "o": Out(sums_signature(plan))})

    def circuit(self):
        m = Module()
        m.d.sync += [self.o.valid.eq(self.i.valid), self.o.tlast.eq(self.i.tlast)]
        m.d.sync += self.o.sum.eq(capped(self.i.sum))
        return m


class InSerial(serial.Insert):
    block = SerialCap
    on_sums = True
    latency_cycles = 1

    def cost(self, plan, target):
        return Cost(plan.sum_bits, plan.sum_bits + 2)


class CapStage(Inside):
    title = "a limit on the sums"
    golden_type = Cap
    forms: ClassVar = {"parallel": InParallel, "serial": InSerial}
    reach = 0
