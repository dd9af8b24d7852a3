"""A progress bar on standard error, for a terminal whose user asked for progress."""

import logging
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def progress(items: Iterable[Item], title: str, total: int) -> Iterable[Item]:
    wanted = logging.getLogger(__name__).isEnabledFor(logging.INFO)
    # With `disable=None`, tqdm draws only on a terminal.
    return tqdm(items, title, total, leave=False, unit="step", disable=None if wanted else True)
