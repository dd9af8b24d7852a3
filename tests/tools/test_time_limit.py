"""A time limit ends outside programs too."""

import sys

import pytest

from bnc_hw.tools.programs import run_program
from bnc_hw.tools.time_limit import OutOfTime, check_time, time_limit


def test_a_program_that_never_ends_is_killed_and_the_limit_ends_with_its_block(tmp_path):
    with pytest.raises(OutOfTime), time_limit(0.05):
        run_program([sys.executable, "-c", "import threading; threading.Event().wait()"], tmp_path)
    check_time()
