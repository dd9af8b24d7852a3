"""NAME.c: the golden model in C99. Its code is the same few loops for every model, over constant arrays."""

import textwrap
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from bnc_hw.export.rendering import render
from bnc_hw.export.stage_texts import records_at
from bnc_hw.model import Encoding, QuantizedNetwork
from bnc_hw.model.stage import Place
from bnc_hw.rtl.spec import CoreSpec

NUMBERS_IN_A_LINE = 16


def integer_type(lowest: int, highest: int, *, least_bits: int = 8) -> str:
    """The narrowest type of stdint.h that holds this range."""
    needed = 1 + max(~lowest, highest).bit_length() if lowest < 0 else highest.bit_length()
    bits = next(bits for bits in (8, 16, 32, 64) if bits >= max(needed, least_bits))
    return f"int{bits}_t" if lowest < 0 else f"uint{bits}_t"


class Array:
    """A constant array. Calling it with the C text of an index gives the C text of that element.

    If it may `fold`, an array of one value becomes that number, and 0, 1, 2... becomes the index itself.
    """

    def __init__(self, name: str, values: Iterable[int], *, fold: bool = False) -> None:
        self._name, self._values = name, list(values) or [0]  # C has no empty arrays
        self._is_index = fold and self._values == list(range(len(self._values)))
        self._is_constant = fold and len(set(self._values)) == 1

    def __call__(self, index: str) -> str:
        if self._is_index:
            return f"({index})" if " " in index else index
        return f"{self._values[0]}u" if self._is_constant else f"{self._name}[{index}]"

    def definition(self, comment: str) -> str:
        if self._is_index or self._is_constant:
            return ""
        values, kind = self._values, integer_type(min(self._values), max(self._values))
        firsts = range(0, len(values), NUMBERS_IN_A_LINE)
        lines = ",\n".join(", ".join(map(str, values[at : at + NUMBERS_IN_A_LINE])) for at in firsts)
        opening = f"/* {comment} */\nstatic const {kind} {self._name}[{len(values)}] = {{"
        return f"{opening}\n{textwrap.indent(lines, '    ')}\n}};\n"


def arrays(*, fold: bool = False, **values: Iterable[int]) -> dict[str, Array]:
    return {name: Array(name, each, fold=fold) for name, each in values.items()}


def starts(lengths: Iterable[int]) -> list[int]:
    """Where each of these runs starts, if one follows the other, and then where the last one ends."""
    return list(accumulate(lengths, initial=0))


def _binning(encoding: Encoding) -> dict[str, Any]:
    """Codes are counted from their column's lowest, so that all comparisons are unsigned."""
    columns, variables = encoding.layout.columns, encoding.variables
    return {
        "code_type": integer_type(0, max(each.max_code - each.min_code for each in columns), least_bits=32),
        "only_tests": all(variable.bins == (0, 1) for variable in variables),
        **arrays(
            fold=True,
            column_offset=encoding.layout.offsets,
            column_bytes=(column.bytes for column in columns),
            column_sign_bit=(0x80 if column.signed else 0 for column in columns),
            variable_column=(variable.column for variable in variables),
            variable_size=(variable.size for variable in variables),
        ),
        **arrays(
            variable_first_threshold=starts(len(variable.thresholds) for variable in variables),
            thresholds=(at - columns[each.column].min_code for each in variables for at in each.thresholds),
            bins=(number for variable in variables for number in variable.bins),
        ),
    }


def _packed_entries(model: QuantizedNetwork) -> tuple[int, Sequence[int]]:
    """The bits that each entry gets, a power of two. Narrow entries share a byte, the first one lowest."""
    entries = np.concatenate([[0], *(table.entries.ravel() for table in model.tables)]).astype(np.int64)[1:]
    bits = next(bits for bits in (1, 2, 4, 8, 16, 32) if not entries.max(initial=0) >> bits)
    in_a_byte = max(1, 8 // bits)
    groups = np.pad(entries, (0, -len(entries) % in_a_byte)).reshape(-1, in_a_byte)
    return bits, (groups << bits * np.arange(in_a_byte)).sum(axis=1).tolist()


def _tables(model: QuantizedNetwork) -> dict[str, Any]:
    tables = model.tables
    class_lists = list(dict.fromkeys(table.classes for table in tables))
    first_classes = dict(zip(class_lists, starts(map(len, class_lists)), strict=False))
    entry_bits, entries = _packed_entries(model)
    return {
        "entry_bits": entry_bits,
        "sum_type": integer_type(0, max(*model.max_exact_sums, model.max_score), least_bits=32),
        **arrays(
            fold=True,
            table_inputs=(len(table.variables) for table in tables),
            table_width=(len(table.classes) for table in tables),
            table_entries=(table.entries.size for table in tables),
            table_first_class=(first_classes[table.classes] for table in tables),
            class_lists=(index for classes in class_lists for index in classes),
            priors=model.prior.tolist(),
        ),
        **arrays(inputs=(index for table in tables for index in table.variables), entries=entries),
    }


def model_text(spec: CoreSpec) -> str:
    """`StageTexts` says what each stage adds, by its place."""
    before_tables = records_at(spec, Place.BEFORE_TABLES)
    return render(
        "model.c",
        spec,
        before_tables=before_tables,
        on_sums=records_at(spec, Place.ON_SUMS),
        on_result=records_at(spec, Place.DECISION, Place.AFTER_DECISION),
        functions=[*(f"{record.golden.key}_stage" for record in before_tables), "decide"],
        **_binning(spec.model.encoding),
        **_tables(spec.model),
    )
