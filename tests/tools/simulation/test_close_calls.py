"""Made-up close calls: a wrong entry changes the class of one of them."""

from dataclasses import replace

import numpy as np
import pytest

from bnc_hw import Core
from bnc_hw.stages.decision.model import Decision
from bnc_hw.tools.simulation import stimulus
from bnc_hw.tools.simulation.close_calls import find_close_calls
from tests.networks import random_quantized


def with_one_entry_changed(model):
    for number, table in enumerate(model.tables):
        for place in np.ndindex(table.entries.shape):
            entries = table.entries.copy()
            entries[place] ^= 1
            yield replace(
                model,
                tables=(*model.tables[:number], replace(table, entries=entries), *model.tables[number + 1 :]),
            )


@pytest.mark.parametrize("min_lead", [0, 3.5])
def test_they_show_what_many_more_random_samples_show(min_lead):
    model = random_quantized(3, structure="naive", columns=10, classes=4, bits=6)
    model, rng = model.with_stages(Decision(min_lead=min_lead)), np.random.default_rng(0)
    many = stimulus.made_up_codes(Core(model).spec, 5000, rng)
    found = find_close_calls(Core(model).spec, many[:200], 1000, rng)

    def shown(codes):
        bins = model.encoding.bins_of_codes(codes)
        right = model.decide(bins)
        return np.array([(wrong.decide(bins) != right).any() for wrong in with_one_entry_changed(model)])

    matter = shown(many)
    assert shown(found)[matter].mean() >= 0.99
    assert shown(many[: len(found)])[matter].mean() < 0.6
