"""A core's area and clock rate, from Yosys and nextpnr."""
