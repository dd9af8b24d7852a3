"""The proofs of each architecture. They are registered here, since `rtl` cannot import `tools`."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.tools.proofs.chain import Prover, chain_is_quick, prove_chain
from bnc_hw.tools.proofs.parallel import prove_parallel
from bnc_hw.tools.proofs.reloadable import prove_reloadable, reloadable_is_quick
from bnc_hw.tools.proofs.serial import prove_serial


class ArchitectureProof(NamedTuple):
    """Both take a whole core, with its stages."""

    prove: Prover
    is_quick: Callable[[CoreSpec], bool]


_PROOFS = {
    "parallel": ArchitectureProof(partial(prove_chain, prove_parallel), chain_is_quick),
    "serial": ArchitectureProof(partial(prove_chain, prove_serial), chain_is_quick),
    "reloadable": ArchitectureProof(prove_reloadable, reloadable_is_quick),
}
_NO_PROOF = ArchitectureProof(lambda *_: iter(()), lambda _: True)


def architecture_proof(spec: CoreSpec) -> ArchitectureProof:
    """An architecture that is not listed has all but `one_clock` unproved."""
    return _PROOFS.get(spec.architecture.name, _NO_PROOF)
