"""A limit on the time of a whole job. `run_program` keeps it, and long loops call `check_time`."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# The seconds that were given, and when they end.
_limit: ContextVar[tuple[float, float]] = ContextVar("limit", default=(math.inf, math.inf))


class OutOfTime(Exception):
    """The `seconds` that `time_limit` gave are up."""

    def __init__(self, seconds: float) -> None:
        super().__init__(seconds)
        self.seconds = seconds


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    token = _limit.set((seconds, time.monotonic() + seconds))
    try:
        yield
    finally:
        _limit.reset(token)


def seconds_left() -> float:
    return _limit.get()[1] - time.monotonic()


def check_time() -> None:
    if seconds_left() <= 0:
        raise OutOfTime(_limit.get()[0])
