"""Sensors that were logged to separate files, joined by their time stamps as a core would see them."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnc_hw.data.cells import Cells
from bnc_hw.data.files.paths import WILDCARD, path_parts, with_wildcard
from bnc_hw.data.files.sheets import Sheet, typed_sheet, with_times
from bnc_hw.data.names import is_group_name, listed, without
from bnc_hw.data.streams.time_stamps import as_dates, file_stamps
from bnc_hw.data.suspects import warn
from bnc_hw.errors import InputError
from bnc_hw.model.stamps import Stamps, same_rate

# The files of each recording by their sensors' names, under a path that has a wildcard for that name.
Takes = dict[Path, dict[str, Path]]

_SENSOR_NAME = re.compile(
    r"(?<![a-z])((linear|total|user)[ _-]?)?(acc(el(erometer|eration)?)?|gyro?(scope)?|mag(n|netometer)?"
    r"|gravity|orientation|baro(meter)?|e[cem]g|ppg|imu)([ _-]?uncalibrated)?(?![a-z])",
    re.IGNORECASE,
)
_OWN_RATE = re.compile(r"^[ _-][\d.]+ ?hz", re.IGNORECASE)  # as in Gyroscope_50.000Hz
_PAUSE_STEPS = 10  # of the fastest sensor, and
_PAUSE = 1.0  # seconds without a value, which end the holding
_BURSTS = 0.25  # of the steps come right after another, where stamps come in bursts
_SHARED = 0.8  # of the time that any sensor covers. If all of them share less, it is worth a warning


def sensor_files(files: Sequence[Path], join: str | None, channels: Sequence[str]) -> Takes:
    """Nothing, unless --join, the names of a model's `channels`, or the files' own names show sensors."""
    if join == "none":
        return {}
    parts = path_parts(files)
    if join is not None:
        if join not in parts or not (takes := _takes(files, join, parts[join])):
            choices = [part for part in parts if _takes(files, part, parts[part])]
            raise InputError(
                f"--join names the part of the path in which one recording's files differ, and {join!r} is "
                f"no such part. For these files it can be: {', '.join([*choices, 'none'])}"
            )
        return takes
    for part, names in parts.items():
        starts = tuple({f"{name}.".casefold() for name in names})
        is_models = channels and all(name.casefold().startswith(starts) for name in channels)
        is_usual = part == "filename" and len(set(filter(_SENSOR_NAME.fullmatch, names))) > 1
        if (is_models or is_usual) and (takes := _takes(files, part, names)):
            return takes
    return _takes_by_name(files, with_folder=False) or _takes_by_name(files, with_folder=True)


def _takes(files: Sequence[Path], part: str, sensors: Sequence[str]) -> Takes:
    return _grouped(files, [with_wildcard(file, part) for file in files], sensors)


def _takes_by_name(files: Sequence[Path], with_folder: bool) -> Takes:
    """By the last word of each path that is a sensor's usual name. Its folder may repeat that name."""
    found = {path: list(_SENSOR_NAME.finditer(path)) for path in map(str, files)}
    lasts = [matches[-1] for matches in found.values() if matches]
    rates = {(last[0], *_OWN_RATE.findall(last.string[last.end() :])) for last in lasts}
    # Where one sensor has several, as in acc_30Hz and acc_40Hz, they tell recordings apart.
    is_own_rate = len(rates) == len({last[0] for last in lasts})
    patterns, sensors = [], []
    for path, matches in found.items():
        if not matches:
            patterns.append(Path(path))
            sensors.append("")
            continue
        sensors.append(matches[-1][0])
        rest = path[matches[-1].end() :]
        rest = _OWN_RATE.sub("", rest) if is_own_rate else rest
        pattern = Path(path[: matches[-1].start()] + WILDCARD + rest)
        is_repeated = with_folder and pattern.parent.name.casefold() == sensors[-1].casefold()
        patterns.append(pattern.parent.with_name(WILDCARD) / pattern.name if is_repeated else pattern)
    return _grouped(files, patterns, sensors)


def _grouped(files: Sequence[Path], patterns: Sequence[Path], sensors: Sequence[str]) -> Takes:
    takes: Takes = {}
    for file, pattern, sensor in zip(files, patterns, sensors, strict=True):
        pattern = pattern.with_suffix(pattern.suffix.lower())
        if (other := takes.setdefault(pattern, {}).setdefault(sensor, file)) != file:
            raise InputError(f"{other} and {file} are one sensor of one recording: give only one")
    return takes if len(takes) < len(files) else {}


