"""What the iCE40 and xc7 cells in a Yosys netlist do, in the terms of `gates`."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from bnc_hw.errors import CheckError, ToolError

from .gates import Circuit, X, binary

_VALUES = bytes.maketrans(b"01xz", bytes([0, 1, X, X]))
# Each with the pin that a memory's unused port ties low.
_CLOCK_PINS = {
    "C": None,
    "CLK": None,
    "RCLK": "RCLKE",
    "WCLK": "WCLKE",
    "CLKARDCLK": "ENARDEN",
    "CLKBWRCLK": "ENBWREN",
}
_ON_A_FALLING_EDGE = r"SB_DFFN\w*|FD\w+_1"


class Cell:
    """One cell of Yosys's JSON. `check_clocks` sees to its clock pins."""

    def __init__(self, circuit: Circuit, cell: Mapping[str, Any]) -> None:
        self.type: str = cell["type"]
        self._parameters = cell["parameters"]
        self._pins = {pin: nets_of(circuit, bits) for pin, bits in cell["connections"].items() if bits}

    def __getitem__(self, pin: str) -> int:
        return self._pins[pin][0]

    def pin(self, pin: str, default: int) -> int:
        return self._pins.get(pin, [default])[0]

    def bus(self, name: str) -> list[int]:
        """Pin A, or else pins A0, A1 and so on. Empty if nothing is connected."""
        numbered = (f"{name}{place}" for place in range(8))
        return self._pins.get(name) or [self[pin] for pin in numbered if pin in self._pins]

    def bits(self, parameter: str, width: int) -> bytes:
        """Lowest first."""
        return self._parameters.get(parameter, "").zfill(width)[::-1][:width].encode().translate(_VALUES)

    def number(self, parameter: str) -> int:
        return int(self._parameters.get(parameter, "0"), 2)

    def text(self, parameter: str) -> str:
        return self._parameters.get(parameter, "")


def nets_of(circuit: Circuit, bits: list[int | str]) -> list[int]:
    return [circuit.net() if bit in ("x", "z") else int(bit) for bit in bits]


def check_clocks(module: Mapping[str, Any], port: str) -> None:
    """A `Circuit` has one clock, which ticks everything. Raise `CheckError` unless the netlist agrees."""
    cells, clocks = module["cells"].values(), set(module["ports"][port]["bits"])
    for cell in cells:
        if cell["type"] == "BUFG" and cell["connections"]["I"] == module["ports"][port]["bits"]:
            clocks.update(cell["connections"]["O"])
    for cell in cells:
        pins = cell["connections"]
        for pin, enable in _CLOCK_PINS.items():
            is_idle = pins.get(enable) == ["0"]
            inverts = "1" in cell["parameters"].get(f"IS_{pin}_INVERTED", "")
            falls = inverts or re.fullmatch(_ON_A_FALLING_EDGE, cell["type"])
            if pin in pins and not is_idle and (falls or not clocks.issuperset(pins[pin])):
                raise CheckError(f"a {cell['type']} cell of the netlist is not on the rising edge of {port}")


def build_circuit(module: Mapping[str, Any]) -> Circuit:
    """The circuit of one flat module. Yosys's numbers for the nets stay as they are."""
    buses = [bits for cell in module["cells"].values() for bits in cell["connections"].values()]
    buses += [port["bits"] for port in module["ports"].values()]
    circuit = Circuit(1 + max(bit for bits in buses for bit in bits if isinstance(bit, int)))
    for cell in module["cells"].values():
        model = next((model for types, model in _MODELS.items() if re.fullmatch(types, cell["type"])), None)
        if model is None:
            raise ToolError(f"the netlist holds a {cell['type']} cell, which its simulator does not know")
        model(circuit, Cell(circuit, cell))
    return circuit


def _lut(circuit: Circuit, cell: Cell) -> None:
    if cell.type == "SB_LUT4":
        table, inputs = "LUT_INIT", [cell.pin(f"I{place}", 0) for place in range(4)]
    else:
        table, inputs = "INIT", cell.bus("I")
    circuit.look_up(circuit.store(cell.bits(table, 1 << len(inputs))), binary(inputs), cell["O"])


def _ice40_carry(circuit: Circuit, cell: Cell) -> None:
    circuit.gate(lambda a, b, c: a + b + c >> 1, cell["I0"], cell["I1"], cell["CI"], output=cell["CO"])


def _ice40_flip_flop(circuit: Circuit, cell: Cell) -> None:
    data = cell["D"]
    if cell.type.endswith(("SR", "SS")):
        data = circuit.mux(cell[cell.type[-1]], data, int(cell.type[-1] == "S"))
    circuit.register(cell["Q"], data, enable=cell.pin("E", 1), init=0)


