"""Proofs of the streams' rules. They see the core's control logic and its result registers, and no names."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from amaranth import Cat, Value

from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.tools.proofs import provers
from bnc_hw.tools.proofs.design import Design, Net
from bnc_hw.tools.proofs.monitor import CONTROLS, Monitor, is_among
from bnc_hw.tools.proofs.reachability import Circuit, Exploration
from bnc_hw.tools.proofs.results import Proof

PDR_SECONDS = 120  # for each rule. They take a fraction of a second
ASSUMPTION = "the source holds s_axis_tvalid until its beat is taken"
_HANDSHAKE, _PAYLOAD = ("s_axis_tready", "m_axis_tvalid"), ("m_axis_tdata", "m_axis_tlast")


def _result_logic(design: Design, control: set[str]) -> set[str]:
    """The data registers behind the payload, with the logic on both sides. What feeds that is left free."""
    after = design.cone(design.port_nets(*_PAYLOAD), through_registers=False)
    after -= {name for name in control if design.cells[name]["type"] == "$dff"}
    return after | design.logic_before(after)


def _proof(rule: str, method: str, depth: int | None, failing_cycle: int | None) -> Proof:
    if failing_cycle is not None:
        problem = f"some inputs break the rule in cycle {failing_cycle} after a reset"
        return Proof(rule, "failed", method, problem=problem)
    return Proof(rule, "proved" if depth is None else "bounded", method, depth, ASSUMPTION)


def prove_by_pdr(spec: CoreSpec, design: Design) -> dict[str, Proof]:
    """For the parallel core, whose pipeline has too many states to visit, and no long counts."""
    control = design.cone(design.port_nets(*_HANDSHAKE))
    cells = control | _result_logic(design, control)
    monitor = Monitor(spec, {})
    rules = monitor.to_rtlil({"broken": Cat(monitor.broken.values())})
    answers = provers.reachability(
        design.excerpt(cells, {}), rules, list(monitor.broken), seconds=PDR_SECONDS
    )
    return {
        rule: _proof(
            rule,
            "property-directed reachability, by the ABC in Yosys",
            depth=max(0, cycle) if answer == "UNK" else None,
            failing_cycle=cycle if answer == "SAT" else None,
        )
        for rule, (answer, cycle) in answers.items()
    }


def prove_by_search(
    spec: CoreSpec,
    design: Design,
    probes: Mapping[str, list[Net]],
    more_rules: Callable[[Monitor], dict[str, Value]],
    *,
    most_states: int,
) -> dict[str, Proof]:
    """For the serial core. `more_rules` may watch the `probes`, and so share the one search."""
    control = design.cone(design.port_nets(*_HANDSHAKE))
    result_logic = _result_logic(design, control)
    valid_logic = design.cone(design.port_nets("m_axis_tvalid"), through_registers=False)
    valid_logic -= {name for name in valid_logic if design.cells[name]["type"] == "$dff"}
    read = {*design.inputs(result_logic | valid_logic), *design.port_nets("m_axis_tvalid")}
    registers = filter(design.is_register, read)
    steering = sorted((net for net in registers if design.drivers[net][0] in control), key=str)
    probes = {**probes, "steering": steering or ["0"]}
    monitor = Monitor(spec, {name: len(nets) for name, nets in probes.items()})
    rules = {rule: flag for rule, flag in monitor.broken.items() if rule != "data_holds"}
    rules |= {rule: monitor.started & flag for rule, flag in more_rules(monitor).items()}
    watched = Cat(*rules.values(), monitor.started, monitor.probes["steering"])
    cells = control | design.cone(net for nets in probes.values() for net in nets)
    aiger = provers.to_aiger(design.excerpt(cells, probes), monitor.to_rtlil({"watched": watched}))
    found = Circuit(aiger, CONTROLS).explore(most_states, alarms=len(rules))

    method = f"a visit to {'all ' * (found.depth is None)}{found.states:,} states of the control logic"
    proofs = {
        rule: _proof(rule, method, found.depth, _first_cycle(found, place))
        for place, rule in enumerate(rules)
    }
    patterns = {pattern[len(rules) + 1 :] for pattern in found.outputs if pattern[len(rules)] == "1"}
    holds = _proof("data_holds", "Yosys's SAT solver, over two cycles from those states", found.depth, None)
    if not _data_holds(
        spec, design.excerpt(control | result_logic, {"steering": probes["steering"]}), patterns
    ):
        problem = "the payload can change in the cycle after a stall"
        holds = replace(holds, status="failed", depth=None, assumes=None, problem=problem)
    return proofs | {"data_holds": holds}


def _first_cycle(found: Exploration, place: int) -> int | None:
    """An unknown flag counts as raised."""
    return min((cycle for pattern, cycle in found.outputs.items() if pattern[place] != "0"), default=None)


def _data_holds(spec: CoreSpec, core: str, patterns: set[str]) -> bool:
    """The data may be anything, but the registers that steer it have only values that the search found."""
    monitor = Monitor(spec, {"steering": len(min(patterns))})
    assumed = monitor.started & is_among(monitor.probes["steering"], sorted(patterns))
    rule = monitor.to_rtlil({"assumed": assumed, "broken": monitor.broken["data_holds"]})
    return provers.follows_from_any_state(core, rule, cycles=2)
