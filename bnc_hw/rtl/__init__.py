"""The core as a circuit. `spec` and the `*plan` modules hold plain numbers and costs; the rest is Amaranth.

This file imports nothing heavy, because `bnc-hw --help` lists the architectures.
"""

from importlib import import_module

from bnc_hw.rtl.architecture import Architecture

_FOLDERS = ("parallel", "serial")
ARCHITECTURES: dict[str, Architecture] = {
    name: import_module(f"{__name__}.{name}").ARCHITECTURE for name in _FOLDERS
}
RELOADABLE: Architecture = import_module(f"{__name__}.reloadable").ARCHITECTURE  # "serial" with `reloadable`

BUSES = {"axi-lite": "AXI4-Lite", "wishbone": "Wishbone"}  # the values of `--bus`, and their names in text
