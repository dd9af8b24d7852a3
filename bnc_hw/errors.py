"""Everything that bnc_hw raises on purpose. Each kind has its own exit code on the command line."""

from importlib import import_module
from types import ModuleType


class BncError(Exception):
    """The base of every error of ours. Its message is written for the user."""

    exit_code = 1


class CheckError(BncError):
    """A check failed: a mismatch, a budget, the fit or the timing."""

    exit_code = 1


class InputError(BncError, ValueError):
    """A file, a value or an option cannot be used as given."""

    exit_code = 2


class ToolError(BncError):
    """An outside program or an optional package is missing, or failed."""

    exit_code = 3


class BncWarning(UserWarning):
    """The work goes on, but the user should know."""


def flag(keyword: str, value: object = None) -> str:
    """A keyword as messages name it, which is by its flag on the command line."""
    return ("--no-" if value is False else "--") + keyword.replace("_", "-")


def import_extra(module: str, *, extra: str) -> ModuleType:
    """Import an optional dependency, or say which of our extras brings it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ToolError(
            f"{module} is not installed. In the bnc_hw checkout, run: pip install '.[{extra}]'"
        ) from error
