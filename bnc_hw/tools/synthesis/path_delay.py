"""An estimate of the clock rate on xc7, which has no open placer here."""

import re

from bnc_hw.errors import ToolError
from bnc_hw.tools.programs import run_yosys, work_folder
from bnc_hw.tools.synthesis.synthesize import Netlist

ROUTING_NS = 0.45  # an allowance for each net between slices. It was never compared with Vivado


def estimate_fmax_mhz(netlist: Netlist) -> float:
    """From the cell delays on the netlist's longest path, which Yosys has from the data sheet."""
    with work_folder() as folder:
        (folder / "netlist.json").write_text(netlist.json, encoding="utf-8")
        script = f"""
            read_json netlist.json
            read_verilog -lib -specify +/{netlist.family.cell_models}
            hierarchy -top {netlist.name}
            sta
        """
        path = re.search(r"Latest arrival time in .* is (\d+):\n((?:.+\n)+)", run_yosys(script, folder))
    if path is None:
        raise ToolError("Yosys found no timing path in the core, so its clock rate cannot be estimated")
    routed_nets = 1 + len(re.findall(r"\((?:LUT\d|INV|RAM\w+|SRL\w+)\.", path[2]))
    return round(1000 / (int(path[1]) / 1000 + routed_nets * ROUTING_NS), 1)
