"""The parallel architecture: every table in LUTs, and a sample every cycle."""

from itertools import pairwise

from amaranth import Const, Module, Value
from amaranth.lib import wiring

from bnc_hw.rtl.parallel.argmin import Argmin
from bnc_hw.rtl.parallel.argmin_plan import ScanPlan
from bnc_hw.rtl.parallel.binning import Binning
from bnc_hw.rtl.parallel.framing import Input, Output, pooling_ports
from bnc_hw.rtl.parallel.pipeline import Field, Pipeline, flag_names
from bnc_hw.rtl.parallel.scan import Scan
from bnc_hw.rtl.parallel.sums import add_up_bits
from bnc_hw.rtl.parallel.tables import Tables
from bnc_hw.rtl.parallel.word_sum_plan import WordSumPlan
from bnc_hw.rtl.parallel.word_sums import add_up_words
from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.rtl.streams import core_ports


class ParallelCore(wiring.Component):
    """Ports: the streams `i` and `o` of `core_ports`. Latency: the plan's, which is that of its blocks.

    A pipeline that stalls as a whole. Its one skid buffer sits at the narrow end, on the result.
    """

    def __init__(self, spec: CoreSpec) -> None:
        self._spec = spec
        super().__init__(core_ports(spec) | pooling_ports(spec))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        spec = self._spec
        datapath: list[Pipeline] = [Binning(spec)]
        plan = datapath[0].plan
        on_sums, after_argmin = ([each.block for each in part] for part in (plan.on_sums, plan.after_argmin))
        saturation = [Saturation] if plan.saturates else []
        argmin = Scan if isinstance(plan.argmin, ScanPlan) else Argmin
        for kind in Tables, Sums, *saturation, *on_sums, argmin, *after_argmin:
            datapath.append(kind(spec, datapath[-1]))
        assert datapath[-1].step == len(plan.steps)

        blocks = [first := Input(spec), *datapath, last := Output(spec, datapath[-1])]
        for block in blocks:
            m.submodules[block.name] = block
        wiring.connect(m, wiring.flipped(self.i), first.i)
        wiring.connect(m, last.o, wiring.flipped(self.o))
        m.d.comb += [getattr(first, port).eq(getattr(self, port)) for port in pooling_ports(spec)]
        for before, after in pairwise(blocks):
            m.d.comb += before.advance.eq(last.advance)
            for flag in flag_names(spec):
                m.d.comb += getattr(after, f"i_{flag}").eq(getattr(before, f"o_{flag}"))
            for port in ["sample"] if before is first else before.outputs:
                m.d.comb += getattr(after, port).eq(getattr(before, port))
        return m


class Sums(Pipeline):
    """Adds up each class's table entries and its constant.

    This is a compressor tree: layers of bit counters in LUTs, and of adders on carry chains.

    Ports:
        *_entries (in, by table): The entries read from the tables. Valid while `i_valid` is high.
        class*_sum (out, by class): A class's exact sum, which cannot overflow. Valid while `o_valid` is high.
    """

    name = "sums"
    probes = {"entries": "table*_entries", "class_sum": "class#_*sum"}

    def compute(self, inputs: dict[int, Value]) -> dict[int, Field]:
        plan, words = self.plan, list(inputs.values())
        if isinstance(plan.sums, WordSumPlan):
            sums = add_up_words(self, plan.sums, plan.tables, words)
        else:
            sums = add_up_bits(self, plan.sums, plan.tables, words)
        return dict(enumerate(map(Field, sums, (f"{name}_sum" for name in self.classes))))


class Saturation(Pipeline):
    """Limits each class's sum to the width that the model was quantized for.

    Ports:
        class*_sum (in, by class): A class's exact sum. Valid while `i_valid` is high.
        class*_saturated (out, the model's sum bits): That sum, or all ones if it does not fit. It counts
            while `o_valid` is high.
    """

    name = "saturation"

    def compute(self, inputs: dict[int, Value]) -> dict[int, Field]:
        width = self.spec.model.max_sum.bit_length()
        fields = {}
        for (index, total), name in zip(inputs.items(), self.classes, strict=True):
            if len(total) > width:
                total = total[:width] | total[width:].any().replicate(width) if width else Const(0, 1)
            fields[index] = Field(self.result(total, f"{name}_saturated"), f"{name}_saturated")
        self.end_step()
        return fields
