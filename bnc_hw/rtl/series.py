"""Helpers for a stage that wraps the rest of the chain."""

from amaranth import Module
from amaranth.lib import wiring


def side_ports(rest: wiring.Component) -> dict[str, wiring.Member]:
    """The ports of the rest of the chain that are the whole core's too: its uploads and its status."""
    return {name: rest.signature.members[name] for name in getattr(rest, "side_ports", ())}


def pass_on(m: Module, whole: wiring.Component, rest: wiring.Component) -> None:
    """Connect the `side_ports`."""
    for name, member in side_ports(rest).items():
        outer, inner = getattr(whole, name), getattr(rest, name)
        if member.is_port:
            m.d.comb += outer.eq(inner)
        else:
            wiring.connect(m, wiring.flipped(outer), inner)
