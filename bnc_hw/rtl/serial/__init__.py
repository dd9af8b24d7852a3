"""The serial architecture: a few tables a cycle, from block RAM."""

from bnc_hw.rtl.architecture import Architecture

ARCHITECTURE = Architecture(
    summary="is small, with its tables in block RAM",
    plan="bnc_hw.rtl.serial.plan:SerialPlan",
    circuit="bnc_hw.rtl.serial.core:SerialCore",
    proofs="bnc_hw.tools.proofs.serial:prove_serial",
    options=("lanes", "reloadable", "capacity"),
    beat_bytes=1,
    tables_in_ram=True,
)
