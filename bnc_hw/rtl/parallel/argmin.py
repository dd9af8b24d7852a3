"""The parallel core's argmin: a tournament that the lowest sum wins, and the lowest class on a tie."""

from typing import NamedTuple

from amaranth import Cat, Const, Mux, Value

from bnc_hw.rtl.parallel.pipeline import Field, Pipeline


class Contender(NamedTuple):
    """The best class of a run of neighbours: its sum, and its place in that run."""

    cost: Value
    index: Value


class Argmin(Pipeline):
    """In: each class's sum. Out: `winner`, then each class's score if asked for. Two steps for each round."""

    name = "argmin"
    description = (
        "finds the class with the lowest sum, in a tournament. Each round compares pairs of neighbours, then "
        "passes the lower of each on. The lower index wins a tie."
    )

    def compute(self, inputs: dict[int, Value]) -> dict[int, Field]:
        sums = list(inputs.values())
        winner, scores = _choose_class(self, sums, sums if self.spec.scores else [])
        names = (f"{name}_score" for name in self.classes)
        return dict(enumerate([Field(winner, "winner"), *map(Field, scores, names)]))


def _choose_class(pipeline: Pipeline, sums: list[Value], scores: list[Value]) -> tuple[Value, list[Value]]:
    """The winner's index, and `scores` delayed to match.

    A round takes two steps. Given one, synthesis spends a third more LUTs on speeding it up.
    """

    classes = pipeline.classes

    def end_step(name: str) -> None:
        scores[:] = [pipeline.result(score, f"{classes[c]}_score_{name}") for c, score in enumerate(scores)]
        pipeline.end_step()

    scores = list(scores)
    contenders = [Contender(total, Const(0, 0)) for total in sums]
    for level in range((len(sums) - 1).bit_length()):
        name = f"round{level}"
        right_wins = [
            pipeline.result(right.cost < left.cost, f"{name}_match{match}_right_wins")
            for match, (left, right) in enumerate(_matches(contenders))
        ]
        contenders = [_wait(pipeline, one, f"{name}_waiting{place}") for place, one in enumerate(contenders)]
        end_step(f"{name}_compared")

        winners = [
            _winner(pipeline, *pair, right_wins[match], f"{name}_match{match}")
            for match, pair in enumerate(_matches(contenders))
        ]
        contenders = winners + [_wait(pipeline, odd, f"{name}_bye") for odd in contenders[2 * len(winners) :]]
        end_step(name)
    return contenders[0].index, scores


def _matches(contenders: list[Contender]) -> list[tuple[Contender, Contender]]:
    return list(zip(contenders[::2], contenders[1::2], strict=False))


def _wait(pipeline: Pipeline, contender: Contender, name: str) -> Contender:
    [cost] = pipeline.carry([contender.cost], f"{name}_cost")
    [index] = pipeline.carry([contender.index], f"{name}_index")
    return Contender(cost, index)


def _winner(pipeline: Pipeline, left: Contender, right: Contender, right_wins: Value, name: str) -> Contender:
    """Each match adds the top bit of its winner's index."""
    cost = Mux(right_wins, right.cost, left.cost)[: min(len(left.cost), len(right.cost))]
    index = Cat(Mux(right_wins, right.index, left.index) if len(left.index) else [], right_wins)
    return Contender(pipeline.result(cost, f"{name}_cost"), pipeline.result(index, f"{name}_index"))
