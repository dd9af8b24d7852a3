"""A warning before the tools spend hours on tables that no chip would hold."""

import warnings

from bnc_hw.errors import BncWarning
from bnc_hw.rtl.parallel.plan import tables_in_ram
from bnc_hw.rtl.spec import CoreSpec

# A LUT6 holds 64 bits. docs/limits.md states these.
_MAX_TABLE_BITS_IN_LUTS = 2**17
_MAX_BITS_IN_LUTS = 2**22
_MAX_BITS_IN_RAM = 2**24
_MAX_BITS_ADDED_AT_ONCE = 2**13


def warn_of_large_tables(spec: CoreSpec) -> None:
    if excess := _excess(spec):
        message = "{}. Simulation and synthesis may take very long. {}".format(*excess)
        warnings.warn(message, BncWarning, stacklevel=1)  # from one place, so that Python prints it once


def _excess(spec: CoreSpec) -> tuple[str, str] | None:
    """What is too large, and the remedy."""
    model, smaller_tables = spec.model, "Use fewer --bins or --structure naive"
    if spec.architecture.tables_in_ram:
        size = f"the tables take {model.table_bits:,} bits of block RAM"
        return (size, smaller_tables) if model.table_bits >= _MAX_BITS_IN_RAM else None
    in_luts = model.tables[tables_in_ram(spec, spec.tables.inserts()) :]
    largest = max((table.entries.size * model.bits for table in in_luts), default=0)
    if largest >= _MAX_TABLE_BITS_IN_LUTS or (in_luts and model.table_bits >= _MAX_BITS_IN_LUTS):
        size = (
            f"the largest table has {largest:,} bits and all have {model.table_bits:,}, "
            f"which a {spec.arch} core keeps in up to {model.table_bits // 64:,} six-input LUTs"
        )
        return size, f"{smaller_tables}, or --arch serial"
    added = model.bits * sum(len(table.classes) for table in model.tables)
    if added >= _MAX_BITS_ADDED_AT_ONCE:
        size = (
            f"for {len(model.classes):,} classes and {len(model.tables):,} tables, a {spec.arch} core adds "
            f"{added:,} bits in every cycle, at about a LUT each"
        )
        return size, "Use --arch serial, or search for a smaller model with --max-luts"
    return None
