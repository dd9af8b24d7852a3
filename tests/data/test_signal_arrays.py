"""Signals in NumPy's and MATLAB's files."""

import numpy as np
import pytest
from scipy.io import savemat

from bnc_hw import InputError
from tests.data.instruments import BY_FILE, CUBE, LABELS, STEPS, check
from tests.recordings import segments_of

pytestmark = pytest.mark.filterwarnings("error::bnc_hw.BncWarning")


@pytest.mark.parametrize(
    ("suffix", "write", "names"),
    [
        ("mat", lambda path, steps: savemat(path, {"val": steps.T}), ["x0", "x1"]),
        ("mat", lambda path, steps: savemat(path, {"val": steps * 1.0}, format="4"), ["x0", "x1"]),
        ("mat", lambda path, steps: savemat(path, {path.stem: {"g": steps, "load": 3}}), ["x0", "x1"]),
        ("npz", lambda path, steps: np.savez(path, left=steps[:, 0], right=steps[:, 1]), ["left", "right"]),
        (
            "mat",
            lambda path, steps: savemat(
                path,
                {f"X{path.stem[-1]}_{end}_time": steps[:, [index]] for index, end in enumerate(["DE", "FE"])}
                | {f"X{path.stem[-1]}RPM": 1797},
            ),
            ["DE", "FE"],
        ),
    ],
)
def test_signals_in_arrays(files, suffix, write, names):
    assert check(files(suffix, write)).names == names


def test_a_flat_array_is_one_channel_and_may_have_its_rate(files):
    check(files("npy", lambda path, steps: np.save(path, steps[:, 0])), STEPS[:, :1])
    assert check(files("npz", lambda path, steps: np.savez(path, signal=steps, fs=250))).framing.rate == 250


def test_a_dropped_signal_need_not_be_in_every_file(files):
    def write(path, steps):
        extra = {"base": steps[:, 0] // 2} if "middle" in path.name else {}
        savemat(path, {"drive": steps[:, 0], "fan": steps[:, 1], **extra})

    with pytest.raises(InputError, match=r"adds 'base'.*--drop"):
        check(files("mat", write))
    check(files("mat", write), reading={**BY_FILE, "drop": "base"})


def test_an_array_of_clips_or_of_channels(files):
    paths = files("npy", lambda path, steps: np.save(path, steps.T))
    with pytest.raises(InputError, match="--channels 2 or --channels 1"):
        check(paths, window=80, clips=True)
    check(paths, reading={**BY_FILE, "channels": 2}, window=80, clips=True)
    clips = segments_of(paths, reading={**BY_FILE, "channels": 1}, window=80, clips=True).recordings
    assert (len(clips), clips.codes.ravel().tolist()) == (12, CUBE.ravel().tolist())


@pytest.mark.parametrize("axes", [(0, 1, 2), (0, 2, 1)])
def test_an_array_of_recordings(tmp_path, axes):
    np.savez(tmp_path / "clips.npz", data=CUBE.transpose(axes), labels=LABELS)
    check(tmp_path / "clips.npz", reading={}, window=80, clips=True)


def test_recordings_on_the_last_axis_with_their_groups(tmp_path):
    savemat(tmp_path / "clips.mat", {"X_train": CUBE.T, "y_train": LABELS, "subject": [4, 4, 4, 9, 9, 9]})
    check(tmp_path / "clips.mat", reading={}, window=80, clips=True)
    segments = segments_of(tmp_path / "clips.mat", window=80, clips=True)
    assert segments.group_values.iloc[segments.groups].tolist() == [4, 4, 4, 9, 9, 9]


@pytest.mark.parametrize("channels", [0, slice(None)])
def test_padded_recordings_under_any_name(tmp_path, channels):
    padded = np.pad(CUBE * 1.0, [(0, 0), (0, 0), (0, 10 * bool(channels))], constant_values=np.nan)
    np.savez(tmp_path / "clips.npz", data=padded[:, channels], labels=LABELS)
    check(tmp_path / "clips.npz", STEPS[:, channels].reshape(480, -1), reading={}, window=90, clips=True)


def test_matlabs_vectors_and_a_shafts_rate(files):
    paths = files(
        "mat", lambda path, steps: savemat(path, {"rate": 25, "x": steps.T[0], "y": steps.T[1], "sr": 500})
    )
    assert check(paths).framing.rate == 500


@pytest.mark.parametrize(
    ("signal", "message"),
    [(CUBE[0, 0] * 1j, "complex"), (np.array([[1, 2], [3, 4, 5]], object), "cell array")],
)
def test_arrays_that_hold_no_plain_signal(files, signal, message):
    with pytest.raises(InputError, match=message):
        check(files("mat", lambda path, _: savemat(path, {"signal": signal})))


def test_an_array_of_recordings_with_a_label_for_each_step(tmp_path):
    np.savez(tmp_path / "clips.npz", X=CUBE, y=LABELS.repeat(80).reshape(6, 80))
    with pytest.raises(InputError, match="y has a label for each step"):
        check(tmp_path / "clips.npz", reading={})