@dataclass(frozen=True)
class _Log:
    """One sensor's values, in the order of its stamps."""

    file: Path
    values: pd.DataFrame
    stamps: Stamps

    @property
    def interval(self) -> float:
        """In the stamps' unit."""
        times = self.stamps.times
        usual = self.stamps.intervals(np.array([len(times)]))[0]
        return float(np.ptp(times) / (len(times) - 1) if np.isnan(usual) else usual)

    def sampled_times(self) -> NDArray[np.float64]:
        """The steps of a burst lie evenly before its last stamp. Otherwise only that step would be held."""
        times = self.stamps.times
        interval = self.stamps.intervals(np.array([len(times)]))[0]
        lasts = np.flatnonzero(np.diff(times, append=np.inf) > interval / 2)
        if np.isnan(interval) or len(lasts) > (1 - _BURSTS) * len(times):
            return times
        sizes = np.diff(lasts, prepend=-1)
        spacing = np.diff(times[lasts], prepend=-np.inf) / sizes
        spacing[spacing > 2 * interval] = interval  # after a pause
        before_last = lasts.repeat(sizes) - np.arange(len(times))
        return times[lasts].repeat(sizes) - before_last * spacing.repeat(sizes)


def joined(
    files: Mapping[str, Path],
    read: Callable[[Path], Sheet | None],
    rate: float | None,
    shared: Collection[str],
) -> tuple[Sheet, float | None]:
    """One recording's steps, and their rate, which by default is that of the fastest sensor.

    A channel is named `sensor.column`. Columns of words, and those in `shared`, keep their own names.
    """
    sheets = {sensor: read(file) for sensor, file in files.items()}
    tables = {sensor: _numbers(sheet) for sensor, sheet in sheets.items() if sheet}
    if empty := [str(files[sensor]) for sensor in without(files, tables)]:
        warn(f"left out {', '.join(empty)}: no rows")
    if any(sheet and sheet.audio for sheet in sheets.values()):
        raise InputError(f"{listed(map(str, files.values()))} cannot be joined: make one WAV file of them")
    stamps = {sensor: file_stamps(table) for sensor, table in tables.items()}
    if not any(stamps.values()) and len(set(map(len, tables.values()))) == 1:  # they were sampled together
        return _side_by_side(tables, next(iter(tables)), shared), rate
    logs = {sensor: log for sensor in tables if (log := _log(files[sensor], tables[sensor], stamps[sensor]))}
    if not logs:
        raise InputError(
            f"{listed(map(str, files.values()))} are joined by time stamp, and have no column such as "
            "time_ms that rises. Add one, or pass --join none if they are separate recordings"
        )
    units = _units(logs, rate)
    times = {sensor: log.sampled_times() * units[sensor] for sensor, log in logs.items()}
    fastest = min(logs, key=lambda sensor: logs[sensor].interval * units[sensor])
    own_rate = float(f"{1 / (logs[fastest].interval * units[fastest]):.3g}")
    rate = rate or own_rate
    if rate > own_rate and not same_rate(rate, own_rate):
        raise InputError(
            f"the fastest sensor, {logs[fastest].file}, has {own_rate:,.10g} steps a second, and the join "
            f"needs {rate:,.10g}. Record at that rate, or train with --rate {own_rate:.10g}"
        )
    start, end = _shared_time(times, logs)
    steps = _step_times(times[fastest] - start, end - start, rate, max(_PAUSE, _PAUSE_STEPS / own_rate))

    slack = 1e-3 / rate + 4 * np.spacing(start)  # so that rounding does not make a value on the tick late
    held = {
        sensor: log.values.iloc[np.searchsorted(times[sensor] - start, steps + slack, side="right") - 1]
        for sensor, log in logs.items()
    }
    return with_times(_side_by_side(held, fastest, shared), steps), rate


def _side_by_side(tables: Mapping[str, pd.DataFrame], fastest: str, shared: Collection[str]) -> Sheet:
    channels: dict[str, pd.Series] = {}
    others: dict[str, pd.Series] = {}
    for sensor, table in tables.items():
        for name, column in table.reset_index(drop=True).items():
            if name.casefold() in shared or is_group_name(name) or column.dtype.kind not in "iuf":
                others[name] = column if sensor == fastest else others.get(name, column)
            else:
                channels[f"{sensor}.{name}"] = column
    table = pd.DataFrame(channels | others)
    return typed_sheet(table, list(table))


def _numbers(sheet: Sheet) -> pd.DataFrame:
    """The cells, with numbers where the file's notation had left them as text."""
    table = sheet.cells.copy()
    for name in table.select_dtypes(exclude=["number", "datetime", "datetimetz"]):
        if (numbers := Cells(table[name], sheet.notation).numbers()) is not None:
            table[name] = numbers
    return table


