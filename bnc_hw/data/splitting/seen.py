"""What a model remembers of its training rows, so that they never pass for test rows.

It keeps a Bloom filter of the hashes of their inputs, which says whether a row that is shown to it may be one
of them. Where all possible inputs could be tried, the filter is so small that most of its hits are false.
"""

import base64
import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd
import scipy.stats
from numpy.typing import NDArray

from bnc_hw.data.dataset import Dataset
from bnc_hw.data.splitting.copies import MAX_COLUMNS, Hashes, copied_rows, mixed, repeats, row_hashes
from bnc_hw.data.suspects import warn
from bnc_hw.errors import InputError
from bnc_hw.model import Layout, Model, Network, QuantizedNetwork
from bnc_hw.model.recordings import Recordings
from bnc_hw.model.scale import spaced_rows

ROW_BITS = 16  # of the filter, for each row: one new row in 2,000 passes for a seen one
FEWEST_ROW_BITS = ROUGH_BITS = 4  # one in seven does
DECOYS = 100  # false hits for each training row, among the inputs that look like training's
ROUGH_COLUMNS = 24  # of more, some column would cross a step in most rows that are rounded
SKETCH_SIZE = 64
RUN_BITS = 40  # for each run of steps, as a stream is looked up at every step
RISK = 1e-4  # that new rows are taken for seen ones
RARELY = 0.02  # if no more rows repeat by nature, leaving out all repeats hardly moves an accuracy
MAX_RUN = 512  # steps, unless the window is longer
MAX_COPIES = 3  # a run that comes more often is the signal's nature, as silence is
OTHER_TEST_ROWS = "Give others with --test, or leave --test out to have some of the data set aside"

Mask = NDArray[np.bool_]
AnyModel = TypeVar("AnyModel", Network, QuantizedNetwork)


@dataclass(frozen=True, eq=False)
class Overlap:
    """`rows` marks those that training saw. If `separable`, the others give a fair accuracy."""

    rows: Mask
    separable: bool

    @property
    def count(self) -> int:
        return int(self.rows.sum())

    def refuse(self, layout: Layout, remedy: str) -> None:
        """If there is any."""
        if self.count:
            unit = f"{layout.framing.result_name}s"
            raise InputError(
                f"{self.count:,} of the {len(self.rows):,} {unit} given are in the training data too, so "
                f"they say nothing of new ones. {remedy}"
            )


