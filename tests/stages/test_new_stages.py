"""A new stage is its own folder and one line of registration. These two know nothing of each other."""

import numpy as np
import pytest

from bnc_hw import Core
from bnc_hw.model import Encoding, Layout, NumericColumn, QuantizedNetwork, Table, Variable
from bnc_hw.stages.decision.model import Decision
from bnc_hw.stages.registry import STAGES
from tests.stages.changes.stage import Changes, ChangesStage
from tests.stages.difference.stage import Difference, DifferenceStage

X = np.random.default_rng(0).integers(256, size=(60, 3))


@pytest.fixture(autouse=True)
def registered():
    STAGES.extend([DifferenceStage, ChangesStage])
    yield
    del STAGES[-2:]


def model_with(*stages):
    layout = Layout([NumericColumn(name=f"x{index}") for index in range(3)], "abc")
    encoding = Encoding(layout, [Variable(index, (60, 128, 200), (0, 1, 2, 3)) for index in range(3)])
    entries = np.random.default_rng(1).integers(16, size=(3, 4, 3))
    tables = [Table((index,), range(3), entries[index]) for index in range(3)]
    return QuantizedNetwork(encoding, [0, 0, 0], tables, bits=4, unit=1).with_stages(*stages)


def test_predict():
    classes = model_with().predict(np.diff(X, axis=0, prepend=0) % 256)
    changes = [now for before, now in zip([None, *classes], classes, strict=False) if now != before]
    assert 10 < len(changes) < len(classes)
    assert model_with(Difference(), Changes()).predict(X).tolist() == changes


@pytest.mark.parametrize("arch", ["parallel", "serial"])
@pytest.mark.parametrize(
    ("stages", "options"),
    [
        ((Difference(),), {}),
        ((Changes(),), {}),
        ((Difference(), Decision(2), Changes()), {"scores": True, "beat_bytes": 2, "bus": "wishbone"}),
    ],
)
def test_simulate(arch, stages, options):
    model = model_with(*stages)
    report = Core(model, arch=arch, **options).simulate(X)
    assert report.class_indices.tolist() == model.run(X).values.tolist()
