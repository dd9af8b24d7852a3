"""What the proofs claim, and how each one ended."""

from dataclasses import dataclass

CLAIMS = {
    "one_clock": "all state is on the rising edge of aclk, with no latch, asynchronous reset or loop",
    "reset": "after a reset, s_axis_tready and m_axis_tvalid are low",
    "valid_holds": "m_axis_tvalid stays high until its result is taken",
    "data_holds": "m_axis_tdata and m_axis_tlast hold until then",
    "none_lost": "every sample gives a result, after the latency plus the stalled cycles",
    "none_made_up": "no result comes twice, or without a sample",
    "no_hang": "after any wait at power-up, a beat on offer is taken within the latency plus the interval, "
    "plus the stalled cycles",
    "no_overflow": "no class's sum loses a carry",
    "matches_model": "for every sample, the result and its TLAST are the golden model's",
}


@dataclass(frozen=True)
class Proof:
    """`status` is "proved" (for all time), "bounded" (for `depth` cycles after a reset), "failed", or
    "unproved" (no proof was tried, or it was cut off).

    `method` says how it was proved, `assumes` what it rests on, and `problem` why it is not proved.
    """

    name: str
    status: str
    method: str
    depth: int | None = None
    assumes: str | None = None
    problem: str | None = None
    own_claim: str | None = None  # where the kind of core changes the wording

    @property
    def claim(self) -> str:
        return self.own_claim or CLAIMS[self.name]


class ProofFailed(Exception):
    """A step of a proof does not hold. `name` is the property, by default the first that is still open."""

    def __init__(self, problem: str, name: str | None = None) -> None:
        super().__init__(problem)
        self.name = name


class GaveUp(Exception):
    """The properties that are still open cannot be decided. The message says why."""
