"""The costing half of a search: what a core takes of a device, estimated or synthesized."""

import math
from dataclasses import replace

from bnc_hw.core import Core
from bnc_hw.rtl.area import Area, estimate_area
from bnc_hw.tools.synthesis.devices import Device
from bnc_hw.tools.synthesis.synthesize import FitError, SynthesisReport


def estimate_on(core: Core, device: Device) -> Area:
    """The estimated area, in this device's block RAMs."""
    area = estimate_area(core.spec)
    if device.lut_inputs == 4:  # that estimate counts blocks of 4 kbit
        area = replace(area, brams=math.ceil(area.brams * 4096 / device.family.bram_bits))
    return area


def synthesize_on(core: Core, device: Device, *, place_and_route: bool) -> SynthesisReport:
    """The real area. If the core does not fit the chip, the report's `fits` is False."""
    try:
        return core.synthesize(device=device.name, place_and_route=place_and_route)
    except FitError as error:
        if error.report is None:
            raise
        return error.report
