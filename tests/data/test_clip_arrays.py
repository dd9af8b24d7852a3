"""An .npz with a clip in each row."""

import numpy as np

from bnc_hw.learn.loading import load_rows
from bnc_hw.learn.row_options import RowOptions


def test_the_speakers_and_the_class_names_of_clips_are_kept(tmp_path):
    rng = np.random.default_rng(0)
    X, y = rng.integers(-100, 100, (40, 300)), np.arange(40) % 2
    np.savez(tmp_path / "clips.npz", X=X, y=y, subject=np.arange(40) // 4, names=["go", "stop"])
    options = RowOptions.of({"window": 300, "clips": True, "structure": "sliding"})
    rows = load_rows(tmp_path / "clips.npz", options)
    assert rows.layout.classes == ("go", "stop")
    assert (rows.splitter.group_name, rows.splitter.n_groups) == ("subject", 10)
