"""WAV headers as recorders write them, and WAV files for a model."""

import struct
from dataclasses import replace

import numpy as np
import pytest

from bnc_hw import BncWarning, InputError
from bnc_hw.data import read_rows
from bnc_hw.data.files.audio import read_wav
from bnc_hw.data.formats import format_text
from tests.recordings import segments_of, tones

pytestmark = pytest.mark.filterwarnings("error::bnc_hw.BncWarning")

FROM_NAMES = {"reading": {"label_from_file": True}}


def wav(path, counts, *, size=2, bits=None, rate=8000, stated=None, riff=None, after=b""):
    """`counts` is `(channels, steps)`. With `bits`, the header is the extensible one."""
    counts = np.atleast_2d(counts)
    if counts.dtype.kind == "f":
        kind, size, data = 3, 4, counts.T.astype("<f4").tobytes()
    else:
        shift = 8 * size - (bits or 8 * size)
        data = b"".join(
            (int(count) << shift).to_bytes(size, "little", signed=True) for count in counts.T.flat
        )
        kind = 0xFFFE if bits else 1
    frame = size * len(counts)
    header = struct.pack("<HHIIHH", kind, len(counts), rate, rate * frame, frame, 8 * size)
    header += struct.pack("<HHII12x", 22, bits, 0, 1) if bits else b""
    body = b"WAVEfmt " + struct.pack("<I", len(header)) + header
    body += b"data" + struct.pack("<I", len(data) if stated is None else stated) + data + after
    path.write_bytes(b"RIFF" + struct.pack("<I", len(body) if riff is None else riff) + body)
    return path


def sounds(folder, scale=1, **options):
    folder.mkdir(exist_ok=True)
    for recording, label in zip(*tones(each=1, channels=1), strict=True):
        wav(folder / f"{label}.wav", (recording - 2048) * scale, **options)
    return folder


@pytest.mark.parametrize("stated", [0, 64, 2**32 - 1])
def test_a_stale_size_loses_no_step(tmp_path, stated):
    with pytest.warns(BncWarning, match=f"header says, which is {stated:,} bytes.*200 steps"):
        assert read_wav(wav(tmp_path / "a.wav", range(200), stated=stated)).cells.ch0.tolist() == [
            *range(200)
        ]


@pytest.mark.parametrize(
    "options", [{"riff": 0}, {"after": b"LIST\4\0\0\0INFO"}, {"after": b"TAG" + bytes(125)}]
)
def test_what_follows_the_samples_is_not_read(tmp_path, options):
    assert read_wav(wav(tmp_path / "a.wav", range(200), **options)).cells.ch0.tolist() == [*range(200)]


def test_a_file_cut_inside_a_frame_gives_its_whole_frames(tmp_path):
    path = wav(tmp_path / "a.wav", [[1, 2, 3], [4, 5, 6]], size=3)
    path.write_bytes(path.read_bytes()[:-2])
    with pytest.warns(BncWarning, match="shorter than its header"):
        assert read_wav(path).cells.to_numpy().tolist() == [[1, 4], [2, 5]]


@pytest.mark.parametrize(("size", "bits", "expected"), [(2, 12, "s16"), (3, 20, "s24"), (4, 24, "s24")])
def test_the_valid_bits_give_the_counts(tmp_path, size, bits, expected):
    segments = segments_of(sounds(tmp_path, size=size, bits=bits), **FROM_NAMES)
    assert format_text(segments.layout.columns[0]) == expected
    assert np.array_equal(
        np.sort(segments.recordings.codes.flat), np.sort(tones(each=1, channels=1)[0].flat) - 2048
    )


@pytest.mark.parametrize("scale", [1e-8, 1e-3, 0.01, 100.0])
def test_float_samples_neither_clip_nor_round_away(tmp_path, scale):
    with pytest.warns(BncWarning, match="1.0 is full scale"):
        segments = segments_of(sounds(tmp_path, scale), **FROM_NAMES)
    values = segments.recordings.codes / 2.0 ** segments.layout.columns[0].fraction_bits / 2**15 / scale
    assert np.allclose(np.sort(values.flat), np.sort(tones(each=1, channels=1)[0].flat) - 2048, atol=0.2)


@pytest.mark.parametrize(("size", "scale"), [(3, 2**8), (4, 2**16)])
def test_another_sample_width_is_scaled_to_the_models(tmp_path, size, scale):
    narrow, wide = sounds(tmp_path / "narrow"), sounds(tmp_path / "wide", scale, size=size)
    for training, other in (narrow, wide), (wide, narrow):
        segments = segments_of(training, **FROM_NAMES)
        assert np.array_equal(read_rows(other, segments.layout).X.codes, segments.recordings.codes)


def test_a_model_that_records_no_width_takes_whole_containers(tmp_path):
    segments = segments_of(sounds(tmp_path / "whole", 16), **FROM_NAMES)
    layout = replace(segments.layout, framing=replace(segments.framing, sensor=None))
    rows = read_rows(sounds(tmp_path / "valid", bits=12), layout)
    assert np.array_equal(rows.X.codes, segments.recordings.codes)


def test_another_rate_or_number_of_channels_is_refused(tmp_path):
    layout = segments_of(sounds(tmp_path / "mono"), **FROM_NAMES).layout
    with pytest.raises(InputError, match="8,000 steps a second, and --rate says 16,000"):
        segments_of(tmp_path / "mono", rate=16_000, **FROM_NAMES)
    with pytest.raises(InputError, match="16,000 steps a second, and the model is for 8,000"):
        read_rows(wav(tmp_path / "fast.wav", range(64), rate=16_000), layout)
    stereo = wav(tmp_path / "stereo.wav", [range(64), range(64)])
    with pytest.raises(InputError, match=r"2 channels, and the model is for 1.*'ch1' with --drop"):
        read_rows(stereo, layout)
    assert len(read_rows(stereo, layout, drop=["ch1"]).X.codes) == 64
