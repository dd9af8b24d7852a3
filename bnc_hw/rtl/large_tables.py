"""A warning before the tools spend hours on tables that no chip would hold."""

import warnings

from bnc_hw.errors import BncWarning
from bnc_hw.rtl.spec import CoreSpec

# A LUT6 holds 64 bits. docs/limits.md states these.
_MAX_TABLE_BITS_IN_LUTS = 2**17
_MAX_BITS_IN_LUTS = 2**22
_MAX_BITS_IN_RAM = 2**24


def warn_of_large_tables(spec: CoreSpec) -> None:
    model = spec.model
    largest = max((table.entries.size * model.bits for table in model.tables), default=0)
    remedy = "Use fewer --bins or --structure naive"
    if spec.architecture.tables_in_ram:
        if model.table_bits < _MAX_BITS_IN_RAM:
            return
        size = f"the tables take {model.table_bits:,} bits of block RAM"
    else:
        if largest < _MAX_TABLE_BITS_IN_LUTS and model.table_bits < _MAX_BITS_IN_LUTS:
            return
        size = (
            f"the largest table has {largest:,} bits and all have {model.table_bits:,}, "
            f"which a {spec.arch} core keeps in up to {model.table_bits // 64:,} six-input LUTs"
        )
        remedy += ", or --arch serial"
    message = f"{size}. Simulation and synthesis may take very long. {remedy}"
    warnings.warn(message, BncWarning, stacklevel=1)  # from one place, so that Python prints it once