def _ice40_block_ram(circuit: Circuit, cell: Cell) -> None:
    """256 words of 16 bits. In a narrower mode the high address bits choose among neighbours in a word."""
    start = circuit.store(b"".join(cell.bits(f"INIT_{row:X}", 256) for row in range(16)))
    for side, mode in ("R", cell.number("READ_MODE")), ("W", cell.number("WRITE_MODE")):
        enable = circuit.gate(lambda a, b: a & b, cell.pin(f"{side}E", 0), cell.pin(f"{side}CLKE", 1))
        if cell.pin(f"{side}E", 0) == 0 or cell.pin(f"{side}CLKE", 1) == 0:
            continue
        pins = cell.bus(f"{side}ADDR")
        address = binary(pins[:8], 16) + binary(pins[8 : 8 + mode])
        for first in range(0, 16, 1 << mode):
            data = cell.bus(f"{side}DATA")[first + (0, 0, 1, 3)[mode]]
            if side == "R":
                circuit.register(data, circuit.look_up(start + first, address), enable=enable)
            else:
                masked = cell.bus("MASK")[first] if mode == 0 and cell.bus("MASK") else 0
                circuit.write(start + first, address, enable=circuit.mux(masked, enable, 0), data=data)


def _xc7_carry(circuit: Circuit, cell: Cell) -> None:
    carry = circuit.gate(lambda a, b: a | b, cell.pin("CI", 0), cell.pin("CYINIT", 0))
    sums, carries = (cell.bus(pin) or [circuit.net() for _ in range(4)] for pin in ("O", "CO"))
    for select, data, total, carry_out in zip(cell.bus("S"), cell.bus("DI"), sums, carries, strict=True):
        circuit.gate(lambda a, b: a ^ b, select, carry, output=total)
        carry = circuit.mux(select, data, carry, carry_out)


def _xc7_flip_flop(circuit: Circuit, cell: Cell) -> None:
    """Unlike on the iCE40, set and reset act without the enable."""
    force = cell.type[2]
    data = cell["D"] if cell["CE"] == 1 else circuit.mux(cell["CE"], cell["Q"], cell["D"])
    if cell[force] != 0:
        data = circuit.mux(cell[force], data, int(force == "S"))
    circuit.register(cell["Q"], data, init=cell.bits("INIT", 1)[0])


def _xc7_shift_register(circuit: Circuit, cell: Cell) -> None:
    taps, data = [], cell["D"]
    for init in cell.bits("INIT", 1 << len(cell.bus("A"))):
        data = circuit.register(circuit.net(), data, enable=cell.pin("CE", 1), init=init)
        taps.append(data)
    for select in cell.bus("A"):
        taps = [circuit.mux(select, low, high) for low, high in zip(taps[::2], taps[1::2], strict=True)]
    for pin, net in ("Q", taps[0]), ("Q15", data), ("Q31", data):
        circuit.mux(0, net, 0, cell.pin(pin, circuit.net()))


def _xc7_lut_ram(circuit: Circuit, cell: Cell) -> None:
    start = circuit.store(cell.bits("INIT", 1 << len(cell.bus("A"))))
    circuit.write(start, binary(cell.bus("A")), enable=cell["WE"], data=cell["D"])
    for output, address in ("O", "A"), ("SPO", "A"), ("DPO", "DPRA"):
        for net in cell.bus(output):
            circuit.look_up(start, binary(cell.bus(address)), net)


def _xc7_quad_lut_ram(circuit: Circuit, cell: Cell) -> None:
    """Four RAMs with a read address each. Port D's is the write address of all."""
    width = 2 if cell.type == "RAM32M" else 1
    for port in "ABCD":
        start = circuit.store(cell.bits(f"INIT_{port}", 64))
        for bit, data in enumerate(cell.bus(f"DI{port}")):
            circuit.write(start + bit, binary(cell.bus("ADDRD"), width), enable=cell["WE"], data=data)
        for bit, net in enumerate(cell.bus(f"DO{port}")):
            circuit.look_up(start + bit, binary(cell.bus(f"ADDR{port}"), width), net)


