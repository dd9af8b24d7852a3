"""A training option's type, default and range. Flags, keywords and sweep axes all come from it."""

from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

from bnc_hw.errors import InputError


@dataclass(frozen=True)
class Parameter:
    """A number from `least` to `most`, a switch, or one of `choices`. Searches vary an `axis`."""

    kind: type
    default: Any
    help: str
    least: float = 0
    most: float = 10**9
    choices: tuple[str, ...] = ()
    axis: bool = False

    def field(self) -> Any:
        """This parameter as a field of a `Learner`."""
        return field(default=self.default, metadata={"parameter": self})

    def check(self, name: str, value: Any) -> Any:
        """The value as a plain Python one, which JSON can hold."""
        if self.kind is str:
            valid, wanted = value in self.choices, f"one of {', '.join(self.choices)}"
        elif self.kind is bool:
            valid, wanted = value in (False, True), "true or false"
        else:
            whole = self.kind is int
            is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
            valid = is_number and self.least <= value <= self.most
            wanted = f"a {'whole ' * whole}number from {self.least:,} to {self.most:,}"
        if not valid:
            raise InputError(f"{name} must be {wanted}, not {value!r}")
        return self.kind(value)
