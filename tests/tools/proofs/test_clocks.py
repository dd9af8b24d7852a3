"""`one_clock`: provers see no clocks, so nothing may be called proved of a core with a wrong one."""

import pytest

from bnc_hw import CheckError
from tests.tools.planted import edited

FAULTS = {
    "every clock": ("posedge aclk", "posedge aresetn", "a clock other than"),
    "falling edges": ("posedge aclk", "negedge aclk", "is not on the rising edge"),
    "one stage's clock": (r"(u_sums \(\s+\.aclk\()aclk", r"\1aclk & advance", "a clock other than"),
    "a clock as data": (r"assign (i_ready) =", r"assign \1 = aclk &", "used as data"),
    "a memory's clock": (r"posedge aclk(\) if .*_ram\[.*\] <=)", r"negedge aclk\1", "the rising edge"),
    "an asynchronous reset": (
        r"posedge aclk(\)\s+if \(!aresetn\))",
        r"posedge aclk or negedge aresetn\1",
        "has an asynchronous reset",
    ),
    "a latch": (
        r"assign (i_ready) =",
        r"reg l; assign \1 = l; always @* if (advance) l =",
        "without a clock edge",
    ),
    "a loop": (r"assign (i_ready) =", r"assign \1 = \1 &", "combinational loop"),
    "two drivers": (r"assign (i_ready) =", r"assign \1 = !advance, \1 =", "more than one driver"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_no_property_is_proved_without_one_clock(cores, fault):
    pattern, replacement, problem = FAULTS[fault]
    with pytest.raises(CheckError, match=f"one_clock: .*({problem})") as caught:
        edited(cores["serial"], pattern, replacement).prove()
    assert {proof.status for proof in caught.value.report.proofs.values()} == {"failed"}
