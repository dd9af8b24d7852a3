"""The probes of a stored core: those that its manifest lists, or else the wire names of earlier releases."""

import re
from collections.abc import Mapping
from typing import Any

from bnc_hw.errors import InputError
from bnc_hw.rtl.probes import UnlistedProbes

# With one `*` and one `#` at most, no name takes long to look for.
_NAME = re.compile(r"(?!.*\*.*\*|.*#.*#)[\w.*#]+(\[-?\d{1,5}\])?", re.ASCII)

# A name without `u_` is that of the first release, whose Verilog is one module.
_TABLE_CORE = {
    "core_reset": "core_resetn",
    "startup_counter": "u_startup.waited",
    "entries": "table#_*entries lane#_tables_2 entries# tables#_2",
    "class_sum": "u_sums.class#_sum u_sums.class#_*_sum class#_sum",
    "sample_timer": "u_input.timer intake.timer",
    "cut_short": "cut_short",
    "starts_tables": "finishing finishing_line[-1]",
    "table_sum": "u_sums.without_prior sums.without_prior",
    "table_sum_valid": "u_sums.valid_line[0] sums.valid_line[0]",
}
_FRONT_END_BLOCKS = {  # each with the wires and memories whose names are their roles
    "step": "code tlast",
    "control": "run next_step restart no_window",
    "framing": "has_window window_is_open window_starts_part window_part window_slot newest_slot",
    "filters": "next_channel has_wrapped instructions_rom history_ram",
    "totals": "window_next total totals_ram",
    "statistics": "statistic scales_rom",
    "features": "address sum feature finished is_last terms_rom biases_rom",
    "handover": "advance sent to_tables_data to_tables_valid to_tables_last to_tables_ready "
    "from_tables_data from_tables_valid from_tables_last from_tables_ready",
}
_FRONT_END = {
    **{role: f"u_{block}.{role}" for block, roles in _FRONT_END_BLOCKS.items() for role in roles.split()},
    "signal": "u_filters.o_value",
    "signal_valid": "u_filters.o_valid",
    "is_magnitude": "u_filters.o_is_magnitude",
    "is_maximum": "u_filters.o_is_maximum",
    "starts_sum": "u_features.starts_line[-1]",
}


def stored_probes(manifest: Mapping[str, Any]) -> Mapping[str, str]:
    if "probes" not in manifest:
        return UnlistedProbes(_TABLE_CORE | {f"front_end.{role}": name for role, name in _FRONT_END.items()})
    probes = manifest["probes"]
    if not isinstance(probes, dict):
        raise InputError(f"probes must give a wire's name for each role, not {probes!r}")
    for role, names in probes.items():
        if not isinstance(names, str) or not all(map(_NAME.fullmatch, names.split(" "))):
            raise InputError(f"the probe {role!r} must be a wire's name, not {names!r}")
    return probes
