"""OLD"""

from bnc_hw.stages.front_end.describe import *  # noqa: F403
