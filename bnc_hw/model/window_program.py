"""OLD"""

from bnc_hw.stages.front_end.instructions import *  # noqa: F403
