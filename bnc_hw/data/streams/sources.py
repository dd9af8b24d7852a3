"""What a stream's files say of themselves: their sensor, rate, sample width and channels."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnc_hw.data.dataset import Dataset
from bnc_hw.data.files.sheets import Audio
from bnc_hw.data.names import listed
from bnc_hw.data.streams.time_stamps import as_stamps, warn_of_gaps
from bnc_hw.errors import InputError
from bnc_hw.model import Layout, NumericColumn
from bnc_hw.model.recordings import Framing, Recordings
from bnc_hw.model.sensor import check_rate, recording_name
from bnc_hw.model.stamps import TIME_NAME, Stamps

Lengths = NDArray[np.intp]

MAX_STAMPED_RATE = 1_000_000  # a higher rate that time stamps suggest counts only if --rate states it


def recording_names(steps: Dataset, lengths: Lengths) -> list[str] | None:
    """For messages, where the steps are of several files."""
    if steps.files is None:
        return None
    files = pd.Series(np.asarray(steps.files[np.cumsum(lengths) - 1]))
    numbers = files.groupby(files).cumcount() + 1
    return list(
        files.where(~files.duplicated(keep=False), "recording " + numbers.astype(str) + " of " + files)
    )


def with_measured_rate(framing: Framing, steps: Dataset, stamps: Stamps | None, lengths: Lengths) -> Framing:
    """For training: the rate of WAV files or of time stamps, which `--rate` and all files must share."""
    if steps.rate is not None:
        _require_audio_rate(steps.rate, framing.rate, "--rate says")
        return replace(framing, rate=steps.rate)
    if stamps is None:
        return framing
    names = recording_names(steps, lengths)
    if (interval := usual_interval(stamps, lengths)) is not None:
        check_rate(stamps, lengths, names, rate=framing.rate, interval=None, owner="--rate says")
        rate = None if stamps.unit is None else float(f"{1 / (interval * stamps.unit):.4g}")
        other = recording_name(int(np.nanargmin(np.abs(stamps.intervals(lengths) - interval))), names)
        try:
            check_rate(stamps, lengths, names, rate=rate, interval=interval, owner=f"{other} has")
        except InputError as error:
            hint = (
                ". If the files are a stream's sensors, pass --join filename, or another part of their paths"
            )
            raise InputError(f"{error}{hint if names else ''}") from error
        if framing.rate is None and rate is not None and rate <= MAX_STAMPED_RATE:
            framing = replace(framing, rate=rate)
    warn_of_gaps(stamps, lengths)
    return framing


def usual_interval(stamps: Stamps | None, lengths: Lengths) -> float | None:
    """That of the median recording."""
    if stamps is None or stamps.counts_steps or np.isnan(intervals := stamps.intervals(lengths)).all():
        return None
    return float(f"{np.nanquantile(intervals, 0.5, method='lower'):.6g}")


def model_stamps(steps: Dataset, framing: Framing) -> Stamps | None:
    """The stamps in rows for a model: its own column, or else another that is named like a time."""
    tables = [table for table in (steps.aside, steps.spare) if table is not None]
    columns = [table[name] for table in tables for name in table if name not in steps.dropped]
    own = [column for column in columns if column.name.casefold() == (framing.time or "").casefold()]
    others = [column for column in columns if TIME_NAME.fullmatch(column.name)]
    found = [stamps for stamps in map(as_stamps, own + others) if stamps is not None]
    return min(found, key=lambda stamps: stamps.counts_steps, default=None)


def model_recordings(steps: Dataset, layout: Layout, lengths: Lengths) -> tuple[pd.DataFrame, Recordings]:
    """The steps in the model's unit, and as its codes. Data that is not the model's is refused."""
    names = recording_names(steps, lengths)
    if (stamps := model_stamps(steps, layout.framing)) is not None:
        layout.framing.check_stamps(stamps, lengths, names)
        warn_of_gaps(stamps, lengths)
    values = steps.X if steps.audio is None else _model_audio(steps, steps.audio, layout)
    return values, layout.checked_recordings(values, lengths, names)


def _model_audio(steps: Dataset, audio: Audio, layout: Layout) -> pd.DataFrame:
    """Samples of another width are scaled, so that full scale stays full scale."""
    sensor = layout.framing.sensor
    _require_audio_rate(audio.rate, layout.framing.rate, "the model is for")
    trained = sensor.columns if sensor else len(layout.columns)
    if audio.channels != trained and audio.channels - len(steps.dropped) != len(layout.columns):
        unused = [name for number in range(audio.channels) if (name := f"ch{number}") not in layout.names]
        raise InputError(
            f"the WAV files have {audio.channels} channels, and the model is for {trained}. Convert them, "
            f"or, if the sensor is in {listed(layout.names)}, leave out {listed(unused)} with --drop"
        )
    # A model that records no width learned from whole containers, whatever their valid bits.
    bits = (sensor.sample_bits or audio.bits) if sensor else audio.stored_bits
    scaled = {}
    for column in layout.columns:
        assert isinstance(column, NumericColumn)
        codes = np.rint(steps.X[column.name] * 2.0 ** (bits - audio.bits + column.fraction_bits))
        scaled[column.name] = codes * 2.0**-column.fraction_bits
    table = pd.DataFrame(scaled)
    table.attrs = steps.X.attrs  # what --keep confirmed
    return table


def _require_audio_rate(rate: float, expected: float | None, owner: str) -> None:
    if expected is not None and abs(rate / expected - 1) > 0.01:
        raise InputError(
            f"the WAV files have {rate:,.10g} steps a second, and {owner} {expected:,.10g}. "
            f"Resample them, as in: sox in.wav -r {expected:.10g} out.wav"
        )


def clip_numbers(steps: Dataset) -> NDArray[np.intp] | None:
    """A number for each step that rises at a blank line, unless the lines are simply double spaced."""
    if steps.row_numbers is None:
        return None
    rows = np.asarray(steps.row_numbers)
    gaps = np.diff(rows, prepend=rows[0]) > 1
    return np.cumsum(gaps) if gaps.mean() < 0.25 else None
