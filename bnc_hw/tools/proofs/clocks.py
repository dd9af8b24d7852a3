"""The property `one_clock`. Every other proof counts cycles, and sees no clocks, so all rest on this one."""

from collections import Counter

from bnc_hw.tools.proofs.design import Design, pins
from bnc_hw.tools.proofs.results import Proof, Unproved

METHOD = "a look at every cell that Yosys reads from the Verilog"
PORTS = {
    "input": {"aclk", "aresetn", "s_axis_tdata", "s_axis_tvalid", "s_axis_tlast", "m_axis_tready"},
    "output": {"s_axis_tready", "m_axis_tdata", "m_axis_tvalid", "m_axis_tlast"},
}
_NOT_SYNCHRONOUS = {
    "$adff": "has an asynchronous reset",
    "$aldff": "has an asynchronous load",
    "$dffsr": "has an asynchronous set and reset",
    "$dlatch": "is a latch",
}


def prove_one_clock(design: Design) -> Proof:
    try:
        _check_ports(design)
        _check_drivers(design)
        for name in design.cells:
            _check_clock(design, name)
        design.in_order(design.cells)
    except Unproved as problem:
        return Proof("one_clock", "failed", METHOD, problem=str(problem))
    return Proof("one_clock", "proved", METHOD)


def _check_ports(design: Design) -> None:
    for direction, names in PORTS.items():
        for name in sorted(names):
            if design.ports.get(name, {}).get("direction") != direction:
                raise Unproved(f"the core has no {direction} {name}")


def _check_drivers(design: Design) -> None:
    driven = [net for port in design.ports.values() if port["direction"] != "output" for net in port["bits"]]
    for cell in design.cells.values():
        driven += pins(cell, "output")
    for net, drivers in Counter(driven).items():
        if drivers > 1 or isinstance(net, str):
            raise Unproved(f"{design.name_of(net)} has more than one driver")


def _check_clock(design: Design, name: str) -> None:
    cell, [aclk] = design.cells[name], design.port_nets("aclk")[:1]
    kind, connections, parameters = cell["type"], cell["connections"], cell["parameters"]
    if not kind.startswith("$"):
        raise Unproved(f"the module {kind} has no body to look into")
    if kind == "$mem_v2":
        if connections["WR_CLK"] and (
            set(connections["WR_CLK"]) != {aclk}
            or "0" in parameters["WR_CLK_ENABLE"] + parameters["WR_CLK_POLARITY"]
        ):
            raise Unproved(f"the memory {parameters['MEMID'][1:]} is not written on the rising edge of aclk")
    elif "Q" in connections:
        register = design.name_of(connections["Q"][0])
        if kind != "$dff":
            raise Unproved(f"{register} {_NOT_SYNCHRONOUS.get(kind, f'is a {kind} cell')}")
        if connections["CLK"] != [aclk] or "1" not in parameters["CLK_POLARITY"]:
            raise Unproved(f"the register {register} is not on the rising edge of aclk")
    if aclk in design.inputs([name]):
        raise Unproved(f"aclk is used as data, before {design.name_of(pins(cell, 'output')[0])}")
