"""The costing half of a search: what a core takes of a device, estimated or synthesized."""

from bnc_hw.core import Core
from bnc_hw.rtl.area import Area
from bnc_hw.tools.synthesis.devices import Device
from bnc_hw.tools.synthesis.synthesize import FitError, SynthesisReport


def estimate_on(core: Core, device: Device) -> Area:
    return core.spec.estimate_area(device.target)


def synthesize_on(core: Core, device: Device, *, place_and_route: bool) -> SynthesisReport:
    """The real area. If the core does not fit the chip, the report's `fits` is False."""
    try:
        return core.synthesize(device=device.name, place_and_route=place_and_route)
    except FitError as error:
        if error.report is None:
            raise
        return error.report
