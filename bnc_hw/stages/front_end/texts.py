"""What the front end adds to a core's folder and to the reports."""

from typing import Any

from bnc_hw.export.c_model import arrays, integer_type, starts
from bnc_hw.stages.front_end import instructions
from bnc_hw.stages.front_end.describe import describe_size, describe_statistics
from bnc_hw.stages.front_end.model import FrontEnd
from bnc_hw.texts import StageTexts

REPORTED_STATISTICS = 8


class FrontEndTexts(StageTexts):
    stage: FrontEnd

    def values(self) -> dict[str, Any]:
        stage = self.stage
        filters, reductions, features = stage.filters, stage.reductions, stage.features
        total_bits = max(stage.total_bits, 1 + max(each.shift for each in reductions))
        ring_starts = starts(delay + 1 for delay in stage.history)
        return {
            "instructions": instructions,
            "size": describe_size(stage),
            "statistics": describe_statistics(stage),
            "total_type": integer_type(*instructions.signed_range(total_bits), least_bits=32),
            "ring_values": ring_starts[-1],
            **arrays(
                ring_start=ring_starts,
                channel_bytes=(channel.bytes for channel in stage.channels),
                channel_is_signed=(int(channel.signed) for channel in stage.channels),
                filter_operation=(instructions.OPERATIONS.index(each.operation) for each in filters),
                filter_left=(each.left for each in filters),
                filter_right=(each.right for each in filters),
                filter_delay=(each.delay for each in filters),
                reduction_kind=(instructions.KINDS.index(each.kind) for each in reductions),
                reduction_signal=(each.signal for each in reductions),
                reduction_shift=(each.shift for each in reductions),
                feature_first_term=starts(len(each.terms) for each in features),
                feature_bias=(each.bias for each in features),
                term_statistic=(statistic for each in features for statistic, _ in each.terms),
                term_weight=(weight for each in features for _, weight in each.terms),
            ),
        }

    def report_lines(self) -> list[tuple[str, str]]:
        shown = (f"  {text}" for text in describe_statistics(self.stage)[:REPORTED_STATISTICS])
        return [("features", "\n".join([f"{describe_size(self.stage)}. With the most weight:", *shown]))]

    def report_keys(self) -> dict[str, Any]:
        return {"window_statistics": describe_statistics(self.stage)}

    def read_columns(self) -> set[int]:
        signals = {each.signal for each in self.stage.reductions}
        signals = signals.union(*((each.left, each.right) for each in self.stage.filters))
        return signals & set(range(len(self.stage.channels)))
