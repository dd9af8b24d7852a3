"""What the decision rule adds to a core's folder, to the reports and to the stimulus."""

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
_HEADINGS = {"reject": "reject rule", "false_alarms": "alarm limit"}


class DecisionTexts(StageTexts):
    stage: Decision

    def values(self) -> dict[str, Any]:
        claims = [guarantee_lines(*each) for each in reasons_of(self.model).items()]
        return {"claims": claims, "trade_off_file": TRADE_OFF_FILE}

    def files(self, spec: CoreSpec) -> dict[str, str]:
        return {TRADE_OFF_FILE: trade_off_svg(self.model)} if reasons_of(self.model) else {}

    def report_lines(self) -> list[tuple[str, str]]:
        rules = reasons_of(self.model).items()
        return [(_HEADINGS[rule], "\n".join(guarantee_lines(rule, reasons))) for rule, reasons in rules]

    def report_keys(self) -> dict[str, Any]:
        keys: dict[str, Any] = {}
        if self.model.reject_index is not None:
            keys["reject_index"] = self.model.reject_index
        for rule, reasons in reasons_of(self.model).items():
            without_curve = {key: reasons[key] for key in reasons if key != "curve"}
            keys.setdefault("operating_point", {})[rule] = without_curve
        return keys

    def least_leads(self) -> tuple[int, int]:
        if not self.stage.rejects:
            return super().least_leads()
        return self.stage.lead_over_earlier, self.stage.lead_over_later

    def with_edge_cases(self, codes: NDArray[np.int64], rng: np.random.Generator) -> NDArray[np.int64]:
        """Up to half of them are moved to ties, and to leads on and just below the threshold.

        Wide sums seldom land there by chance, so a sample borrows columns from the others while that helps.
        """
        model = self.model

        def leads_of(samples: NDArray[np.int64]) -> NDArray[np.int64]:
            return half_leads(model.sums_of_bins(model.encoding.bins_of_codes(samples)))

        count, columns = min(MAX_SAMPLES, len(codes) // 2), codes.shape[1]
        least, codes = round(2 * max(1, self.stage.min_lead)), codes.copy()
        moved = codes[len(codes) - count :]
        wanted = np.resize([least, least - 1, 1, least + 1, least - 2], count).clip(1)  # a tie is half a unit
        misses = abs(leads_of(moved) - wanted)
        for _ in range(MAX_ROUNDS):
            if not len(rows := np.flatnonzero(misses)):
                break
            shape = (len(rows), VARIANTS, columns)
            borrowed = codes[rng.integers(len(codes), size=shape), np.arange(columns)]
            variants = np.where(
                rng.random(shape) < CHANGED_COLUMNS / columns, borrowed, moved[rows, np.newaxis]
            )
            new_misses = abs(
                leads_of(variants.reshape(-1, columns)).reshape(shape[:2]) - wanted[rows, np.newaxis]
            )
            best = new_misses.argmin(axis=1)
            helps = new_misses.min(axis=1) <= misses[rows]
            moved[rows[helps]], misses[rows[helps]] = (
                variants[helps, best[helps]],
                new_misses[helps, best[helps]],
            )
        return codes
