"""Places the registers of a datapath that is written as a row of steps, and small logic helpers."""

import numpy as np
from amaranth import Cat, Const, Module, Signal, Value
from numpy.typing import ArrayLike


def truth_table(outputs: ArrayLike, inputs: Value) -> Value:
    """One bit that is `outputs[inputs]`. With no more inputs than a LUT has, it takes one LUT."""
    table = np.asarray(outputs, dtype=bool)
    if table.all() or not table.any():
        return Const(int(table[0]), 1)
    if table.sum() == 1:
        return inputs == int(table.argmax())
    if table.sum() == len(table) - 1:
        return inputs != int(table.argmin())
    # Where the top input alone can decide the output, Yosys moves it to the next flip-flop's set or reset
    # pin, and spends a LUT on that. Another input then goes on top.
    cube = table.reshape((2,) * len(inputs))
    for axis in range(len(inputs)):
        halves = np.moveaxis(cube, axis, 0)
        if all(half.any() and not half.all() for half in halves):
            if axis:
                top = len(inputs) - 1 - axis
                table, inputs = halves.ravel(), Cat(inputs[:top], inputs[top + 1 :], inputs[top])
            break
    packed = int.from_bytes(np.packbits(table, bitorder="little").tobytes(), "little")
    return Const(packed, len(table)).bit_select(inputs, 1)


def _moves(value: Value) -> bool:
    return len(value) > 0 and not isinstance(value, Const)


def _keep(value: Value) -> None:
    """Stop synthesis from folding a register and those after it into a shift register, which is a LUT."""
    if isinstance(value, Signal):
        value.attrs["keep"] = 1
    elif hasattr(value, "start"):  # a slice
        _keep(value.value)


class Pipeline:
    """Every value that leaves a step goes through `result` or `carry`, and `end_step` closes the step.

    All registers move together while `advance` is high. They hold data alone, so they need no reset.
    """

    def __init__(self, m: Module, advance: Value, *, steps: int, logic_depth: int) -> None:
        self.m = m
        self.steps_left = steps
        self._advance = advance
        self._logic_depth = logic_depth
        self._updates: list[object] = []

    @property
    def _registers_this_step(self) -> bool:
        return (self.steps_left - 1) % self._logic_depth == 0

    def wire(self, value: Value, name: str) -> Value:
        """Name a value within a step. Amaranth would otherwise build it again for each use."""
        signal = Signal(len(value), name=name)
        self.m.d.comb += signal.eq(value)
        return signal

    def result(self, value: Value, name: str) -> Value:
        """What this step computed, as the next step sees it."""
        if not _moves(value):
            return value
        if not self._registers_this_step:
            return self.wire(value, name)
        register = Signal(len(value), name=name, reset_less=True)
        self._updates.append(register.eq(value))
        return register

    def carry(self, values: list[Value], name: str) -> list[Value]:
        """Values that this step leaves alone, as the next step sees them."""
        moving = [value for value in values if _moves(value)]
        if not moving or not self._registers_this_step:
            return values
        for value in moving:
            _keep(value)
        if len(values) == 1:
            return [self.result(values[0], name)]
        register = self.result(Cat(moving), name)
        carried, offset = [], 0
        for value in values:
            if _moves(value):
                value, offset = register[offset : offset + len(value)], offset + len(value)
            carried.append(value)
        return carried

    def end_step(self) -> None:
        with self.m.If(self._advance):
            self.m.d.sync += self._updates
        self._updates = []
        self.steps_left -= 1
