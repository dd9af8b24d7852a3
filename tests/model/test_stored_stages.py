"""Cores of images, events and a monitor, as release 0.3.0 stored them, open whole and answer as they did.

Never regenerate tests/fixtures/format_3: it stands for what users have on their disks. Its data is made up.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from bnc_hw import Core

STORED = Path(__file__).parents[1] / "fixtures/format_3"
ANSWERS = json.loads((STORED / "answers.json").read_bytes())


@pytest.mark.parametrize("name", ANSWERS)
def test_a_stored_core_and_one_made_anew_from_its_model_give_the_stored_answers(name):
    stored, answers = Core.open(STORED / name), ANSWERS[name]
    manifest = json.loads((STORED / name / "core.json").read_bytes())
    assert {key: stored.manifest[key] for key in manifest} == manifest
    assert stored.model.hash == answers["model_hash"]
    for core in stored, Core(stored.model):
        assert core.simulate(np.array(answers["inputs"])).class_indices.tolist() == answers["results"]
