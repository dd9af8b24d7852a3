"""Where the serial core keeps a sample's bins while the next sample arrives."""

from collections.abc import Hashable

import numpy as np
from numpy.typing import NDArray

from bnc_hw.rtl.area import Cost
from bnc_hw.rtl.binning_plan import bits_for
from bnc_hw.rtl.serial.binner_plan import BinnerPlan
from bnc_hw.rtl.serial.lane_plan import Port
from bnc_hw.rtl.serial.rom_plan import ANY, RomPlan
from bnc_hw.rtl.target import Target


class StorePlan:
    """Each port gives one bin a step, from a RAM of its own or from a row of registers.

    A port's RAM holds the binner's words, but only the bins of `units[port]`. For each step, `wiring`
    gives the port's word, and the unit's place in that list.
    """

    def __init__(self, binner: BinnerPlan, ports: list[Port], steps: int, *, in_ram: bool) -> None:
        self.binner, self.ports, self.steps, self.in_ram = binner, ports, steps, in_ram
        self.units: list[list[int]] = []
        fields: dict[Hashable, NDArray[np.integer]] = {}
        for number, port in enumerate(ports if in_ram else []):
            words, units = np.array([binner.places.get(index, (ANY, ANY)) for index in port.variables]).T
            self.units.append(np.unique(units[units != ANY]).tolist())
            fields[number, "word"] = words
            fields[number, "unit"] = np.where(units == ANY, ANY, np.searchsorted(self.units[-1], units))
        self.wiring = RomPlan(steps, fields)

    @property
    def read_cycles(self) -> int:
        """From a step to its bins: the wiring, the word, and in a RAM the choice among its units."""
        return 3 if self.in_ram else 2

    def bin_bits(self, port: int, unit: int) -> int:
        return min(self.ports[port].bits, self.binner.units[unit].bin_bits)

    def cost(self, target: Target) -> Cost:
        if not self.in_ram:
            queued = self.steps * sum(port.bits for port in self.ports)
            caught = target.registers(sum(self.binner.bin_bits.values())) + Cost(1.2 * self.binner.words)
            return caught + target.registers(queued, luts=queued * (self.steps - 1) / self.steps)
        cost = self.wiring.cost(target)
        for number, (port, units) in enumerate(zip(self.ports, self.units, strict=True)):
            cost += target.ram(2 * self.binner.words, sum(self.bin_bits(number, unit) for unit in units))
            cost += target.registers(bits_for(len(units)))
            cost += target.registers(port.bits, luts=port.bits * target.mux_luts(len(units)))
        return cost
