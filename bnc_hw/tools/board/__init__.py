"""Building a bitstream, and checking a programmed board."""
