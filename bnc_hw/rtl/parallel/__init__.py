"""The parallel architecture: every table in LUTs, and a sample every cycle."""

from bnc_hw.rtl.architecture import Architecture

ARCHITECTURE = Architecture(
    summary="takes a sample every cycle",
    plan="bnc_hw.rtl.parallel.plan:ParallelPlan",
    circuit="bnc_hw.rtl.parallel.core:ParallelCore",
    proofs="bnc_hw.tools.proofs.parallel:prove_parallel",
    options=("logic_depth", "max_latency"),
    pipelined=True,
)
