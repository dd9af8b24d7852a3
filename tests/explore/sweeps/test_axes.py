"""Which designs a sweep's axes span."""

import numpy as np
import pytest

from bnc_hw import InputError
from bnc_hw.explore.sweeps.axes import designs, overridden, read_axes


def ids(axes, classes=3):
    return [design.id for design in designs(axes, classes=classes, lut_inputs=4)]


@pytest.mark.parametrize("classes", [2, 26, 200, 1000])
def test_the_default_has_forty_distinct_points_of_every_structure_and_architecture(classes):
    found = designs({}, classes=classes, lut_inputs=6)
    assert len({design.id for design in found}) == len(found) >= 40
    assert len({(design.learner.structure, design.arch) for design in found}) == 8
    assert len({design.learner for design in found}) * 3 == len(found)


def test_an_axis_multiplies_only_the_points_that_it_applies_to():
    axes = {"structure": ["naive", "ferns"], "bins": np.array([2, 3, 3]), "tables": 5, "bits": 1}
    assert ids(axes | {"lanes": range(2, 3), "shared_tables": True}) == [
        "naive-2bins-1bit-parallel",
        "naive-2bins-1bit-serial2",
        "naive-3bins-1bit-parallel",
        "naive-3bins-1bit-serial2",
        "ferns-5x4-shared-1bit-parallel",
        "ferns-5x4-shared-1bit-serial2",
    ]


def test_flags_come_before_a_files_sections_and_those_before_its_top(tmp_path):
    path = tmp_path / "axes.toml"
    path.write_text(
        'structure = ["naive", "tan"]\narch = "parallel"\nbins = 4\nbits = 2\n'
        '[tan]\nbits = 3\nsize_penalty = 1\nbinning = "mdl"'
    )
    assert ids(read_axes(path)) == ["naive-4bins-2bit-parallel", "tan-4mdl-p1-3bit-parallel"]
    flags = {"bits": [5]}
    assert ids(overridden(read_axes(path), flags)) == [
        "naive-4bins-5bit-parallel",
        "tan-4mdl-p1-5bit-parallel",
    ]


@pytest.mark.parametrize(
    ("axes", "message"),
    [
        ({"bit": 1}, "not 'bit'"),
        ({"bits": []}, "at least one value"),
        ({"bits": [1.5]}, "whole number from 1"),
        ({"bits": [True]}, "whole number from 1"),
        ({"bins": 1}, "from 2"),
        ({"size_penalty": float("nan")}, "number from 0"),
        ({"shared_tables": 2}, "true or false"),
        ({"arch": "fast"}, "parallel, serial"),
        ({"ferns": {"bins": 4}}, "the axes of ferns"),
        ({"ferns": 4}, "a table of axes"),
        ({"structure": "naive", "tables": 4}, "tables does not apply to naive"),
        ({"arch": "parallel", "lanes": 2}, "add serial"),
        ({"tables": range(1, 4000), "lanes": range(1, 200)}, "more than 10,000"),
    ],
)
def test_a_bad_axis_is_named(axes, message):
    with pytest.raises(InputError, match=message):
        ids(axes)


@pytest.mark.parametrize(
    ("text", "message"), [("bits = [", "not valid TOML"), ("bitz = 1", "toml: the axes")]
)
def test_a_bad_file_is_named(tmp_path, text, message):
    (tmp_path / "axes.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_axes(tmp_path / "axes.toml")
