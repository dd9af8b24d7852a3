"""One option's type, range, default and help. Flags, keywords and sweep axes all come from it."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from numbers import Integral, Real
from typing import Any

from bnc_hw.errors import InputError


class InputFile:
    """The kind of an option that names a file to read."""


class OutputFile:
    """The kind of an option that names a file to write."""


@dataclass(frozen=True)
class Parameter:
    """A number from `least` to `most`, a switch, or one of `choices`. Other kinds are checked where used."""

    kind: type
    default: Any
    help: str
    least: float = 0
    most: float = 10**9
    _: KW_ONLY
    exclusive: bool = False  # `least` and `most` themselves are out of range
    choices: tuple[Any, ...] = ()
    axis: bool = False  # searches and sweeps vary it
    default_text: str = ""  # for a default that depends on the data or on other options
    metavar: str | None = None
    flags: tuple[str, ...] | None = None  # if not the keyword with hyphens. With none, it is for Python alone
    repeats: bool = False  # the flag may be given several times, and the keyword takes a sequence
    parse: Callable[[Any], Any] | None = None  # from the flag's text, or texts. It may raise ValueError

    def field(self) -> Any:
        """This parameter as a field of an `OptionGroup`."""
        return field(default=self.default, metadata={"parameter": self})

    @property
    def keyword_default(self) -> Any:
        """In a signature, None stands for a default that is not known until the call."""
        return None if self.default_text else self.default

    @property
    def description(self) -> str:
        """The help, with the default unless that is simply to do without."""
        has_value = self.default is not None and self.default is not False and self.default != ()
        default = self.default_text or (value_text(self.default) if has_value else "")
        return f"{self.help}  [default: {default}]" if default else self.help

    def check(self, name: str, value: Any) -> Any:
        """The value as a plain Python one, which JSON can hold."""
        if self.choices:
            for each in value if self.repeats and not isinstance(value, str) else [value]:
                if each not in self.choices:
                    choices = ", ".join(map(str, self.choices))
                    raise InputError(f"{name} must be one of {choices}, not {each!r}")
            return value if self.repeats else self.kind(value)
        if self.kind is bool:
            valid, wanted = value in (False, True), "true or false"
        elif self.kind in (int, float):
            valid, wanted = self._is_in_range(value), self._range_text
        else:
            return value
        if not valid:
            raise InputError(f"{name} must be {wanted}, not {value!r}")
        return self.kind(value)

    def _is_in_range(self, value: Any) -> bool:
        is_number = isinstance(value, Integral if self.kind is int else Real) and not isinstance(value, bool)
        is_excluded = is_number and self.exclusive and value in (self.least, self.most)
        return is_number and self.least <= value <= self.most and not is_excluded

    @property
    def _range_text(self) -> str:
        if self.exclusive and self.most == 1:
            return "a share between 0 and 1, such as 0.95 for 95%"
        if self.exclusive:
            return f"a number between {self.least:,} and {self.most:,}"
        return f"a {'whole number' if self.kind is int else 'number'} from {self.least:,} to {self.most:,}"


def share(default: float | None, text: str) -> Parameter:
    return Parameter(float, default, text, 0, 1, exclusive=True, metavar="SHARE")


def value_text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:g}" if isinstance(value, float) else str(value)
