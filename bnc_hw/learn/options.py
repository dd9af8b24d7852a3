"""The options of all learners as one group. Those that were `given` make a `Learner`, or bind a search."""

from dataclasses import replace

from bnc_hw.learn.registry import PARAMETERS, STRUCTURES
from bnc_hw.learn.sliding import with_sliding_tables
from bnc_hw.options.group import group_of
from bnc_hw.options.parameter import Parameter, value_text
from bnc_hw.stages.front_end.learn import with_default_tables


def _with_every_default(name: str, parameter: Parameter) -> Parameter:
    """Its help names the other defaults too: another learner's, and a stream's."""
    others = {
        f"for {structure}": kind.parameters()[name].default
        for structure, kind in STRUCTURES.items()
        if name in kind.parameters() and kind.parameters()[name].default is not None
    }
    others["for a stream's front end"] = with_default_tables({}).get(name, parameter.default)
    others["for images"] = with_sliding_tables({}).get(name, parameter.default)
    texts = [f"{value_text(value)} {case}" for case, value in others.items() if value != parameter.default]
    if not texts:
        return parameter
    if parameter.default_text or parameter.default is not None:
        texts.insert(0, parameter.default_text or value_text(parameter.default))
    return replace(parameter, default_text="; ".join(texts))


TrainingOptions = group_of(
    "TrainingOptions",
    "Training",
    {name: _with_every_default(name, each) for name, each in PARAMETERS.items()},
)
