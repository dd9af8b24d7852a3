"""The serial core that is built for a capacity, and holds its model in writable RAM.

`program` turns any model into the words of three memories, `sizes` gives those a capacity, and `image`
packs them into the file that the `loader` takes. The other circuits run them: `binner`, `tables`, `argmin`.
A stream's `front_end` adds four memories to the image.
"""

from bnc_hw.rtl.architecture import Architecture

ARCHITECTURE = Architecture(
    summary="takes a new model without a new bitstream",
    plan="bnc_hw.rtl.reloadable.plan:plan_of",
    circuit="bnc_hw.rtl.reloadable.core:ReloadableCore",
    beat_bytes=1,
    tables_in_ram=True,
)
