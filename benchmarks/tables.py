"""A table of the manual's results pages: the runs that it takes, and how their figures become its cells."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

DOCS = Path(__file__).parent.parent / "docs"

Figures = dict[str, Any]  # of one run, with its `case` and its `seed`
Runs = list[Figures]
Results = dict[str, Runs]  # by case
Cell = Callable[[Runs], str]


def of_each_case(results: Results) -> Iterable[Runs]:
    return results.values()


@dataclass(frozen=True)
class Table:
    """`measure(data, case, seed)` makes one run. `lines` gives the runs that each line of the table shows.

    The cases of `one_seed` take only the first seed. `draw` makes the picture that goes with the table,
    or that stands alone if there are no `columns`.
    """

    page: str
    cases: Collection[str]
    measure: Callable[[Path, str, int], Figures]
    columns: Mapping[str, Cell]
    seeds: Sequence[int] = (0, 1, 2)
    one_seed: Collection[str] = ()
    lines: Callable[[Results], Iterable[Runs]] = of_each_case
    draw: Callable[[Results], None] | None = None

    def markdown(self, results: Results) -> str:
        cells = ([cell(runs) for cell in self.columns.values()] for runs in self.lines(results))
        head, *body = (f"| {' | '.join(line)} |\n" for line in (self.columns, *cells))
        return "".join([head, "|" + "---|" * len(self.columns) + "\n", *body])

    def write(self, name: str, results: Results) -> None:
        """In place of the table that follows the comment with its name."""
        if self.draw:
            self.draw(results)
        if not self.columns:
            return
        page, mark = DOCS / "results" / self.page, f"<!-- benchmark: {name} -->\n\n"
        old, new = re.compile(re.escape(mark) + r"(\|.*\n)+"), mark + self.markdown(results)
        text, count = old.subn(lambda _: new, page.read_text(encoding="utf-8"))
        assert count == 1, f"{page} must have one table after {mark!r}"
        page.write_text(text, encoding="utf-8")


def _values(runs: Runs, key: str) -> list[Any]:
    return [run[key] for run in runs if run.get(key) is not None]


def text(key: str) -> Cell:
    """Each value that the runs have, once."""
    return lambda runs: "; ".join(dict.fromkeys(map(str, _values(runs, key))))


def mean(key: str, form: str = ",.0f") -> Cell:
    return lambda runs: format(fmean(values), form) if (values := _values(runs, key)) else ""


def span(key: str, form: str = ",.0f") -> Cell:
    """From the least to the most."""

    def cell(runs: Runs) -> str:
        values = sorted(_values(runs, key))
        return " to ".join(dict.fromkeys(format(value, form) for value in values[:1] + values[-1:]))

    return cell


def mean_and_span(key: str, form: str = ",.0f") -> Cell:
    def cell(runs: Runs) -> str:
        middle, ends = mean(key, form)(runs), span(key, form)(runs)
        return middle if middle == ends else f"{middle} ({ends})"

    return cell


def of_first_seed(cell: Cell) -> Cell:
    """For a time, which needs an idle machine. The other seeds may then run beside other work."""
    return lambda runs: cell(runs[:1])


def seeds(runs: Runs) -> str:
    return str(len(set(_values(runs, "seed"))) or "")


def proved(runs: Runs) -> str:
    """What `compile` says of the properties. It runs the proofs where they are quick."""
    verdicts = {verdict for run in runs for verdict in (run["proofs"] or {"all": "not run"}).values()}
    return "; ".join(sorted(verdicts))