@dataclass(frozen=True)
class SeenRows:
    """A table's rows. No filter holds their labels.

    Attributes:
        bits: Of the filter, for each row.
        repeats: The share of each class that repeats by nature.
        sketch: Sums over all rows, which show much the same file even where every row repeats by nature.
        rough_filter: The rows without the low bits of their codes, as after saving with fewer decimals.
        shifts: Pairs of a column of that filter, and how many bits it lacks.
    """

    filter: str
    bits: int
    rows: int
    repeats: list[float]
    sketch: list[int]
    rough_filter: str
    shifts: list[list[int]]

    @classmethod
    def of(cls, codes: NDArray[np.integer], targets: NDArray[np.integer], *, bits: int | None = None) -> Self:
        hashes, bits = row_hashes(codes), bits or _discreet_bits(codes)
        by_nature = repeats(hashes) & ~copied_rows(codes, targets, hashes)
        known = targets >= 0
        shares = np.bincount(targets[known], by_nature[known]) / np.bincount(targets[known]).clip(1)
        shifts = _rough_shifts(codes)
        rough_filter = _filter(_rough_hashes(codes, shifts), ROUGH_BITS) if shifts else ""
        sketch = _sketch(hashes, targets).tolist()
        return cls(
            _filter(hashes, bits), bits, len(hashes), shares.round(5).tolist(), sketch, rough_filter, shifts
        )

    @classmethod
    def of_rows(cls, layout: Layout, rows: Dataset) -> Self:
        return cls.of(layout.codes(rows.X), layout.class_indices(rows.y))

    def overlap(self, layout: Layout, rows: Dataset) -> Overlap:
        """Rows count as seen only if clearly more of them repeat than training's own rows would suggest."""
        codes, targets = layout.codes(rows.X), layout.class_indices(rows.y)
        hashes, every_row = row_hashes(codes), Overlap(np.ones(len(codes), dtype=bool), False)
        found = _found(self.filter, hashes, self.bits)
        if found.all() and self._is_same_file(hashes, targets):
            return every_row
        # The filter holds inputs alone, so a class that training lacked may repeat as often as any.
        shares = np.append(self.repeats, max(self.repeats))
        natural = float(shares[np.where(targets < len(self.repeats), targets, -1)].mean())
        variance = natural * (1 - natural)
        # Where most rows repeat, that share also swings most from one group or day to the next.
        drift = variance * max(natural, 0.2)
        # The error of `natural` is that of half as many rows, as repeats come in pairs.
        most = min(1, natural + 3 * math.sqrt(2 * variance / self.rows) + drift)
        by_chance = _false_hits(self.filter, self.bits)
        if _is_too_many(found, most + (1 - most) * by_chance):
            return Overlap(found, natural <= RARELY)
        if found.all() and not natural and by_chance ** len(found) < 10 * RISK:  # even of a few rows
            return Overlap(found, True)
        if self.shifts and _is_too_many(
            _found(self.rough_filter, _rough_hashes(codes, self.shifts), ROUGH_BITS), 0.4
        ):
            return every_row
        return Overlap(np.zeros(len(codes), dtype=bool), True)

    def _is_same_file(self, hashes: Hashes, targets: NDArray[np.integer]) -> bool:
        """Two draws of rows differ by about as many rows as they have. Of few kinds of row, they may not."""
        differing_rows = np.square(_sketch(hashes, targets) - self.sketch).sum()
        has_many_kinds = len(np.unique(hashes)) >= SKETCH_SIZE // 2
        return bool(differing_rows <= (0.15 * (self.rows + len(hashes)) if has_many_kinds else 0))


