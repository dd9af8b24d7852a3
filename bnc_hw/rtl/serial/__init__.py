"""The serial architecture: a few tables a cycle, from block RAM."""
