"""The command that made a core, for its data sheet.

A core's folder is passed on, and is the same wherever its rows lay. So the command has no path, and of the
user's own words only those that the folder holds anyway. A placeholder stands for each of the others.
"""

from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

from bnc_hw.boards import BOARDS
from bnc_hw.errors import flag
from bnc_hw.flow.options import COMPILE_GROUPS
from bnc_hw.model import Layout
from bnc_hw.model.columns import spelling
from bnc_hw.options.group import parameters_of
from bnc_hw.options.parameter import InputFile, OutputFile, Parameter
from bnc_hw.shell import command_line


def compile_command(layout: Layout, data: Any, test: Any, keywords: Mapping[str, Any]) -> str | None:
    """The same for a call from Python, but None if that gave a keyword which has no flag."""
    words = ["bnc-hw", "compile"]
    if data is not None:
        words.append("DATA")
    if test is not None:
        words += ["--test", "TEST"]
    public = {*layout.names, *map(spelling, layout.classes), *layout.framing.marks, *BOARDS, "file"}
    public |= {text for text in (layout.label, keywords.get("name")) if text}
    for name, parameter in parameters_of(*COMPILE_GROUPS).items():
        value = keywords.get(name)
        if value is None or parameter.kind is OutputFile:
            continue
        if parameter.flags == ():
            return None
        if parameter.kind is not bool:
            for text in _texts(parameter, parameter.check(name, value), public):
                words += [(parameter.flags or [flag(name)])[0], text]
        elif value or parameter.default is not False:
            words.append(flag(name, bool(value)))
    return command_line(*words, "-o", "DIR")


def _texts(parameter: Parameter, value: Any, public: set[str]) -> Iterator[str]:
    """The argument of each use of the flag."""
    forms = (parameter.metavar or "FILE").split("|")

    def shown(each: Any, placeholder: str) -> str:
        text = spelling(each)
        is_ours = isinstance(each, Real) or each in parameter.choices or text in forms
        is_public = parameter.kind is not InputFile and (text in public or not any(map(str.isalnum, text)))
        return text if (is_ours or is_public) and text.isprintable() else placeholder

    if isinstance(value, Mapping) and parameter.repeats:  # by column or by label
        yield from (f"{shown(key, 'NAME')}={spelling(each)}" for key, each in value.items())
    elif isinstance(value, Mapping):
        yield ",".join(f"{key}={spelling(each)}" for key, each in value.items())
    else:
        values = value if parameter.repeats and not isinstance(value, str) else [value]
        yield from (shown(each, forms[-1]) for each in values)
