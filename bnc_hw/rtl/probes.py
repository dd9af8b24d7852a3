"""Probe points: the wires and memories inside a core that its proofs read, each under the name of its role.

A `Block` declares its own in `probes`. The value is a name in the block's Verilog module, where `*` stands
for any text, `#` for a number such as a class's index, and `[n]` at the end for one bit. It may be several
names, with spaces between them.

A probe only says where to look. Whatever a proof needs of the wire, it has to show.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from amaranth.hdl import Fragment

from bnc_hw.rtl.axi import AxiCore
from bnc_hw.rtl.block import Block
from bnc_hw.rtl.spec import CoreSpec


class UnlistedProbes(dict[str, str]):
    """The probes of a stored core whose manifest has none. It stays so when it is written again."""


def core_probes(spec: CoreSpec) -> Mapping[str, str]:
    """Each role's path from the top module. A stored core has those of its own Verilog."""
    if spec.stored_probes is not None:
        return spec.stored_probes
    probes: dict[str, str] = {}
    for role, path in _declared(Fragment.get(AxiCore(spec), platform=None)):
        assert role not in probes, f"two blocks declare the probe {role}"
        probes[role] = path
    return probes


def manifest_keys(spec: CoreSpec) -> dict[str, Any]:
    probes = core_probes(spec)
    return {} if isinstance(probes, UnlistedProbes) else {"probes": dict(probes)}


def _declared(fragment: Fragment, instance: str = "") -> Iterator[tuple[str, str]]:
    for block in fragment.origins or ():
        if isinstance(block, Block):
            instance += f"u_{block.name}."
            for role, names in block.probes.items():
                yield role, " ".join(instance + name for name in names.split())
    for child, *_ in fragment.subfragments:
        yield from _declared(child, instance)
