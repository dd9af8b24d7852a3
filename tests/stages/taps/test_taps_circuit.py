import numpy as np
import pytest

from bnc_hw import Core
from bnc_hw.model.recordings import Framing, Recordings
from bnc_hw.stages.decision.model import Decision
from bnc_hw.tools.simulation.simulate import simulate
from tests.stages.sliding import random_codes, random_sliding


def check(model, samples, **options):
    """The stress pass has gaps, stalls, resets, extreme codes and early TLAST. A fault raises."""
    core = Core(model, **options)
    report = simulate(core.spec, core.verilog, samples, simulator="llvm", stress_samples=60)
    assert report.class_indices.tolist() == model.run(samples).values.tolist()
    return core


IMAGES = {
    "grey": ((6, 7), (3, 3), {"shift": 4, "classes": 5}, {"scores": True}),
    "one line": ((1, 9), (1, 4), {"signed": True, "size": 2}, {"scores": True, "beat_bytes": 1}),
    "one column": ((9, 1), (4, 1), {"channels": 2, "shift": 2}, {"scores": True, "ram_tables": 0}),
    "all patch": ((3, 4), (3, 4), {"channels": 3, "shift": 4}, {"scores": True, "ram_tables": 1}),
    "one pixel": ((1, 1), (1, 1), {"shift": 7, "classes": 2}, {"scores": True}),
    "no pause to scan in": ((2, 2), (1, 1), {"shift": 5, "classes": 4}, {"scores": True, "logic_depth": 3}),
    "lines in RAM": (
        (5, 13),
        (3, 2),
        {"channels": 3, "shift": 3, "trained_on": np.array([[60, 90, 20], [200, 99, 9]])},
        {"scores": True, "lut_inputs": 4},
    ),
}


@pytest.mark.parametrize(("frame", "patch", "shape", "options"), IMAGES.values(), ids=IMAGES)
def test_images(frame, patch, shape, options):
    model, _ = random_sliding(1, frame, patch, **shape)
    core = check(model, model.layout.recordings(random_codes(model, 30)), **options)
    assert core.spec.interval_cycles == frame[0] * frame[1] * (2 if "beat_bytes" in options else 1)


@pytest.mark.parametrize("classes", [2, 4])
def test_the_reject_rule(classes):
    model = random_sliding(2, (4, 4), (2, 2), shift=4, classes=classes)[0].with_stages(Decision(5.5))
    samples = model.layout.recordings(random_codes(model, 100))
    assert 0 < np.mean(model.run(samples).values == classes) < 1
    check(model, samples)


STREAMS = {
    "side by side": (Framing(8, 8), 4, {}),
    "overlapping": (Framing(12, 3), 4, {"beat_bytes": 3}),
    "every step": (Framing(8, 1), 3, {}),
    "apart": (Framing(8, 11), 3, {}),
    "all patch": (Framing(4, 2), 4, {}),
    "clips": (Framing(8, 8, clips=True), 3, {}),
    "clips in bytes": (Framing(5, 5, clips=True), 5, {"beat_bytes": 1}),
}


@pytest.mark.parametrize(("framing", "patch", "options"), STREAMS.values(), ids=STREAMS)
def test_streams(framing, patch, options):
    shape = {"framing": framing, "channels": 2, "signed": True, "size": 2, "shift": 9}
    model, _ = random_sliding(3, (1, framing.window), (1, patch), **shape)
    lengths = np.array([1, 8, 3, 70, 7, 9, 2, 19])
    check(model, Recordings(random_codes(model, lengths.sum()), lengths), scores=True, **options)
