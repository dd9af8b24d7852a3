"""The best net within a limit: short runs choose its settings one at a time, and long runs train it."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from bnc_hw.explore.baselines.nets import Net

SHORT_STEPS, LONG_STEPS = 1000, 12_000  # on letter, a quarter of the long run leaves a fifth more errors
MAX_WIDTH = {"mlp": 256, "cnn": 32}  # wider nets take minutes each on a CPU


@dataclass(frozen=True)
class Limit:
    """`resource` is "parameter_bits" or "operations"."""

    resource: str
    most: int

    def widest(self, net: Net) -> Net | None:
        """The net at the largest width that keeps within the limit, if any does."""
        widths = range(1, MAX_WIDTH[net.family] + 1)
        width = bisect_right(widths, self.most, key=lambda w: getattr(replace(net, width=w), self.resource))
        return replace(net, width=width) if width else None


def _rounds(family: str, limit: Limit) -> list[list[dict[str, Any]]]:
    """The changes that each round tries on the best net so far."""
    # Where only operations count, wide weights are free and a sign saves nothing.
    memory = limit.resource == "parameter_bits"
    depths = (3,) if memory and family == "cnn" else (2, 3)
    noises = (0.0, 0.3) if memory and family == "mlp" else (0.0,)  # only these have the weights to overfit
    return [
        [{"bits": bits, "layers": layers} for bits in ((2, 4) if memory else (8,)) for layers in depths],
        [{"learning_rate": rate} for rate in (0.01, 0.1)],
        [{"bits": bits} for bits in (1, 3, 8)] if memory else [],
        [{"layers": 4}, {"activation": "sign"}] if memory else [],
        [{"steps": LONG_STEPS, "noise": noise} for noise in noises],
    ]


def tune(
    family: str,
    inputs: int,
    classes: int,
    limits: Sequence[Limit],
    score: Callable[[Sequence[Net]], Sequence[float]],
) -> dict[Limit, Net]:
    """The best net for each limit that any net meets. `score` trains nets, and gives validation accuracies.

    All limits go through a round together, which keeps many workers busy.
    """
    start = Net(
        family=family, inputs=inputs, classes=classes, layers=2, width=1, bits=1, activation="relu",
        learning_rate=0.03, noise=0.0, steps=SHORT_STEPS,
    )  # fmt: skip
    best: dict[Limit, tuple[float, Net]] = {}
    for changes in zip(*(_rounds(family, limit) for limit in limits), strict=True):
        entrants = [
            (limit, net)
            for limit, options in zip(limits, changes, strict=True)
            for change in options
            if (net := limit.widest(replace(best.get(limit, (0, start))[1], **change)))
        ]
        entrants.sort(key=lambda entrant: -entrant[1].operations)
        for (limit, net), accuracy in zip(entrants, score([net for _, net in entrants]), strict=True):
            if limit not in best or accuracy > best[limit][0]:
                best[limit] = accuracy, net
    return {limit: net for limit, (_, net) in best.items()}
