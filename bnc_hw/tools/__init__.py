"""Simulation, synthesis and proofs: the only code that starts other programs."""

SIMULATORS = ("auto", "llvm", "cxxrtl", "icarus", "icarus-2005", "verilator", "amaranth")
PLACER_SEED = 1
MAX_STATES = 500_000  # how many states of a serial core `prove` visits, unless told otherwise
PROOF_SECONDS = 300  # after which it gives up
