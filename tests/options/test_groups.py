"""A group of options checks its values, and makes a function's keywords."""

import inspect
import pickle
import pydoc
from dataclasses import dataclass

import numpy as np
import pytest

import bnc_hw
from bnc_hw import InputError
from bnc_hw.cli import cli
from bnc_hw.options.group import OptionGroup, takes
from bnc_hw.options.limits import Limits
from bnc_hw.options.parameter import Parameter, share


@dataclass(frozen=True, kw_only=True)
class Example(OptionGroup):
    count: int = Parameter(int, 8, "How many.", 2, 9).field()
    part: float | None = share(None, "How much.").field()
    colour: str = Parameter(str, "red", "Which.", choices=("red", "blue")).field()


def test_a_default_that_was_given_is_told_from_one_that_was_not():
    group = Example.of({"count": np.int8(8), "colour": None, "other": 1})
    assert (group.count, group.part, group.colour) == (8, None, "red")
    assert group.given == pickle.loads(pickle.dumps(group)).given == {"count": 8}
    assert type(group.count) is int


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("count", 1),
        ("count", 2.5),
        ("count", "3"),
        ("part", 0),
        ("part", 1),
        ("part", np.nan),
        ("colour", ""),
    ],
)
def test_a_value_out_of_range_is_refused(name, value):
    with pytest.raises(InputError, match=f"{name} must be .*, not {value!r}"):
        Example(**{name: value})


def test_a_function_takes_a_group_as_its_keywords():
    @takes(Example.without("colour"))
    def function(rows, **options):
        return rows, options

    assert str(inspect.signature(function)) == "(rows, *, count=8, part=None)"
    assert function(1, part=0.5) == (1, {"part": 0.5})
    with pytest.raises(TypeError, match="no option colour"):
        function(1, colour="red")


@pytest.mark.parametrize("name", ["compile", "sweep", "fit_budget", "update", "BayesNetClassifier"])
def test_an_unknown_keyword_gets_the_nearest_one(name):
    with pytest.raises(InputError, match=rf"{name} has no option normall\. Did you mean normal\?"):
        getattr(bnc_hw, name)(normall=1)


def test_pythons_help_shows_the_keywords():
    text = pydoc.render_doc(bnc_hw.sweep, renderer=pydoc.plaintext)
    assert "timeout=1800" in text
    assert "max_luts: The most LUTs." in text


@pytest.mark.parametrize("name", ["compile", "update"])
def test_every_flag_is_a_keyword(name):
    flags = {option.name for option in cli.commands[name].params if option.expose_value}
    assert flags - {"data", "as_json"} <= set(inspect.signature(getattr(bnc_hw, name)).parameters)


@pytest.mark.parametrize("name", ["compile", "sweep"])
def test_compile_and_sweep_take_every_limit(name):
    assert set(Limits.parameters()) <= {option.name for option in cli.commands[name].params}
    assert set(Limits.parameters()) <= set(inspect.signature(getattr(bnc_hw, name)).parameters)
