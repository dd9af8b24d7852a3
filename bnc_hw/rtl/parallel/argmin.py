"""The parallel core's argmin: a tournament that the lowest sum wins, and the lowest class on a tie."""

from typing import NamedTuple

from amaranth import Cat, Const, Mux, Value

from bnc_hw.rtl.lead import difference, is_close
from bnc_hw.rtl.parallel.pipeline import Field, Pipeline


class Contender(NamedTuple):
    """The best class of a run of neighbours: its sum, and its place in that run.

    With a reject rule, `close` says that another class of the run is less than `min_lead` behind it.
    """

    cost: Value
    index: Value
    close: Value


class Argmin(Pipeline):
    """In: each class's sum. Out: `winner`, each class's score if asked for, and `close` with a reject rule.

    Two steps for each round.
    """

    name = "argmin"
    description = (
        "finds the class with the lowest sum, in a tournament. Each round compares pairs of neighbours, then "
        "passes the lower of each on. The lower index wins a tie."
    )

    def compute(self, inputs: dict[int, Value]) -> dict[int, Field]:
        sums = list(inputs.values())
        winner, scores = _choose_class(self, sums, sums if self.spec.scores else [])
        names = (f"{name}_score" for name in self.classes)
        close = [Field(winner.close, "close")] * self.plan.rejects
        return dict(enumerate([Field(winner.index, "winner"), *map(Field, scores, names), *close]))


class Reject(Pipeline):
    """In: the argmin's outputs. Out: `answer`, the winner or the reject index, and the scores. One step."""

    name = "reject"
    description = "gives the reject index in place of a winner that leads the runner-up by too little."

    def compute(self, inputs: dict[int, Value]) -> dict[int, Field]:
        winner, *scores, close = inputs.values()
        fields = [Field(Mux(close, len(self.classes), winner), "answer")]
        fields += map(Field, scores, (f"{name}_final_score" for name in self.classes))
        fields = [Field(self.result(value, name), name) for value, name, _ in fields]
        self.end_step()
        return dict(enumerate(fields))


def _choose_class(
    pipeline: Pipeline, sums: list[Value], scores: list[Value]
) -> tuple[Contender, list[Value]]:
    """The winner, and `scores` delayed to match.

    A round takes two steps. Given one, synthesis spends a third more LUTs on speeding it up.
    """

    classes = pipeline.classes

    def end_step(name: str) -> None:
        scores[:] = [pipeline.result(score, f"{classes[c]}_score_{name}") for c, score in enumerate(scores)]
        pipeline.end_step()

    scores = list(scores)
    contenders = [Contender(total, Const(0, 0), Const(0)) for total in sums]
    for level in range((len(sums) - 1).bit_length()):
        name = f"round{level}"
        compared = [
            _compare(pipeline, *pair, f"{name}_match{match}")
            for match, pair in enumerate(_matches(contenders))
        ]
        contenders = [_wait(pipeline, one, f"{name}_waiting{place}") for place, one in enumerate(contenders)]
        end_step(f"{name}_compared")

        winners = [
            _winner(pipeline, *pair, compared[match], f"{name}_match{match}")
            for match, pair in enumerate(_matches(contenders))
        ]
        contenders = winners + [_wait(pipeline, odd, f"{name}_bye") for odd in contenders[2 * len(winners) :]]
        end_step(name)
    return contenders[0], scores


def _matches(contenders: list[Contender]) -> list[tuple[Contender, Contender]]:
    return list(zip(contenders[::2], contenders[1::2], strict=False))


def _compare(pipeline: Pipeline, left: Contender, right: Contender, name: str) -> Value:
    """Its top bit is set where the right one wins. A reject rule needs the whole difference."""
    if pipeline.plan.rejects:
        return pipeline.result(difference(right.cost, left.cost), f"{name}_difference")
    return pipeline.result(right.cost < left.cost, f"{name}_right_wins")


def _wait(pipeline: Pipeline, contender: Contender, name: str) -> Contender:
    [cost] = pipeline.carry([contender.cost], f"{name}_cost")
    [index] = pipeline.carry([contender.index], f"{name}_index")
    [close] = pipeline.carry([contender.close], f"{name}_close")
    return Contender(cost, index, close)


def _winner(pipeline: Pipeline, left: Contender, right: Contender, compared: Value, name: str) -> Contender:
    """Each match adds the top bit of its winner's index."""
    right_wins, close = compared, left.close
    if pipeline.plan.rejects:
        right_wins, close = compared[-1], is_close(compared, pipeline.spec.model.decision.min_lead)
        if len(left.index):  # after the first round
            close |= Mux(right_wins, right.close, left.close)
    cost = Mux(right_wins, right.cost, left.cost)[: min(len(left.cost), len(right.cost))]
    index = Cat(Mux(right_wins, right.index, left.index) if len(left.index) else [], right_wins)
    return Contender(
        pipeline.result(cost, f"{name}_cost"),
        pipeline.result(index, f"{name}_index"),
        pipeline.result(close, f"{name}_close"),
    )
