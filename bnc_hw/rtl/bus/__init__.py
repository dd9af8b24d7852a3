"""The register wrapper, through which a processor drives any core.

    bus -> adapter -> register file -> byte queue -> beats -> core, whose result the register file reads

`registers.py` describes the registers, for the circuit, the data sheet and the C driver alike.
"""
