"""A core's Verilog file: a summary, the lint waivers, the top module and its blocks."""

from collections.abc import Mapping
from typing import Any

from amaranth.lib import wiring

from bnc_hw.export.rendering import render
from bnc_hw.export.verilog_comments import module_comment
from bnc_hw.export.verilog_module import ModuleWriter
from bnc_hw.rtl import BUSES
from bnc_hw.rtl.block import Block, flat_ports
from bnc_hw.rtl.spec import CoreSpec


def verilog_file(
    spec: CoreSpec,
    tops: Mapping[str, wiring.Component],
    blocks: Mapping[str, Mapping[str, Block]],
    netlists: Mapping[str, Any],
) -> str:
    """`blocks` has those of each of the `tops`, and `netlists` every module as Yosys's JSON.

    No column name or label goes into a comment.
    """
    ports = {}
    for top_name, top in tops.items():
        ports[top_name] = [name for _, name, _ in flat_ports(top)]
        for module, block in blocks[top_name].items():
            ports[module] = ["aclk", "aresetn", *(name for _, name, _ in flat_ports(block))]
    texts = {module: ModuleWriter(module, netlists[module], ports).text() for module in ports}
    return render(
        "core.v",
        spec=spec,
        blocks=blocks,
        texts=texts,
        comment=module_comment,
        bus_name=BUSES.get(str(spec.bus)),
    )