@dataclass(frozen=True)
class SeenRuns:
    """A stream, cut into runs of `steps` steps. They are found again however the windows are shifted."""

    filter: str
    checksum: str
    steps: int

    @classmethod
    def of(cls, recordings: Recordings, window: int) -> Self:
        """Runs are up to half a window long, or longer if a coarse signal would repeat them by chance."""
        hashes = row_hashes(recordings.codes)
        steps = 1 << max(2, window.bit_length() - 2)
        runs: dict[int, Hashes] = {}
        while not runs or steps <= MAX_RUN:
            runs[steps] = _telling_runs(hashes, recordings, steps)
            if len(runs[steps]) >= 0.8 * (recordings.lengths // steps).sum():
                break
            steps *= 2
        steps = max(runs, key=lambda steps: steps * len(runs[steps]))
        return cls(_filter(runs[steps], RUN_BITS), _checksum(hashes), steps)

    @classmethod
    def of_rows(cls, layout: Layout, rows: Dataset) -> Self:
        return cls.of(layout.recordings(rows.X), layout.framing.window)

    def overlap(self, layout: Layout, rows: Dataset) -> Overlap:
        """The windows that share steps with training, and all of a recording in which most do."""
        recordings, framing = layout.recordings(rows.X), layout.framing
        hashes, counts = row_hashes(recordings.codes), framing.counts(recordings.lengths)
        if _checksum(hashes) == self.checksum:
            return Overlap(np.ones(counts.sum(), dtype=bool), False)
        for doubling in range(self.steps.bit_length() - 1):
            hashes = _joined(hashes[: -(1 << doubling)], hashes[1 << doubling :])
        starts = np.flatnonzero(_found(self.filter, hashes, RUN_BITS))
        firsts, lasts = framing.spans(recordings.lengths)
        recording = np.repeat(np.arange(len(counts)), counts)
        # Training may have gone on for almost another run after its last whole one.
        earliest = np.maximum(firsts - 2 * (self.steps - 1), recordings.firsts[recording])
        seen = starts.searchsorted(lasts, side="right") > starts.searchsorted(earliest)
        return Overlap(seen | (2 * np.bincount(recording, seen, len(counts)) > counts)[recording], True)


Seen = SeenRows | SeenRuns


def remembering(model: AnyModel, rows: Dataset) -> AnyModel:
    """The model, which knows that these rows chose its widths or thresholds too."""
    if not (records := _records(model)):  # a record of these alone would vouch for the training rows
        return model
    records.append(type(records[0]).of_rows(model.layout, rows))
    return replace(model, provenance={**model.provenance, "seen": list(map(asdict, records))})


def seen_by(model: Model, rows: Dataset) -> Overlap | None:
    """The labelled rows that made the model. None if it has no record of them, as an imported one."""
    overlaps = [record.overlap(model.layout, rows) for record in _records(model)]
    if not overlaps:
        return None
    seen = np.any([overlap.rows for overlap in overlaps], axis=0)
    return Overlap(seen, all(overlap.separable for overlap in overlaps if overlap.count) and not seen.all())


def has_record(model: Model) -> bool:
    return bool(_records(model))


def training_overlap(model: Model, rows: Dataset) -> Overlap | None:
    """As `seen_by`, but rows that only chose widths or thresholds afterwards do not count."""
    return next((record.overlap(model.layout, rows) for record in _records(model)), None)


def require_unseen(model: Model, rows: Dataset, remedy: str) -> None:
    if overlap := training_overlap(model, rows):
        overlap.refuse(model.layout, remedy)


def apart_from(test: Dataset, rows: Dataset, layout: Layout) -> NDArray[np.intp]:
    """The places of the `rows` to learn from, which leave out those that are the `test` rows too."""
    codes, targets = layout.codes(rows.X), layout.class_indices(rows.y)
    overlap = SeenRows.of(codes, targets, bits=ROW_BITS).overlap(layout, test)
    if not overlap.count:
        return np.arange(len(targets))
    hashes = pd.Series(row_hashes(codes))
    tested = pd.Series(row_hashes(layout.codes(test.X))).value_counts()
    # Of rows that repeat by nature, a test row takes only one away. New rows would have their twins too.
    earlier_twins = 0 if overlap.separable else hashes.groupby(hashes).cumcount()
    kept = np.flatnonzero(hashes.map(tested).fillna(0) <= earlier_twins)
    is_mended = len(targets) > len(kept) >= len(targets) / 2  # rounded copies cannot be found one by one
    if not is_mended or len(np.unique(targets[kept])) < len(np.unique(targets)):
        overlap.refuse(layout, OTHER_TEST_ROWS)
    warn(f"{len(targets) - len(kept):,} rows of the data are test rows too, so training leaves them out")
    return kept


def _records(model: Model) -> list[Seen]:
    with suppress(KeyError, TypeError, ValueError):  # no checksum covers a provenance
        return list(map(_record, model.provenance["seen"]))
    return []


def _record(record: Mapping[str, Any]) -> Seen:
    kind, size = (SeenRows, record["rows"]) if "rows" in record else (SeenRuns, record["steps"])
    shares = np.array(record.get("repeats", ()), dtype=float, ndmin=1)
    is_sound = isinstance(size, int) and size > 0 and ((shares >= 0) & (shares <= 1)).all()
    if not is_sound or not base64.b64decode(record["filter"], validate=True):
        raise ValueError("a damaged record")
    return kind(**record)


def _discreet_bits(codes: NDArray[np.integer]) -> int:
    """As many as leave `DECOYS` false hits for each row, to someone who tries all likely inputs."""
    entropy = 0.0
    for column in codes[spaced_rows(len(codes))].T:
        entropy += scipy.stats.entropy(np.unique(column, return_counts=True)[1], base=2)
        if entropy > math.log2(DECOYS * len(codes)) + ROW_BITS:  # more would change nothing
            break
    bits = (entropy - math.log2(DECOYS * len(codes))) / math.log(2)
    return int(np.clip(bits, FEWEST_ROW_BITS, ROW_BITS))


def _rough_shifts(codes: NDArray[np.integer]) -> list[list[int]]:
    """The coarsest steps, up to a column's spread, that still tell the rows apart. There may be none."""
    some = codes[spaced_rows(len(codes))][:: 1 + codes.shape[1] // (MAX_COLUMNS + 1)]
    spreads = np.log2(some.std(axis=0).clip(1)).astype(int)
    widest = np.argsort(-spreads, kind="stable")[:ROUGH_COLUMNS].tolist()
    for finer in range(spreads.max() - 3):
        shifts = [[column, max(0, int(spreads[column]) - finer)] for column in widest]
        if repeats(_rough_hashes(codes, shifts)).mean() < RARELY:
            return shifts
    return []


def _rough_hashes(codes: NDArray[np.integer], shifts: list[list[int]]) -> Hashes:
    columns, bits = np.array(shifts).T
    return row_hashes(codes[:, columns] >> bits)


def _sketch(hashes: Hashes, targets: NDArray[np.integer]) -> NDArray[np.int64]:
    """A count sketch: each row adds 1 or -1 to one of a few sums."""
    drawn = mixed(hashes ^ targets.astype(np.uint64)).astype(np.int64)
    return np.bincount(drawn % SKETCH_SIZE, np.sign(drawn), SKETCH_SIZE).astype(np.int64)


def _is_too_many(found: Mask, most: float) -> bool:
    return bool(found.sum() > scipy.stats.binom.isf(RISK, len(found), most))


def _telling_runs(hashes: Hashes, recordings: Recordings, steps: int) -> Hashes:
    """The runs whose halves come nowhere else, so that no other recording has them by chance."""
    counts = recordings.lengths // steps
    starts = np.repeat(recordings.firsts - steps * (np.cumsum(counts) - counts), counts)
    halves = hashes[(starts + steps * np.arange(len(starts)))[:, np.newaxis] + np.arange(steps)]
    while halves.shape[1] > 2:
        halves = _joined(halves[:, ::2], halves[:, 1::2])
    runs, firsts, copies = np.unique(_joined(*halves.T), return_index=True, return_counts=True)
    is_common = repeats(halves[firsts].ravel()).reshape(-1, 2).any(axis=1)
    return runs[~is_common & (copies <= MAX_COPIES)]


def _joined(first: Hashes, second: Hashes) -> Hashes:
    return mixed(first) + second


def _checksum(hashes: Hashes) -> str:
    """Equal for the same steps in any order."""
    return f"{int(hashes.sum()):016x}"


def _probes(bits_each: int) -> int:
    return round(bits_each * math.log(2))


def _filter(hashes: Hashes, bits_each: int) -> str:
    hashes = np.unique(hashes)
    bits = np.zeros(8 * math.ceil(bits_each * max(len(hashes), 16) / 8), dtype=bool)
    for _ in range(_probes(bits_each)):
        hashes = mixed(hashes)
        bits[hashes % np.uint64(len(bits))] = True
    return base64.b64encode(np.packbits(bits).tobytes()).decode()


def _bits_of(text: str) -> Mask:
    return np.unpackbits(np.frombuffer(base64.b64decode(text), dtype=np.uint8)).astype(bool)


def _false_hits(text: str, bits_each: int) -> float:
    return float(_bits_of(text).mean() ** _probes(bits_each))


def _found(text: str, hashes: Hashes, bits_each: int) -> Mask:
    bits = _bits_of(text)
    found, places = np.zeros(len(hashes), dtype=bool), np.arange(len(hashes))
    for _ in range(_probes(bits_each)):
        hashes = mixed(hashes)
        is_set = bits[hashes % np.uint64(len(bits))]
        hashes, places = hashes[is_set], places[is_set]
    found[places] = True
    return found
