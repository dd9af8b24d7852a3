"""WAV files: a row for each time step, and a column of integer counts for each channel."""

import re
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from bnc_hw.data.files.sheets import Audio, Sheet, typed_sheet
from bnc_hw.errors import BncWarning, InputError

_FLOAT_BITS = 16  # the counts that floating-point samples become
_MAX_HEADER_BYTES = 2**16


def read_wav(path: Path) -> Sheet:
    from scipy.io import wavfile  # a tenth of a second that other formats need not pay

    with warnings.catch_warnings(record=True) as faults:
        warnings.simplefilter("always")
        try:
            rate, samples = wavfile.read(path)
        except ValueError as error:
            raise InputError(f"cannot be read: {error} Save it as a PCM WAV file") from error
    if any("EOF" in str(fault.message) for fault in faults):
        message = f"{path} is shorter than its header says. Read the {len(samples):,} steps that it has"
        warnings.warn(message, BncWarning, stacklevel=2)

    bits = 8 * samples.itemsize
    if samples.dtype.kind == "f":
        message = f"took floating-point WAV samples as {_FLOAT_BITS}-bit counts, where 1.0 is full scale"
        warnings.warn(message, BncWarning, stacklevel=2)
        bits, full_scale = _FLOAT_BITS, 2 ** (_FLOAT_BITS - 1)
        samples = np.rint(samples * full_scale).clip(-full_scale, full_scale - 1).astype(np.int16)
    elif bits == 8:  # the one width that WAV stores unsigned, with silence at 128
        samples = samples.astype(np.int16) - 128
    elif bits == 32 and _stored_bits(path) == 24:  # SciPy moves these to the top of 32 bits
        bits, samples = 24, samples >> 8
    frame = pd.DataFrame(samples.astype(samples.dtype.newbyteorder("=")))
    sheet = typed_sheet(frame, [f"ch{channel}" for channel in frame.columns])
    return replace(sheet, audio=Audio(rate, bits))


def _stored_bits(path: Path) -> int | None:
    """The format chunk's bits for each sample, which SciPy does not return."""
    with path.open("rb") as file:
        header = file.read(_MAX_HEADER_BYTES)
    field = re.search(rb"fmt .{18}(..)", header, re.DOTALL)
    return int.from_bytes(field[1], "big" if header.startswith(b"RIFX") else "little") if field else None
