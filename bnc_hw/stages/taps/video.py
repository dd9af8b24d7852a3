"""NAME_video.v, which connects an image core to a camera's AXI4-Stream Video."""

from pathlib import Path

from bnc_hw.export.marked_files import VIDEO_SUFFIX
from bnc_hw.export.rendering import render
from bnc_hw.rtl.binning_plan import bits_for
from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.stages.taps.model import Taps


def video_file(spec: CoreSpec, taps: Taps) -> str | None:
    """None unless a beat of the core is a pixel, as a camera's is."""
    return spec.name + VIDEO_SUFFIX if taps.image and spec.beat_bytes == taps.pixel_bytes else None


def colour_bits(taps: Taps) -> int | None:
    """The width of each of red, green and blue. None if a pixel is not three values of one width."""
    sizes = [column.bytes for column in taps.pixel]
    return 8 * sizes[0] if sizes == sizes[:1] * 3 else None


def video_files(spec: CoreSpec, taps: Taps) -> dict[str, str]:
    if not (file := video_file(spec, taps)):
        return {}
    row_bits, column_bits = (max(1, bits_for(size)) for size in taps.frame)
    values = {"row_bits": row_bits, "column_bits": column_bits, "colour_bits": colour_bits(taps)}
    return {file: render("video.v", spec, Path(__file__).with_name("templates"), stage=taps, **values)}
