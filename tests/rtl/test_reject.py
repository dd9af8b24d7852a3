"""The reject rule in both architectures, against the golden model."""

import itertools

import numpy as np
import pytest

from bnc_hw.stages.decision.model import Decision, leads
from bnc_hw.stages.registry import core_spec
from bnc_hw.tools.simulation.simulate import simulate
from bnc_hw.tools.verilog import generate_verilog
from tests.networks import STRUCTURES, probing_codes, random_quantized
from tests.rtl.parallel.test_core import one_table_a_column

pytestmark = pytest.mark.parametrize("arch", ["parallel", "serial"])


def play(model, codes, *, simulator="icarus", stress_samples=4, **options):
    """The core's results. `simulate` raises unless they, and the cycles, are the golden model's."""
    spec = core_spec(model, **options)
    verilog = "" if simulator == "amaranth" else generate_verilog(spec)
    return simulate(spec, verilog, codes, simulator=simulator, stress_samples=stress_samples).class_indices


def any_sums(classes, bits, min_lead):
    """A model whose sum for each class is that class's input byte."""
    entries = np.arange(1 << bits)[:, np.newaxis] * np.eye(classes, dtype=int)[:, np.newaxis]
    return one_table_a_column(entries, [0] * classes, bits).with_stages(Decision(min_lead))


@pytest.mark.parametrize(
    ("classes", "bits", "min_lead"), [(2, 4, 5), (2, 2, 3.5), (3, 3, 1), (3, 3, 4.5), (5, 2, 1.5)]
)
def test_every_combination_of_sums(arch, classes, bits, min_lead):
    sums = np.array(list(itertools.product(range(1 << bits), repeat=classes)))
    results = play(any_sums(classes, bits, min_lead), sums, arch=arch)

    def expected(row):
        winner = row.index(min(row))
        earlier, later = row[:winner], row[winner + 1 :]
        is_clear = all(rival - min(row) >= min_lead for rival in earlier + [each + 0.5 for each in later])
        return winner if is_clear else classes

    assert results.tolist() == list(map(expected, sums.tolist()))


@pytest.mark.parametrize("seed", range(4))
def test_random_networks(arch, seed):
    sum_bits = 5 if seed == 1 else None
    model = random_quantized(seed, structure=STRUCTURES[seed], classes=[2, 3, 4, 7][seed], sum_bits=sum_bits)
    codes = probing_codes(model)[:60]
    lead = leads(model.sums_of_bins(model.encoding.bins_of_codes(codes)))
    model = model.with_stages(Decision(int(np.sort(lead)[30]) or 1))
    options = {"logic_depth": 1 + seed} if arch == "parallel" else {"lanes": 1 + seed}
    results = play(model, codes, arch=arch, scores=seed % 2 == 0, beat_bytes=seed, **options)
    assert 0 < np.count_nonzero(results == model.reject_index) < len(codes)


@pytest.mark.parametrize(
    ("entries", "rejected"), [([[1, 1], [1, 1]], 2), ([[0, 3], [3, 0]], 2), ([[0, 4]], 0)]
)
def test_a_rule_that_rejects_all_or_none(arch, entries, rejected):
    model = one_table_a_column([entries], [0, 0], bits=3).with_stages(Decision(4))
    assert np.count_nonzero(play(model, np.array([[0], [1]]), arch=arch) == 2) == rejected


def test_the_reject_index_of_255_classes_is_not_all_ones(arch):
    model = random_quantized(0, structure="naive", columns=1, classes=255).with_stages(Decision(1))
    result = core_spec(model, arch=arch).result
    assert (result.reject_index, result.class_bytes) == (255, 2)
