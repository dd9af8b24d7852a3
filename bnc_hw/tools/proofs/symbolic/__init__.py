"""Symbolic simulation: the Verilog is run on bits that stand for any sample at once."""
