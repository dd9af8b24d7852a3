"""What the user says of the data, and what a caller asks of `load_rows`."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from bnc_hw.data.normal_rows import ANOMALY
from bnc_hw.data.reading.framings import framing_of
from bnc_hw.data.reading.labelled import (
    labelled_rows,
    reading_like,
)
from bnc_hw.learn.image_structure import leaves_structure_open
from bnc_hw.learn.options import TrainingOptions
from bnc_hw.learn.rows import TestSplit
from bnc_hw.learn.sliding import with_sliding_tables
from bnc_hw.learn.streams import StreamPath, open_paths
from bnc_hw.learn.streams.choice import Bounds
from bnc_hw.metrics.account import origin_of_given
from bnc_hw.model import Layout
from bnc_hw.model.images import ImageFraming
from bnc_hw.model.recordings import ROWS, Framing
from bnc_hw.operating_point import OperatingPoint
from bnc_hw.options.data import (
    ColumnOptions,
    ReadingOptions,
    SamplingOptions,
    SplitOptions,
    StreamOptions,
)
from bnc_hw.stages.front_end.learn import with_default_tables
from bnc_hw.stages.front_end.learn.size_limits import FULL_BRAMS

SetAside = Literal["test", "test or folds"] | None


class Source(NamedTuple):
    """The defaults of a kind of data. `with_defaults` completes the user's training options."""

    with_defaults: Callable[..., dict[str, Any]]
    core_options: Mapping[str, Any]  # unless the user gives others
    most_brams: float  # that the default core takes. A board with so many needs no search


TABLE = Source(lambda training, quantized=True: dict(training), {}, math.inf)
IMAGES = Source(with_sliding_tables, {}, math.inf)
WINDOWS = Source(with_sliding_tables, {}, math.inf)
STREAM = Source(with_default_tables, {"arch": "serial"}, FULL_BRAMS)


@dataclass(frozen=True, kw_only=True)
class RowOptions:
    """What the user says of the data. `reading` is for `read_dataset`, and `columns` for `learn_layout`."""

    reading: Mapping[str, Any] = field(default_factory=dict)
    columns: Mapping[str, Any] = field(default_factory=dict)
    framing: Framing = ROWS
    groups: Any = None
    ordered: bool | None = None  # by default, if the rows resemble their neighbours
    class_weight: Any = None
    seed: Any = SamplingOptions.seed
    training: Mapping[str, Any] = field(default_factory=dict)  # the options that the user gave
    paths: tuple[StreamPath, ...] = (StreamPath.FRONT_END,)  # that a stream may take
    open_structure: bool = False  # whether images may get ferns in place of sliding tables
    guarded: bool = False  # whether a density judges the rows, which must then describe a stream as a whole
    alarms: bool = False  # whether that density raises alarms, as it must for a stuck channel
    events: OperatingPoint | None = None  # what is asked of them, if the model is to give events

    @classmethod
    def of(cls, keywords: Mapping[str, Any], X: Any = None) -> Self:
        """From all that a command was given. The rows or files `X` may show a stream, or images."""
        split, columns, sampling = (
            SplitOptions.of(keywords),
            ColumnOptions.of(keywords),
            SamplingOptions.of(keywords),
        )
        training = TrainingOptions.of(keywords).given
        reading, formats = ReadingOptions.of(keywords).given, columns.given
        normal = () if keywords.get("normal") is None else tuple(np.ravel(keywords["normal"]).tolist())
        if limits_alarms := keywords.get("max_false_alarms") is not None:  # then one class is enough
            reading = {**reading, "normal": normal}
            formats = {**formats, "monitor": True}
        return cls(
            reading=reading if split.group is None else {**reading, "group": split.group},
            columns=formats,
            guarded=limits_alarms or keywords.get("reject_unknown") is not None,
            alarms=limits_alarms,
            framing=framing_of(
                columns.layout,
                X,
                image=keywords.get("image"),
                normal=normal,
                **StreamOptions.of(keywords).given,
            ),
            events=OperatingPoint.of(keywords) if keywords.get("events") else None,
            groups=split.groups,
            ordered=split.ordered,
            class_weight=sampling.class_weight,
            seed=sampling.seed,
            training=training,
            paths=open_paths(training, keywords),
            open_structure=leaves_structure_open(keywords),
        )

    @property
    def source(self) -> Source:
        stream = STREAM if StreamPath.FRONT_END in self.paths else WINDOWS
        return {Framing: stream, ImageFraming: IMAGES}.get(type(self.framing), TABLE)


@dataclass(frozen=True)
class Request:
    """The arguments of `load_rows`."""

    options: RowOptions
    seed: int
    test: Any
    set_aside: SetAside
    sample_weight: Any
    validates: bool
    reserves: bool
    bounds: Bounds
    check_layout: Callable[[Layout], object] | None

    def given_test(self, test: Any, layout: Layout, groups: Any, digest: str) -> TestSplit:
        will_alarm = "normal" in self.options.reading and not self.options.events
        if will_alarm and layout.framing.is_stream and ANOMALY not in layout.classes:
            # The guard will add this class, and with it a railed test recording is answered, not refused.
            layout = replace(layout, classes=(*layout.classes, ANOMALY))
        rows = labelled_rows(test, layout, **reading_like(self.options.reading, groups))
        return TestSplit(rows, origin_of_given(groups, rows), digest, self.options.ordered, is_given=True)
