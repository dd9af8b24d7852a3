"""A net's settings, the shapes of its layers, and what it costs."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bnc_hw.learn.registry import STRUCTURES

FAMILIES = ("mlp", "cnn")
KERNEL = 3
UNIT_BITS = 16  # a unit's shift and scale are half-precision floats


def family_of(record: Mapping[str, Any]) -> str:
    """The group in which a sweep's point or baseline is compared."""
    return str(record.get("family") or STRUCTURES[record["structure"]].family())


@dataclass(frozen=True)
class Layer:
    """`units` weighted sums of `fan_in` values, at each of `places` places of an image, or at one."""

    fan_in: int
    units: int
    places: int = 1


@dataclass(frozen=True, kw_only=True)
class Net:
    """`layers` counts those with weights, of which the last is dense and gives the classes' scores.

    An MLP's others have `width` units. A CNN's are 3x3 convolutions with a stride of 2 and `width` channels,
    but half as many in the first. `noise` is the deviation of what training adds to the scaled inputs.
    """

    family: str
    inputs: int
    classes: int
    layers: int
    width: int
    bits: int
    activation: str
    learning_rate: float
    noise: float
    steps: int

    @property
    def id(self) -> str:
        shape = f"{self.family}-{self.layers}x{self.width}-{self.bits}bit-{self.activation}"
        return f"{shape}-rate{self.learning_rate:g}-noise{self.noise:g}-{self.steps}steps"

    @property
    def shapes(self) -> list[Layer]:
        shapes, side = [], math.isqrt(self.inputs)
        channels = 1 if self.family == "cnn" else self.inputs
        for index in range(self.layers - 1):
            if self.family == "cnn":
                side = math.ceil(side / 2)
                shapes.append(
                    Layer(KERNEL**2 * channels, self.width if index else -(-self.width // 2), side**2)
                )
            else:
                shapes.append(Layer(channels, self.width))
            channels = shapes[-1].units
        return [*shapes, Layer(channels * shapes[-1].places, self.classes)]

    @property
    def parameter_bits(self) -> int:
        """The weights, and each unit's shift and scale. A sign needs no scale."""
        hidden_units = sum(layer.units for layer in self.shapes[:-1])
        numbers = 2 * self.classes + hidden_units * (1 if self.activation == "sign" else 2)
        return sum(layer.fan_in * layer.units for layer in self.shapes) * self.bits + numbers * UNIT_BITS

    @property
    def operations(self) -> int:
        """A multiply-add for each use of a weight, and one for each unit's shift and scale."""
        return sum((layer.fan_in + 1) * layer.units * layer.places for layer in self.shapes)
