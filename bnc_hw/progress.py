"""How far a long step is, if progress is asked for: a bar on a terminal, and else a line at times."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Self, TypeVar

from tqdm import tqdm

logger = logging.getLogger(__name__)

Item = TypeVar("Item")

SECONDS_A_LINE, MAX_SECONDS_A_LINE = 10, 60
SECONDS_TO_A_BAR = 2  # a search has many short steps, whose bars would only flicker


class Progress:
    def __init__(self, title: str, total: int) -> None:
        # With `disable=None`, tqdm draws only on a terminal.
        disable = None if logger.isEnabledFor(logging.INFO) else True
        style = "{l_bar}{bar}| {remaining} left"
        self._bar = tqdm(
            desc=title, total=total, leave=False, bar_format=style, disable=disable, delay=SECONDS_TO_A_BAR
        )
        self._title, self._total, self._done = title, total, 0
        self._start = time.monotonic()
        self._next_line: float = SECONDS_A_LINE
        self._first: tuple[int, float] | None = None  # what the first advance did, and its seconds

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self._bar.close()

    def advance(self, count: int = 1) -> None:
        self._bar.update(count)
        self._done += count
        seconds = time.monotonic() - self._start
        # The pace is that since the first advance, which may have waited for Numba's compiler.
        first_done, first_seconds = self._first = self._first or (self._done, seconds)
        if self._bar.disable and seconds >= self._next_line and first_done < self._done < self._total:
            self._next_line = seconds + _pause_after(seconds)
            left = (seconds - first_seconds) / (self._done - first_done) * (self._total - self._done)
            logger.info("%s: %.0f%%, about %.0f s left", self._title, 100 * self._done / self._total, left)


def _pause_after(seconds: float) -> float:
    """From one line to the next. It grows, so that an hour's log stays short."""
    return min(max(SECONDS_A_LINE, seconds / 4), MAX_SECONDS_A_LINE)


def progress(items: Iterable[Item], title: str, total: int) -> Iterator[Item]:
    with Progress(title, total) as shown:
        for item in items:
            yield item
            shown.advance()


@contextmanager
def signs_of_life(status: Callable[[], str]) -> Iterator[None]:
    """A line at times, for work whose pace is not known."""
    start, ended = time.monotonic(), threading.Event()

    def report() -> None:
        while not ended.wait(_pause_after(time.monotonic() - start)):
            logger.info("%s, after %.0f s", status(), time.monotonic() - start)

    threading.Thread(target=report, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
