"""What the decision rule adds to a core's folder, to the reports and to the stimulus."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.stages.decision.guarantee import TRADE_OFF_FILE, guarantee_lines, reasons_of, trade_off_svg
from bnc_hw.stages.decision.model import Decision, half_leads
from bnc_hw.texts import StageTexts

MAX_SAMPLES = 48  # that are moved to the threshold
MAX_ROUNDS = 20
VARIANTS = 24  # of each sample, in each round
CHANGED_COLUMNS = 2  # on average
_HEADINGS = {"reject": "reject rule", "false_alarms": "alarm limit", "unknown": "unknown rule"}


class DecisionTexts(StageTexts):
    stage: Decision

    def values(self) -> dict[str, Any]:
        is_monitor = reasons_of(self.model).get("false_alarms", {}).get("is_monitor", False)
        return {
            "claims": list(self._claims().values()),
            "is_monitor": is_monitor,
            "trade_off_file": TRADE_OFF_FILE,
        }

    def files(self, spec: CoreSpec) -> dict[str, str]:
        return {TRADE_OFF_FILE: trade_off_svg(self.model)} if reasons_of(self.model) else {}

    def report_lines(self) -> list[tuple[str, str]]:
        return [(_HEADINGS[rule], "\n".join(lines)) for rule, lines in self._claims().items()]

    def _claims(self) -> dict[str, list[str]]:
        unit = self.model.layout.framing.result_name
        return {
            rule: guarantee_lines(rule, reasons, unit) for rule, reasons in reasons_of(self.model).items()
        }

    def report_keys(self) -> dict[str, Any]:
        keys: dict[str, Any] = {}
        if self.model.reject_index is not None:
            keys["reject_index"] = self.model.reject_index
        if self.stage.ceiling is not None:
            keys["ceiling"] = self.stage.ceiling
        for rule, reasons in reasons_of(self.model).items():
            without_curve = {key: reasons[key] for key in reasons if key != "curve"}
            keys.setdefault("operating_point", {})[rule] = without_curve
        return keys

    def least_leads(self) -> tuple[int, int]:
        if not self.stage.needs_lead:
            return super().least_leads()
        return self.stage.lead_over_earlier, self.stage.lead_over_later

    def with_edge_cases(self, codes: NDArray[np.int64], rng: np.random.Generator) -> NDArray[np.int64]:
        """Up to half of them are moved to ties and to the least lead, and a quarter to the ceiling."""
        model, stage, codes = self.model, self.stage, codes.copy()

        def sums_of(samples: NDArray[np.int64]) -> NDArray[np.int64]:
            return model.sums_of_bins(model.encoding.bins_of_codes(samples))

        def lead_misses(samples: NDArray[np.int64], wanted: NDArray[np.int64]) -> NDArray[np.int64]:
            return np.abs(half_leads(stage.contenders(sums_of(samples))) - wanted)

        def cost_misses(samples: NDArray[np.int64], wanted: NDArray[np.int64]) -> NDArray[np.int64]:
            """The ceiling shows only where the result would otherwise be the normal class, or any class."""
            sums = sums_of(samples)
            misses: NDArray[np.int64] = np.abs(stage.costs(sums) - wanted)
            if stage.has_cost_sum:
                misses += sums[:, stage.normal] - stage.contenders(sums).min(axis=1)
            return misses

        count, least = min(MAX_SAMPLES, len(codes) // 2), round(2 * max(1, stage.min_lead))
        wanted = np.resize([least, least - 1, 1, least + 1, least - 2], count).clip(1)  # a tie is half a unit
        _move(codes[len(codes) - count :], wanted, lead_misses, codes, rng)
        if stage.ceiling is not None:
            moved = codes[len(codes) - count - count // 2 : len(codes) - count]
            _move(moved, np.resize([stage.ceiling + 1, stage.ceiling], len(moved)), cost_misses, codes, rng)
        return codes


def _move(
    moved: NDArray[np.int64],
    wanted: NDArray[np.int64],
    misses_of: Callable[[NDArray[np.int64], NDArray[np.int64]], NDArray[np.int64]],
    donors: NDArray[np.int64],
    rng: np.random.Generator,
) -> None:
    """Wide sums seldom land on a value by chance, so a sample borrows others' columns while that helps."""
    misses, columns = misses_of(moved, wanted), moved.shape[1]
    for _ in range(MAX_ROUNDS):
        if not len(rows := np.flatnonzero(misses)):
            break
        shape = (len(rows), VARIANTS, columns)
        borrowed = donors[rng.integers(len(donors), size=shape), np.arange(columns)]
        variants = np.where(rng.random(shape) < CHANGED_COLUMNS / columns, borrowed, moved[rows, np.newaxis])
        new_misses = misses_of(variants.reshape(-1, columns), wanted[rows].repeat(VARIANTS)).reshape(
            shape[:2]
        )
        best = new_misses.argmin(axis=1)
        helps = new_misses.min(axis=1) <= misses[rows]
        moved[rows[helps]] = variants[helps, best[helps]]
        misses[rows[helps]] = new_misses[helps, best[helps]]
