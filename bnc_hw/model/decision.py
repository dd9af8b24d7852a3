"""OLD"""

from bnc_hw.stages.decision.model import *  # noqa: F403
