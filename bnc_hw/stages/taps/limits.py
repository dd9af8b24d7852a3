"""The sizes that sliding tables take. See docs/limits.md."""

from bnc_hw.errors import InputError
from bnc_hw.model import limits
from bnc_hw.model.limits import IMAGE_VALUES, Limit

HEIGHT = Limit(2_048, "lines")
WIDTH = Limit(2_048, "pixels in a line")
CHANNELS = Limit(8, "channels")  # of an image. A stream has its own limit
MIXED_CHANNELS = Limit(2 * limits.CHANNELS.most, "channels")  # a guard adds each of a stream's, unscaled
PATCH_HEIGHT = Limit(32, "lines")
PATCH_WIDTH = Limit(1_024, "pixels or steps in a line")
TESTS = Limit(4_096, "different tests")
MIX_WEIGHT = 16  # either way


def check_image(height: int, width: int, channels: int) -> None:
    """This needs no data, so that a size can be refused before any image is read."""
    owner, remedy = f"an image of {height}x{width}", "Scale the images down, or crop them"
    if min(height, width, channels) < 1:
        raise InputError(f"{owner} with {channels} channels is empty")
    HEIGHT.check(height, owner, remedy)
    WIDTH.check(width, owner, remedy)
    CHANNELS.check(channels, owner, "Leave some out")
    IMAGE_VALUES.check(height * width * channels, f"{owner}x{channels}", remedy)


def check_patch(patch: tuple[int, int], frame: tuple[int, int]) -> None:
    """Both are a height and a width. A stream's frame is one line, as long as its window."""
    owner = f"a patch of {patch[0]}x{patch[1]}"
    if not all(1 <= own <= most for own, most in zip(patch, frame, strict=True)):
        raise InputError(f"{owner} does not fit in {frame[0]}x{frame[1]}")
    PATCH_HEIGHT.check(patch[0], owner)
    PATCH_WIDTH.check(patch[1], owner)
