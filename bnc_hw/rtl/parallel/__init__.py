"""The parallel architecture: every table in LUTs, and a sample every cycle."""
