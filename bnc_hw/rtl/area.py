"""A quick estimate of a core's area, to guide a search. Only synthesis gives the real figure."""

from dataclasses import dataclass

from bnc_hw.rtl.spec import CoreSpec


@dataclass(frozen=True)
class Area:
    luts: int
    ffs: int
    brams: int


def estimate_area(spec: CoreSpec) -> Area:
    # Both import `Area` from here.
    if spec.arch == "parallel":
        from bnc_hw.rtl.parallel.area import estimate_parallel_area

        return estimate_parallel_area(spec)
    from bnc_hw.rtl.serial.area import estimate_serial_area

    return estimate_serial_area(spec)
