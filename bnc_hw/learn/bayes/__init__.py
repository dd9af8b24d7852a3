"""Naive Bayes and tree-augmented naive Bayes (TAN): structures, counts and discriminative training."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bnc_hw.errors import InputError
from bnc_hw.learn.learner import Grid, Learner
from bnc_hw.options.parameter import Parameter

_DESCENT_ONLY = ("size_penalty", "free_entries", "margin", "learning_rate", "epochs")


@dataclass(frozen=True, kw_only=True)
class BayesNet(Learner):
    STRUCTURES = ("naive", "chow-liu", "tan")
    TITLE = "naive Bayes, TAN"
    FIT = "bnc_hw.learn.bayes.training:learn_network"
    SIZE = "bins"
    SIZES = range(2, 33)

    objective: str = Parameter(
        str,
        "hybrid",
        "What the entries are trained for. likelihood only counts, and is the quickest.",
        choices=("likelihood", "margin", "conditional", "hybrid"),
    ).field()
    bins: int = Parameter(int, 8, "The most bins for a numeric column.", least=2, axis=True).field()
    binning: str = Parameter(
        str,
        "quantile",
        "How the bins' edges are placed.",
        choices=("quantile", "rounded", "uniform", "mdl"),
        axis=True,
    ).field()
    size_penalty: float = Parameter(
        float,
        0.0,
        "Trade accuracy for fewer parameters: 0.03 is gentle, and 10 leaves naive Bayes.",
        axis=True,
    ).field()
    bits: int | None = Parameter(
        int,
        None,
        "Train for entries of this many bits, and give a quantized model.",
        1,
        32,
        axis=True,
        default_text="a float model",
    ).field()
    free_entries: bool = Parameter(
        bool, False, "With --bits 1 or 2: entries need not be probabilities."
    ).field()
    smoothing: float = Parameter(float, 1.0, "What is added to every count.", least=1e-9).field()
    margin: float | None = Parameter(
        float, None, "The lead to train for, in nats.", least=1e-3, default_text="searched"
    ).field()
    # A step of more than one nat would leave the range of `softmax.normalize`.
    learning_rate: float | None = Parameter(
        float, None, "Adam's first rate.", least=1e-9, most=1, default_text="searched"
    ).field()
    epochs: int | None = Parameter(
        int, None, "Passes over the rows.", least=1, most=10**6, default_text="set by their number"
    ).field()
    search: bool = Parameter(bool, True, "Tune the training on validation rows.", axis=True).field()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.free_entries and self.bits is None:
            raise InputError("free entries are trained for a width: give --bits too")

    @classmethod
    def idle_parameters(cls, options: Mapping[str, Any]) -> dict[str, str]:
        if options.get("objective") == "likelihood":
            return dict.fromkeys(_DESCENT_ONLY, "--objective likelihood, which only counts")
        if options.get("objective") == "conditional":
            return {"margin": "--objective conditional, which has no margin"}
        return {}

    @property
    def id(self) -> str:
        bins = f"{self.bins}{'bins' if self.binning == 'quantile' else self.binning}"
        extras = [f"p{self.size_penalty:.12g}"] if self.size_penalty else []
        if self.search:
            extras.append("tuned")
        return "-".join([self.structure, bins, *extras, f"{self.bits}bit"])

    def __str__(self) -> str:
        penalty = f", size penalty {self.size_penalty:g}" if self.size_penalty else ""
        return f"{self.structure}, {self.bins} {self.binning} bins, {self.bits}-bit{penalty}"

    @classmethod
    def search_starts(cls, lut_inputs: int | None) -> list[dict[str, Any]]:
        return [{"structure": structure, "bins": 2, "bits": 2} for structure in ("naive", "chow-liu")]

    def search_choices(self, lut_inputs: int | None, columns: int) -> Grid:
        structure = () if self.structure == "naive" else ("tan",)
        return {"bits": (1, 3, 4), "binning": ("mdl",), "structure": structure, "size_penalty": (0.1,)}

    def tight_budget_choices(self) -> Grid:
        return {"bits": (1,), "size_penalty": (1.0, 10.0, 100.0)}

    def implied_options(self, *, draft: bool) -> dict[str, Any]:
        return {"free_entries": self.bits in (1, 2), "search": not draft}

    def draft_rows(self, columns: int) -> int:
        return min(30_000, 6_000_000 // columns)  # the time grows with the columns too

    @classmethod
    def sweep_grid(cls, structure: str, *, classes: int, lut_inputs: int) -> Grid:
        grids: dict[str, Grid] = {
            "naive": {"bins": (4, 8), "bits": (2, 3)},
            "chow-liu": {"bins": (4, 8), "bits": (2,)},
            "tan": {"bins": (8,), "size_penalty": (0.03, 0.3), "bits": (2,)},
        }
        return {**grids[structure], "search": (False,)}  # tuning would take minutes for each model

    def float_reference(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("structure", "bins", "binning", "size_penalty")}