def _log(file: Path, table: pd.DataFrame, found: Sequence[Stamps]) -> _Log | None:
    """None for a short file without stamps, such as a phone's list of its settings."""
    if not (clocks := [each for each in found if not each.counts_steps]):
        if len(table) > _PAUSE_STEPS and len(table.select_dtypes("number").columns):
            raise InputError(
                f"{file} is joined with other sensors by time stamp, and has no column such as time_ms that "
                "rises. Add one, or leave the file out"
            )
        warn(f"left out {file}, which has no time stamps")
        return None
    # Time since 1970 is the same for all sensors, and time since a sensor's own start is not.
    stamps = max(
        (_absolute(each, table) for each in clocks), key=lambda each: each.times[0] * (each.unit or 0)
    )
    if np.isnan(stamps.times).any() or np.ptp(stamps.times) == 0:
        raise InputError(f"the time in {stamps.name!r} of {file} has empty cells, or stands still")
    order = np.argsort(stamps.times, kind="stable")  # a phone may deliver a few values late
    if (late := np.abs(order - np.arange(len(order))) > _PAUSE_STEPS).any():
        raise InputError(
            f"the time in {stamps.name!r} of {file} goes back near row {table.index[order[late.argmax()]]}, "
            "so it cannot be joined. Give each recording files of its own"
        )
    values = table.drop(columns=[each.name for each in found]).iloc[order].ffill()
    return _Log(file, values, Stamps(stamps.name, stamps.times[order], stamps.unit))


def _absolute(stamps: Stamps, table: pd.DataFrame) -> Stamps:
    """`Stamps` count dates from the first one."""
    column = table[stamps.name]
    if pd.api.types.is_numeric_dtype(column) or (dates := as_dates(column.iloc[:1])) is None:
        return stamps
    return Stamps(stamps.name, stamps.times + dates.iloc[0].timestamp(), stamps.unit)


def _units(logs: Mapping[str, _Log], rate: float | None) -> dict[str, float]:
    """Stamps that do not tell their unit share one, in which their fastest sensor comes nearest to `rate`."""
    unknown, unit = [log for log in logs.values() if log.stamps.unit is None], 0.0
    if unknown:
        log = min(unknown, key=lambda log: log.interval)
        if len(unknown) < len(logs) or (found := log.stamps.rate(log.interval, rate)) is None:
            remedy = "pass --rate, or " if rate is None and len(unknown) == len(logs) else ""
            raise InputError(
                f"the time in {log.stamps.name!r} of {log.file} has no known unit, which joining the "
                f"sensors needs: {remedy}name the column like time_ms"
            )
        unit = 1 / (found * log.interval)
    return {sensor: log.stamps.unit or unit for sensor, log in logs.items()}


def _shared_time(times: Mapping[str, NDArray[np.float64]], logs: Mapping[str, _Log]) -> tuple[float, float]:
    """From when every sensor has a value, until one is overdue or all have ended."""
    ends = {sensor: each[-1] + np.diff(each).max() for sensor, each in times.items()}
    late, early = max(times, key=lambda sensor: times[sensor][0]), min(ends, key=ends.__getitem__)
    first, last = min(each[0] for each in times.values()), max(each[-1] for each in times.values())
    start, end = times[late][0], min(ends[early], last)
    if end <= start:
        raise InputError(
            f"{logs[late].file} starts {start - times[early][-1]:,.6g} s after {logs[early].file} ends, so "
            "they cannot be joined. Stamp them by one clock, or give only one sensor's files"
        )
    if end - start < _SHARED * (last - first):
        warn(
            f"joined only {end - start:,.3g} s of {last - first:,.3g} s, from the start of {logs[late].file} "
            f"to the end of {logs[early].file}"
        )
    return start, end


def _step_times(times: NDArray[np.float64], end: float, rate: float, pause: float) -> NDArray[np.float64]:
    """The ticks from 0 to `end`. There are none where the fastest sensor, with these `times`, pauses."""
    breaks = np.flatnonzero(np.diff(times) > pause)
    starts, stops = np.append(0, times[breaks + 1]).clip(0), np.append(times[breaks], end).clip(max=end)
    firsts, lasts = np.ceil(starts * rate - 1e-3), np.floor(stops * rate + 1e-3)
    return (
        np.concatenate([np.arange(first, last + 1) for first, last in zip(firsts, lasts, strict=True)]) / rate
    )
