"""The base of every group of options, and the decorator that makes groups a function's keywords."""

import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, make_dataclass
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar, cast

from bnc_hw.errors import InputError
from bnc_hw.options.parameter import Parameter

Function = TypeVar("Function", bound=Callable[..., Any])


class UnknownOptionError(InputError, TypeError):
    """Python raises a `TypeError` for an unknown keyword, so this is one too."""


@dataclass(frozen=True, kw_only=True)
class OptionGroup:
    """A subclass declares its options as `Parameter(...).field()`. An instance holds checked values.

    None stands for an option that was not given, which then has its default.
    """

    HEADING: ClassVar[str] = ""  # in `--help`

    if TYPE_CHECKING:
        _given_names: ClassVar[tuple[str, ...]]

    def __new__(cls, **keywords: Any) -> Self:
        group = super().__new__(cls)  # only here can a value that was given be told from the same default
        vars(group)["_given_names"] = tuple(name for name, value in keywords.items() if value is not None)
        return group

    def __post_init__(self) -> None:
        for name, parameter in self.parameters().items():
            value = getattr(self, name)
            is_default = value is None or value is parameter.default
            object.__setattr__(self, name, parameter.default if is_default else parameter.check(name, value))

    @classmethod
    def parameters(cls) -> dict[str, Parameter]:
        return {field.name: field.metadata["parameter"] for field in fields(cls) if field.metadata}

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Self:
        """The group's own, out of all that a command or a function was given."""
        own = cls.parameters()
        return cls(**{name: value for name, value in keywords.items() if name in own})

    @property
    def given(self) -> dict[str, Any]:
        """What the user chose. A search keeps these fixed, and a step that cannot use one refuses it."""
        return {name: getattr(self, name) for name in self._given_names}

    @classmethod
    def only(cls, *names: str) -> type["OptionGroup"]:
        """A part of the group, for a command that has no use for the rest."""
        return group_of(cls.__name__, cls.HEADING, {name: cls.parameters()[name] for name in names})

    @classmethod
    def without(cls, *names: str) -> type["OptionGroup"]:
        return cls.only(*(name for name in cls.parameters() if name not in names))


def group_of(class_name: str, heading: str, parameters: Mapping[str, Parameter]) -> type[OptionGroup]:
    members = [(name, Any, parameter.field()) for name, parameter in parameters.items()]
    return make_dataclass(
        class_name, members, bases=(OptionGroup,), namespace={"HEADING": heading}, frozen=True, kw_only=True
    )


def parameters_of(*groups: type[OptionGroup]) -> dict[str, Parameter]:
    return {name: parameter for group in groups for name, parameter in group.parameters().items()}


def takes(*groups: type[OptionGroup]) -> Callable[[Function], Function]:
    """Say what a function's `**options` are. `help` then shows them, and any other keyword is refused."""
    parameters = parameters_of(*groups)

    def decorate(function: Function) -> Function:
        declared = inspect.signature(function)
        own = [each for each in declared.parameters.values() if each.kind is not each.VAR_KEYWORD]
        keywords = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=parameter.keyword_default)
            for name, parameter in parameters.items()
        ]
        signature = declared.replace(parameters=[*own, *keywords])

        @functools.wraps(function)
        def checked(*arguments: Any, **options: Any) -> Any:
            refuse_unknown(function.__qualname__.removesuffix(".__init__"), options, signature.parameters)
            return function(*arguments, **options)

        lines = [f"    {name}: {parameter.description}" for name, parameter in parameters.items()]
        checked.__doc__ = "\n".join([inspect.cleandoc(function.__doc__ or ""), "", "Keywords:", *lines])
        checked.__signature__ = signature  # type: ignore[attr-defined]
        return cast(Function, checked)

    return decorate


def refuse_unknown(owner: str, options: Mapping[str, Any], known: Mapping[str, Any]) -> None:
    for name in options:
        if name not in known:
            close = get_close_matches(name, known, n=1)
            hint = f"Did you mean {close[0]}?" if close else f"It takes {', '.join(known)}"
            raise UnknownOptionError(f"{owner} has no option {name}. {hint}")
