"""The base of the parallel core's blocks, which places their registers, and small logic helpers."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib.wiring import In, Out
from numpy.typing import ArrayLike

from bnc_hw.rtl.block import Block, delayed, named
from bnc_hw.rtl.names import class_names
from bnc_hw.rtl.parallel.plan import ParallelPlan
from bnc_hw.rtl.spec import CoreSpec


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


class Field(NamedTuple):
    """A value that leaves a block. Fields of one `group` share a port of that name."""

    value: Value
    name: str
    group: str = ""


def flag_names(spec: CoreSpec) -> list[str]:
    """The flags that travel beside a sample. Reset clears them."""
    assert isinstance(spec.plan, ParallelPlan)
    return ["valid", "last", "cut_short"] if spec.plan.cuts_short else ["valid", "last"]


class Pipeline(Block):
    """Takes a sample in every cycle with `advance` high, and gives it `latency` such cycles later.

    Ports:
        i_valid, i_last, i_cut_short (in, 1): The data inputs hold a sample; it had TLAST; TLAST came too
            early.
        o_valid, o_last, o_cut_short (out, 1): The same flags for the data outputs, after the latency.

    Its data inputs are the `outputs` of the block before. It is written as a row of steps, in `compute`.
    Every value that leaves a step goes through `result` or `carry`, and `end_step` closes the step. Those
    registers hold data alone, so they need no reset.
    """

    def __init__(self, spec: CoreSpec, before: "Pipeline | None" = None) -> None:
        assert isinstance(spec.plan, ParallelPlan)
        self.spec, self.plan, self.m, self.latency = spec, spec.plan, Module(), 0
        self.classes = class_names(spec.model.encoding)
        self.step: int = before.step if before else 0  # the place in the plan's steps
        received = before.fields if before else {0: Field(Signal(8 * spec.beats * spec.beat_bytes), "sample")}
        self._sources: dict[int, Value] = {}
        inputs = {key: self._receive(field) for key, field in received.items()}
        self.fields: dict[int, Field] = self.compute({key: field.value for key, field in inputs.items()})

        ins, self.outputs = _ports(inputs), _ports(self.fields)
        super().__init__(
            {"advance": In(1)}
            | {f"i_{flag}": In(1) for flag in flag_names(spec)}
            | {name: In(len(value)) for name, value in ins.items()}
            | {f"o_{flag}": Out(1) for flag in flag_names(spec)}
            | {name: Out(len(value)) for name, value in self.outputs.items()}
        )
        self.m.d.comb += [value.eq(getattr(self, name)) for name, value in ins.items()]
        self.m.d.comb += [getattr(self, name).eq(value) for name, value in self.outputs.items()]
        for flag, value in self.flags_to_pass().items():
            self.m.d.comb += getattr(self, f"o_{flag}").eq(delayed(self.m, value, self.latency, flag))

    def compute(self, inputs: dict[int, Value]) -> dict[int, Field]:
        """This block's fields, from the values of the fields before it."""
        raise NotImplementedError

    def flags_to_pass(self) -> dict[str, Value]:
        """What comes out after the latency. Unlike `compute`, this can read the ports."""
        return {flag: getattr(self, f"i_{flag}") for flag in flag_names(self.spec)}

    def circuit(self) -> Module:
        return self.m

    def _receive(self, field: Field) -> Field:
        if not _moves(field.value):
            return field
        signal = Signal(len(field.value), name=field.name, attrs={"always_named": field.name})
        self._sources[id(signal)] = field.value
        return field._replace(value=signal)

    def _keep(self, value: Value) -> None:
        """Stop synthesis from folding a register and those after it into a shift register, which is a LUT."""
        value = self._sources.get(id(value), value)
        if isinstance(value, Signal):
            value.attrs["keep"] = 1
        elif hasattr(value, "start"):  # a slice
            self._keep(value.value)

    @property
    def _registers_this_step(self) -> bool:
        return self.plan.registered[self.step]

    def wire(self, value: Value, name: str) -> Value:
        """Name a value within a step. Amaranth would otherwise build it again for each use."""
        return named(self.m, value, name)

    def result(self, value: Value, name: str) -> Value:
        """What this step computed, as the next step sees it."""
        if not _moves(value):
            return value
        if not self._registers_this_step:
            return self.wire(value, name)
        register = Signal(len(value), name=name, reset_less=True)
        self.m.d.sync += register.eq(value)
        return register

    def carry(self, values: list[Value], name: str) -> list[Value]:
        """Values that this step leaves alone, as the next step sees them."""
        moving = [value for value in values if _moves(value)]
        if not moving or not self._registers_this_step:
            return values
        for value in moving:
            self._keep(value)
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
        self.latency += self._registers_this_step
        self.step += 1


def _ports(fields: dict[int, Field]) -> dict[str, Value]:
    """Ports are kept narrow: an event-driven simulator wakes every reader when one bit of a port changes."""
    groups = defaultdict(list)
    for field in fields.values():
        if _moves(field.value):
            groups[field.group or field.name].append(field)
    return {
        group if own[1:] else own[0].name: Cat(field.value for field in own) for group, own in groups.items()
    }
