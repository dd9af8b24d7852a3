"""A stream's front end for a capacity: its program lies in RAM, padded so that every model takes as long."""

from dataclasses import replace

from bnc_hw.rtl.binning_plan import bits_for
from bnc_hw.rtl.rom_words import RomWords
from bnc_hw.stages.front_end.circuit.capacity import FrontEndCapacity
from bnc_hw.stages.front_end.circuit.program import Operation, Program
from bnc_hw.stages.front_end.instructions import BIAS_BITS, FEATURE_SHIFT, STATISTIC_BITS, Feature
from bnc_hw.stages.front_end.model import FrontEnd

_IDLE = {"operation": Operation.LOAD}


class WritableProgram(Program):
    """Widths and counts come from the capacity and the framing. The model gives only rows and `settings`.

    A total lies at its statistic's number, so one memory suits many parts and few reductions, or the reverse.
    """

    def __init__(self, front_end: FrontEnd, capacity: FrontEndCapacity) -> None:
        super().__init__(front_end)
        framing, reductions = front_end.framing, len(front_end.reductions)
        filters, reducing = (
            list(rows)
            for rows in (self.instructions.rows[:-reductions], self.instructions.rows[-reductions:])
        )
        self.reductions = capacity.reductions
        self.signal_bits, self.history_bits = capacity.signal_bits, max(1, bits_for(capacity.history))
        self.total_bits = capacity.signal_bits + framing.window.bit_length()
        self.shift_bits = bits_for(self.total_bits)
        self.reduction_bits = self.part_bits = self.statistic_bits = max(1, bits_for(capacity.statistics))

        fields = {"operation": 4} | dict.fromkeys(["read", "delay", "write"], self.history_bits)
        filters += [_IDLE] * (capacity.instructions - len(filters))
        reducing += [_IDLE] * (capacity.reductions - len(reducing))
        self.instructions = RomWords("instructions", fields, filters + reducing)

        scales = [*self.scales.rows] * front_end.parts
        scales += [{}] * (2**self.statistic_bits - len(scales))
        self.scales = RomWords("scales", {"shift": self.shift_bits, "is_sum": 1}, scales)

        features = _padded(front_end.features, capacity)
        self.terms = RomWords(
            "terms",
            {**self.terms.fields, "total": self.statistic_bits},
            list(self._terms(features, reductions)),
        )
        self.biases = RomWords("biases", {"bias": BIAS_BITS}, [{"bias": each.bias} for each in features])
        self.loaded_roms = self.roms

        hop_parts, hop_steps = divmod(framing.hop, front_end.part_steps)
        in_statistics = {
            "last_reduction": reductions - 1,
            "part_stride": reductions,
            "hop_stride": hop_parts * reductions,
            "carry_stride": (hop_parts + 1) * reductions,
        }
        in_steps = {
            "last_part_step": front_end.part_steps - 1,
            "hop_steps": hop_steps,
            "carry_steps": front_end.part_steps - hop_steps,
        }
        self.setting_bits = dict.fromkeys(in_statistics, self.statistic_bits) | dict.fromkeys(
            in_steps, framing.window.bit_length()
        )
        self.settings = {
            name: value % 2 ** self.setting_bits[name] for name, value in (in_statistics | in_steps).items()
        }

    @property
    def term_counts(self) -> list[int]:
        """The tables' worst case, which is the earliest first feature. The last one's time is fixed."""
        others = len(self.biases.rows) - 1
        return [1] * others + [len(self.terms.rows) - others]

    @property
    def feature_sum_bits(self) -> int:
        largest = (1 << BIAS_BITS - 1 + FEATURE_SHIFT) + (8 * len(self.terms.rows) << STATISTIC_BITS - 1)
        return largest.bit_length() + 1


def _padded(features: tuple[Feature, ...], capacity: FrontEndCapacity) -> list[Feature]:
    """Features that no table reads are added. The rows that are left go to terms that cancel."""
    first, *others = [*features, *[Feature(((0, 1),))] * (capacity.features - len(features))]
    pairs, is_odd = divmod(capacity.term_rows - sum(len(each.terms) for each in (first, *others)), 2)
    (statistic, weight), *terms = first.terms
    weights = [weight] if not is_odd else [2 * weight, -weight] if abs(weight) == 1 else [weight // 2] * 2
    terms += [(statistic, each) for each in weights + [1, -1] * pairs]
    return [replace(first, terms=tuple(terms)), *others]
