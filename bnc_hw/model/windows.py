"""OLD"""

from bnc_hw.stages.front_end.model import *  # noqa: F403

Windows = FrontEnd  # noqa: F405
