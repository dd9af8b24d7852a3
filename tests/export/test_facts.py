"""facts.json holds only what was measured of the folder as it stands."""

from dataclasses import replace

import numpy as np
import pytest

from bnc_hw import Core, InputError
from bnc_hw.export.facts import FACTS_FILE, facts_text, known_facts, stored_facts
from tests.networks import random_quantized

MODEL = random_quantized(0, structure="naive", columns=2)


def test_a_simulation_counts_only_for_the_image_that_it_loaded(tmp_path):
    spec, facts = Core(MODEL, reloadable=True).spec, {"passed": False, "mismatches": 60, "luts": 300}
    other = replace(spec)
    vars(other)["image"] = spec.image[::-1]
    (tmp_path / FACTS_FILE).write_text(facts_text(other, "module", facts))
    assert stored_facts(tmp_path, other, "module") == facts
    assert stored_facts(tmp_path, spec, "module") == {"luts": 300}


def test_numpy_values_become_plain():
    known = known_facts(MODEL, {"luts": np.int64(3), "accuracy": np.float64(0.5), "fits": np.True_})
    assert [(type(value), value) for value in known.values()] == [(float, 0.5), (int, 3), (bool, True)]


@pytest.mark.parametrize(
    "facts", [{"proofs": {"a b": "proved"}}, {"proofs": {"a": "maybe"}}, {"accuracy": np.nan}, {"split": ...}]
)
def test_a_fact_of_another_form_is_refused(facts):
    with pytest.raises(InputError, match=f"the fact {min(facts)} must be"):
        known_facts(MODEL, facts)
