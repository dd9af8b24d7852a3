"""WAV files: a row for each time step, and a column of counts for each channel.

A recorder that loses power leaves the sizes in its header stale, and libraries then read only what those
sizes cover. So the chunks are walked here.
"""

import re
import struct
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnc_hw.data.files.sheets import Audio, Sheet, typed_sheet
from bnc_hw.errors import BncWarning, InputError

_FLOAT_BITS = 16  # the counts that floating-point samples become
_PCM, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_BYTE_ORDERS = {b"RIFF": "<", b"RF64": "<", b"RIFX": ">"}
_CHUNK_NAME = re.compile(rb"[\w ]{4}")
_TAG = re.compile(rb"ID3|TAG")  # which music programs append to any file
_REMEDY = "Save it as a PCM WAV file"


def read_wav(path: Path) -> Sheet:
    content = memoryview(path.read_bytes())
    order = _BYTE_ORDERS.get(bytes(content[:4]))
    if order is None or content[8:12] != b"WAVE":
        raise InputError(f"it does not start with RIFF and WAVE, as a WAV file does. {_REMEDY}")
    chunks = _chunks(content, order)
    if not {b"fmt ", b"data"} <= set(chunks):
        raise InputError(f"its header is cut off before the samples. {_REMEDY}")
    header = content[chunks[b"fmt "][0] :]
    kind, channels, rate, _, frame_bytes, bits = struct.unpack_from(f"{order}HHIIHH", header)
    if kind == _EXTENSIBLE:
        valid_bits, _, kind = struct.unpack_from(f"{order}HII", header, 18)
        bits = valid_bits or bits
    size = frame_bytes // max(channels, 1)
    if kind not in (_PCM, _FLOAT):
        raise InputError(f"its samples are compressed (format {kind:#06x}). {_REMEDY}")
    if not (rate and 0 < bits <= 8 * size <= 64 and size * channels == frame_bytes):
        raise InputError(
            f"its header is damaged: {channels} channels of {bits} bits in {frame_bytes} bytes, "
            f"at {rate:,} Hz. {_REMEDY}"
        )

    start, stated = chunks[b"data"]
    if b"ds64" in chunks:  # where RF64 keeps its sizes
        stated = struct.unpack_from("<Q", content, chunks[b"ds64"][0] + 8)[0]
    data = _sample_bytes(path, content[start:], stated, frame_bytes, order)
    if kind == _FLOAT:
        samples = _float_counts(np.frombuffer(data, f"{order}f{size}"))
        audio = Audio(rate, _FLOAT_BITS, channels, _FLOAT_BITS)
    else:
        samples, bits = _counts(data, size, bits, order)
        audio = Audio(rate, bits, channels, 8 * size)
    frame = pd.DataFrame(samples.reshape(-1, channels))
    return replace(typed_sheet(frame, [f"ch{channel}" for channel in frame.columns]), audio=audio)


def _chunks(content: memoryview, order: str) -> dict[bytes, tuple[int, int]]:
    """Where each chunk's content starts, and its stated size, up to that of the samples."""
    chunks: dict[bytes, tuple[int, int]] = {}
    place = 12
    while place + 8 <= len(content) and b"data" not in chunks:
        name, size = struct.unpack_from(f"{order}4sI", content, place)
        chunks[name] = place + 8, size
        place += 8 + size + size % 2
    return chunks


def _sample_bytes(path: Path, rest: memoryview, stated: int, frame_bytes: int, order: str) -> memoryview:
    """The whole frames. They run to the end of the file, unless another chunk follows the stated size."""
    ends_there = stated <= len(rest) and any(
        _is_trailer(rest[end:], order) for end in (stated, stated + stated % 2)
    )
    steps = (stated if ends_there else len(rest)) // frame_bytes
    if not ends_there:
        warnings.warn(
            f"{path} is {'shorter' if stated > len(rest) else 'longer'} than its header says, which is "
            f"{stated:,} bytes of samples. Read the {steps:,} steps that it has",
            BncWarning,
            stacklevel=2,
        )
    return rest[: steps * frame_bytes]


def _is_trailer(rest: memoryview, order: str) -> bool:
    if len(rest) < 8:
        return not any(rest)
    name, size = struct.unpack_from(f"{order}4sI", rest)
    return bool(_TAG.match(name) or (_CHUNK_NAME.fullmatch(name) and size <= len(rest)))


def _counts(data: memoryview, size: int, bits: int, order: str) -> tuple[NDArray[Any], int]:
    """Signed counts, and their width. The valid bits are the top ones of `size` bytes."""
    stored: NDArray[Any] = np.frombuffer(data, np.uint8).reshape(-1, size)
    if size == 1:  # the one width that WAV stores unsigned, with silence at 128
        stored = stored ^ 0x80
    words = np.zeros((len(stored), max(2, 1 << (size - 1).bit_length())), np.uint8)
    words[:, -size:] = stored if order == "<" else stored[:, ::-1]
    counts = words.view(f"<i{words.shape[1]}").ravel()
    if (counts & ((1 << (8 * counts.itemsize - bits)) - 1)).any():  # the header is wrong: all bits are in use
        bits = 8 * size
    return counts >> (8 * counts.itemsize - bits), bits


def _float_counts(samples: NDArray[Any]) -> NDArray[Any]:
    """Nothing is rounded or clipped: a vibration logger writes values far above 1.0, or far below."""
    message = f"took floating-point WAV samples as {_FLOAT_BITS}-bit counts, where 1.0 is full scale"
    warnings.warn(message, BncWarning, stacklevel=2)
    full_scale = 2 ** (_FLOAT_BITS - 1)
    return np.where(samples == 1, full_scale - 1, samples * full_scale)
