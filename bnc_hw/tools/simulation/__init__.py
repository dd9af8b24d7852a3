"""Simulating a core's Verilog, or its netlist, against the golden model."""
