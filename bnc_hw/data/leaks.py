"""Signs that rows held out at random will flatter a model, as they have near copies among the others."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnc_hw.data.datasets import Dataset
from bnc_hw.data.groups import group_name
from bnc_hw.data.names import listed
from bnc_hw.data.suspects import warn
from bnc_hw.shell import command_line

MIN_ROWS = 200  # fewer can resemble their neighbours by chance
MAX_PAIRS = 2000
ALIKE = 0.7  # a neighbour distance below this means that neighbours share over half of their variance

_GROUP_NAME = re.compile(
    r"(subj(ect)?|session|rec(ording)?|device|person|participant|patient|user|speaker|volunteer|trial"
    r"|experiment)[ _.-]?(id|no|nr|num|number|name|index)?|(run|machine|unit|sensor|batch|group)[ _.-]?id",
    re.IGNORECASE,
)


def warn_of_leaks(rows: Dataset, *, ordered: bool, has_test: bool, reading: Mapping[str, Any]) -> None:
    """Before random splits. `reading` has the user's options."""
    if rows.groups is not None or ordered:
        return
    if warn_of_group_column(rows.X.columns, has_test=has_test, reading=reading) or has_test:
        return
    if neighbour_distance(rows.X, pd.factorize(pd.Series(rows.y))[0]) < ALIKE:
        warn(
            "rows resemble their neighbours, as those of one recording or person do. Rows held out at random "
            "then overstate the accuracy. Pass --group COLUMN (or --group file), --ordered, or --test"
        )


def warn_of_group_column(columns: Iterable[Any], *, has_test: bool, reading: Mapping[str, Any]) -> bool:
    """Returns whether there is one. A dropped column still tells."""
    drop, keep = _names(reading.get("drop", ())), _names(reading.get("keep", ()))
    inputs = [name for name in map(str, columns) if name not in keep]
    named = [name for name in (*inputs, *([] if has_test else drop)) if _GROUP_NAME.fullmatch(name)]
    if named:
        harm = (
            "The model takes it as an input, and is tuned on groups that it has seen"
            if has_test
            else "Rows held out at random come from groups that training saw, and overstate the accuracy"
        )
        other = f", or {command_line('--keep', named[0])} if it is a real input" * (named[0] in inputs)
        warn(
            f"column {named[0]!r} is named like a group of rows. {harm}. "
            f"Pass {command_line('--group', named[0])}{other}"
        )
    return bool(named)


def warn_of_seen_groups(training_groups: Any, test_groups: Any) -> int:
    """Returns how many groups of the test rows are in the training rows too."""
    if training_groups is None or test_groups is None or group_name(test_groups) == "file":
        return 0
    tested = pd.Series(test_groups).drop_duplicates()
    seen = tested[tested.isin(pd.Series(training_groups).unique())]
    if len(seen):
        warn(
            f"{len(seen):,} of the {len(tested):,} groups of the test rows are in the training rows too "
            f"({listed(seen.tolist())}). If they are the same ones, the accuracy says little of new groups"
        )
    return len(seen)


def _names(option: Any) -> list[str]:
    return [option] if isinstance(option, str) else [name for name in option if isinstance(name, str)]


def neighbour_distance(X: pd.DataFrame, targets: NDArray[np.integer]) -> float:
    """How far a row is from the next of its class, over how far it is from any of its class.

    That is about 1 for independent rows, even if they are sorted by class. Distances are between ranks, and
    the median column counts, so neither outliers nor a column that the rows are sorted by decide it.
    """
    rng = np.random.default_rng(0)
    in_order, shuffled = np.argsort(targets, kind="stable"), np.lexsort((rng.random(len(targets)), targets))
    places = np.flatnonzero(np.diff(targets[in_order]) == 0)
    if len(places) < MIN_ROWS:
        return 1.0
    places = rng.permutation(places)[:MAX_PAIRS]
    rows = np.concatenate([in_order[places], in_order[places + 1], shuffled[places], shuffled[places + 1]])
    ranks = np.column_stack([_ranks(column) for _, column in X.iloc[rows].items()])
    row, next_row, one, other = np.split(ranks, 4)
    near, far = np.abs(row - next_row).mean(axis=0), np.abs(one - other).mean(axis=0)
    varied = (one != other).sum(axis=0) >= MIN_ROWS / 4  # a column that hardly varies gives only noise
    return float(np.median(near[varied] / far[varied])) if varied.any() else 1.0


def _ranks(column: pd.Series) -> NDArray[np.float64]:
    """Categories have no order, so any will do."""
    numbers = column if pd.api.types.is_numeric_dtype(column) else pd.Series(pd.factorize(column)[0])
    return numbers.rank(na_option="top").to_numpy(np.float64)


def repeated_rows(training_codes: NDArray[np.integer], test_codes: NDArray[np.integer]) -> int:
    """How many test rows have the very inputs of a training row."""
    training, test = (
        pd.util.hash_pandas_object(pd.DataFrame(codes, copy=False), index=False)
        for codes in (training_codes, test_codes)
    )
    return int(test.isin(training).sum())


def warn_of_repeats(repeated: int, test_rows: int) -> None:
    if 2 * repeated > test_rows:
        warn(
            f"{repeated:,} of {test_rows:,} test rows repeat a training row, so the accuracy says little of "
            "new inputs. Unless they repeat as often in use, remove the copies or give other rows with --test"
        )
