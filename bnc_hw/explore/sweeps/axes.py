"""The axes of a sweep, and the designs that they span."""

import itertools
import tomllib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bnc_hw.errors import InputError
from bnc_hw.learn.learner import Grid, Learner
from bnc_hw.learn.registry import PARAMETERS, STRUCTURES, make_learner
from bnc_hw.rtl import ARCHITECTURES
from bnc_hw.rtl.options import CoreOptions

MAX_DESIGNS = 10_000

_WITH_LANES = [name for name, each in ARCHITECTURES.items() if "lanes" in each.options]
_CORE_AXES = {name: parameter for name, parameter in CoreOptions.parameters().items() if parameter.axis}
# By default. Sliding tables are for images only, and take long to train.
_SWEPT = {structure: kind for structure, kind in STRUCTURES.items() if not kind.SLIDES}
AXES = {name: parameter for name, parameter in PARAMETERS.items() if parameter.axis} | _CORE_AXES


@dataclass(frozen=True)
class Design:
    """What one point is made from. A model's hardware variants share the `learner`."""

    learner: Learner
    arch: str
    lanes: int

    @property
    def id(self) -> str:
        return f"{self.learner.id}-{self.arch}{self.lanes if self.arch in _WITH_LANES else ''}"

    @property
    def settings(self) -> dict[str, Any]:
        """Its place on each axis that applies."""
        return {**self.learner.settings, "arch": self.arch, "lanes": self.lanes}


def read_axes(path: Path) -> dict[str, Any]:
    try:
        axes = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        _checked(axes)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return axes


def overridden(axes: Mapping[str, Any], flags: Mapping[str, Any]) -> dict[str, Any]:
    """A file's axes, with those in `flags` replaced for every structure."""
    sections = {
        name: {axis: values for axis, values in axes[name].items() if axis not in flags}
        for name in STRUCTURES
        if name in axes
    }
    return {**axes, **sections, **flags}


def designs(axes: Mapping[str, Any], *, classes: int, lut_inputs: int) -> list[Design]:
    """Every combination. A structure's own section of `axes` comes before the rest, then its defaults."""
    common, sections = _checked(axes)
    structures = common.pop("structure", _SWEPT)
    for axis in common:
        if not any(axis in _axes_of(structure) for structure in structures):
            raise InputError(
                f"{axis} does not apply to {' or '.join(structures)}: add a structure that has it"
            )
    found: list[Design] = []
    for structure in structures:
        given = {**common, **sections.get(structure, {})}
        grid = STRUCTURES[structure].sweep_grid(structure, classes=classes, lut_inputs=lut_inputs)
        grid = {"arch": tuple(ARCHITECTURES), "lanes": (1, 4), **grid, **given}
        if "lanes" in given and not set(grid["arch"]) & set(_WITH_LANES):
            raise InputError(
                f"lanes apply to the {_WITH_LANES[0]} architecture: add {_WITH_LANES[0]} to arch"
            )
        found += itertools.islice(_combinations(structure, grid), MAX_DESIGNS + 1)
    if len(found) > MAX_DESIGNS:
        raise InputError(f"the axes span more than {MAX_DESIGNS:,} points: give fewer values")
    return found


def open_structures(axes: Mapping[str, Any]) -> list[str]:
    """The structures that can be sized without training, and for whose models the user set no axis."""
    common, sections = _checked(axes)
    return [
        structure
        for structure in common.get("structure", _SWEPT)
        if (kind := STRUCTURES[structure]).COMPARATOR_LUTS
        and not set(kind.axes()) & {*common, *sections.get(structure, {})}
    ]


def _axes_of(structure: str) -> tuple[str, ...]:
    return (*STRUCTURES[structure].axes(), *_CORE_AXES)


def _combinations(structure: str, grid: Grid) -> Iterator[Design]:
    names = [axis for axis in STRUCTURES[structure].axes() if axis in grid]
    for *values, arch in itertools.product(*(grid[name] for name in names), grid["arch"]):
        learner = make_learner({"structure": structure, **dict(zip(names, values, strict=True))})
        for lanes in grid["lanes"] if arch in _WITH_LANES else (1,):
            yield Design(learner, arch, lanes)


def _checked(axes: Mapping[str, Any]) -> tuple[Grid, dict[str, Grid]]:
    """The axes of all structures, and each structure's own."""
    sections = {}
    for structure in (name for name in axes if name in STRUCTURES):
        if not isinstance(axes[structure], Mapping):
            raise InputError(f"{structure} must be a table of axes, not {axes[structure]!r}")
        sections[structure] = _grid(axes[structure], _axes_of(structure), f"the axes of {structure}")
    return _grid({name: axes[name] for name in axes if name not in sections}, AXES, "the axes"), sections


def _grid(axes: Mapping[str, Any], known: Collection[str], owner: str) -> Grid:
    grid = {}
    for axis, given in axes.items():
        if axis not in known:
            raise InputError(f"{owner} are {', '.join(known)}, not {axis!r}")
        values = np.array(given, dtype=object, ndmin=1).tolist()
        if not values:
            raise InputError(f"{axis} needs at least one value")
        grid[axis] = tuple(dict.fromkeys(AXES[axis].check(axis, value) for value in values))
    return grid