class _Xc7BlockRam:
    """Data bits and parity bits lie in two planes. A port of 9, 18, 36 or 72 bits has a parity bit a byte."""

    def __init__(self, circuit: Circuit, cell: Cell) -> None:
        self._circuit, self._cell = circuit, cell
        self._address_bits = 14 if cell.type == "RAMB18E1" else 15
        rows = 1 << self._address_bits - 8
        self._data, self._parity = (
            circuit.store(b"".join(cell.bits(f"{plane}_{row:02X}", 256) for row in range(count)))
            for plane, count in (("INIT", rows), ("INITP", rows // 8))
        )
        if cell.number("DOA_REG") or cell.number("DOB_REG"):
            raise ToolError(
                "the netlist holds a block RAM's output register, which its simulator does not know"
            )
        self._add_port("A", "ADDRARDADDR", cell["ENARDEN"], cell.pin("RSTRAMARSTRAM", 0), cell.bus("WEA"))
        self._add_port("B", "ADDRBWRADDR", cell["ENBWREN"], cell.pin("RSTRAMB", 0), cell.bus("WEBWE"))

    def _add_port(
        self, port: str, address_pin: str, enable: int, reset: int, byte_enables: list[int]
    ) -> None:
        circuit, cell = self._circuit, self._cell
        pins = cell.bus(address_pin)
        half = cell.text(f"RAM_EXTENSION_{port}")  # two blocks in a cascade share one address of 16 bits
        is_mine = {"LOWER": circuit.mux(pins[-1], 1, 0), "UPPER": pins[-1]}.get(half, 1)
        writing = circuit.mux(is_mine, 0, enable)
        write_width = cell.number(f"WRITE_WIDTH_{port}")
        for start, address, data, byte, _ in self._bits("DI", port, write_width, pins):
            circuit.write(start, address, enable=circuit.mux(byte_enables[byte], 0, writing), data=data)

        for start, address, output, _, (side, place) in self._bits(
            "DO", port, cell.number(f"READ_WIDTH_{port}"), pins
        ):
            value = circuit.look_up(start, address)
            if write_width and cell.text(f"WRITE_MODE_{port}") != "READ_FIRST":
                value = circuit.mux(byte_enables[0], value, circuit.net())  # no core reads where it writes
            value = circuit.mux(reset, value, cell.bits(f"SRVAL_{side}", 36)[place] & 1)
            latch = circuit.register(
                circuit.net(), value, enable=enable, init=cell.bits(f"INIT_{side}", 36)[place]
            )
            if half == "LOWER":
                output = cell.pin(f"CASCADEOUT{port}", output)
            was_mine = (
                circuit.register(circuit.net(), is_mine, enable=enable, init=1) if half == "UPPER" else 1
            )
            circuit.mux(was_mine, cell.pin(f"CASCADEIN{port}", 0), latch, output)

    def _bits(self, direction: str, port: str, width: int, pins: list[int]) -> list[tuple]:
        """For each bit of a port: its place in the RAM, its net, its byte, its place in INIT and SRVAL."""
        parity_bits = width // 9
        data_bits = width - parity_bits
        # The widest port takes the pins of both.
        sides = "AB" if data_bits == 1 << self._address_bits - 9 else port
        low = data_bits.bit_length() - 1
        found = []
        for start, mark, count, first in (
            (self._data, "", data_bits, 0),
            (self._parity, "P", parity_bits, data_bits),
        ):
            for bit in range(count):
                index, place = divmod(bit, count // len(sides))
                nets = self._cell.bus(f"{direction}{mark}{sides[index]}{direction}{mark}")
                net = nets[place] if nets else self._circuit.net()
                address = binary(pins[low : self._address_bits], count)
                byte = bit if mark else bit // 8
                found.append((start + bit, address, net, byte, (sides[index], first // len(sides) + place)))
        return found


_MODELS: dict[str, Callable[[Circuit, Cell], object]] = {
    r"SB_LUT4|LUT[1-6]": _lut,
    r"SB_DFFE?(SR|SS)?": _ice40_flip_flop,
    r"FD[RS]E": _xc7_flip_flop,
    r"SB_CARRY": _ice40_carry,
    r"SB_RAM40_4K": _ice40_block_ram,
    r"INV": lambda circuit, cell: circuit.mux(cell["I"], 1, 0, cell["O"]),
    r"MUXF[78]": lambda circuit, cell: circuit.mux(cell["S"], cell["I0"], cell["I1"], cell["O"]),
    r"CARRY4": _xc7_carry,
    r"SRLC?(16|32)E": _xc7_shift_register,
    r"RAM\d+X1[SD]": _xc7_lut_ram,
    r"RAM(32|64)M": _xc7_quad_lut_ram,
    r"RAMB(18|36)E1": _Xc7BlockRam,
    r"BUFG|\$scopeinfo": lambda _circuit, _cell: None,
}
