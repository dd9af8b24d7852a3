"""The sizes past which a stream is refused. See docs/streams.md."""

from bnc_hw.model.limits import Limit

CHANNELS = Limit(64, "channels")
CHANNEL_BYTES = Limit(3, "bytes")
WINDOW = Limit(2**16, "steps")
OPEN_WINDOWS = Limit(256, "windows open at a time")
RATE = Limit(1_000_000, "steps a second")
SIGNAL_BITS = Limit(32, "bits")
INSTRUCTIONS = Limit(2**14, "instructions")
