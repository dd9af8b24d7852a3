"""A stream in `compile`: a front end is learned first, and its features are the columns of the tables."""

import logging
from typing import Any

from bnc_hw.data.labelled import labelled_rows, reading_like, warn_of_unread
from bnc_hw.data.splits import TEST_SHARE
from bnc_hw.data.streams import read_segments
from bnc_hw.errors import InputError
from bnc_hw.flow.options import CompileOptions
from bnc_hw.flow.rows import CompileRows
from bnc_hw.metrics.account import origin_of_given
from bnc_hw.metrics.evaluation import hash_of
from bnc_hw.stages.front_end.learn.rows import feature_rows

logger = logging.getLogger(__name__)


def read_stream(data: Any, test: Any, given: CompileOptions) -> CompileRows:
    """The training rows are features, and the test rows stay recordings, as the core takes them."""
    assert given.framing is not None
    if data is None:
        raise InputError("--window needs DATA: the digits are no stream")
    warn_of_unread(given.reading, data, test)
    logger.info("Reading the recordings")
    split = {"groups": given.groups, "ordered": bool(given.ordered)}
    segments = read_segments(data, given.framing, reading=given.reading, columns=given.columns, **split)
    digest = hash_of(segments.layout, segments.windows())
    if test is None:
        segments, held_out = segments.required_split(TEST_SHARE, given.seed, "give test rows with --test")
        test_rows, origin = held_out.windows(), "set aside before training"
    else:
        test_rows = labelled_rows(test, segments.layout, **reading_like(given.reading, segments.group_values))
        segments.refuse_as_test(test_rows)
        origin = origin_of_given(segments.group_values, test_rows)

    allowance = given.allowance(segments.layout)
    learned = feature_rows(
        segments,
        seed=given.seed,
        validation=given.validates,
        reserve=bool(given.point) or "min_accuracy" in given.limits,
        allowance=allowance,
    )
    return CompileRows(*learned, test_rows, origin, data_hash=digest)
