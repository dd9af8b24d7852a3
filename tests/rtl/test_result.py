"""The result beat's bytes, and the options that set them."""

import numpy as np
import pytest

from bnc_hw import Core, InputError
from bnc_hw.rtl.result import ResultBeat
from bnc_hw.tools.simulation.simulate import simulate
from tests.networks import probing_codes, random_quantized


@pytest.mark.parametrize(("classes", "class_bytes"), [(2, 1), (255, 1), (256, 2)])
def test_the_all_ones_index_is_never_a_class(classes, class_bytes):
    result = ResultBeat(classes, score_bytes=0)
    assert (result.size, result.scores(result.cut_short)) == (class_bytes, [])
    assert result.class_index(result.cut_short) >= classes


def test_a_beat_is_the_index_and_then_the_sums_in_little_endian():
    result = ResultBeat(classes=2, score_bytes=2)
    beat = result.pack(np.array([1]), np.array([[0x1234, 0x56]])).tobytes()
    assert beat.hex(" ") == "01 34 12 56 00"
    assert (result.class_index(beat), result.scores(beat)) == (1, [0x1234, 0x56])


@pytest.mark.parametrize("arch", ["parallel", "serial"])
def test_wider_scores_are_padded_with_zeros_and_stored(arch, tmp_path):
    model = random_quantized(0, structure="naive", columns=2, classes=3, bits=2)
    Core(model, arch=arch, scores=True, score_bytes=3).write(tmp_path)
    core = Core.open(tmp_path)
    assert (Core(model, scores=True).manifest["result_bytes"], core.manifest["result_bytes"]) == (4, 10)
    assert simulate(core.spec, core.verilog, probing_codes(model)[:20], simulator="icarus").mismatches == 0


def test_score_bytes_without_scores_are_refused():
    with pytest.raises(InputError, match="ask for scores too"):
        Core(random_quantized(0), score_bytes=2)
