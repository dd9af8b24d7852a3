"""What events add to a core's folder, to the reports and to the stimulus."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnc_hw.export.c_model import arrays
from bnc_hw.stages.events.made_up import recording_with_event
from bnc_hw.stages.events.model import BACKGROUND, BRIEF, LASTING, NOTHING, Events
from bnc_hw.texts import StageTexts
from bnc_hw.wording import counted

_LIMIT_KEYS = ("allowed", "confidence", "hours", "false_events_per_hour", "few_groups")


class EventsTexts(StageTexts):
    stage: Events

    def values(self) -> dict[str, Any]:
        kinds = self.stage.kinds(len(self.model.classes) + 1).tolist()
        names = {"NOTHING": NOTHING, "BACKGROUND": BACKGROUND, "BRIEF": BRIEF, "LASTING": LASTING}
        return {
            "rule_lines": self._rule_lines() + self._limit_lines(),
            "kind_names": names,
            "makes_an_event": lambda: self.telling_recording() is not None,  # a search, so only when asked
            **arrays(event_kinds=kinds),
        }

    def report_lines(self) -> list[tuple[str, str]]:
        sections = {"event rule": self._rule_lines(), "alarm limit": self._limit_lines()}
        return [(heading, "\n".join(lines)) for heading, lines in sections.items() if lines]

    def report_keys(self) -> dict[str, Any]:
        return {"event_rule": self.stage.to_json() | self._limit()}

    def telling_recording(self) -> NDArray[np.int64] | None:
        return recording_with_event(self.model)

    def _limit(self) -> dict[str, float]:
        """What training showed of this very model. No checksum covers its provenance."""
        reasons = self.model.provenance.get("events")
        if not isinstance(reasons, dict) or reasons.get("model_hash") != self.model.hash:
            return {}
        limit = {key: reasons[key] for key in _LIMIT_KEYS if isinstance(reasons.get(key), int | float)}
        return limit if limit.keys() >= set(_LIMIT_KEYS[:-1]) else {}

    def _limit_lines(self) -> list[str]:
        if not (limit := self._limit()):
            return []
        allowed, confidence, hours, rate, *few_groups = limit.values()
        lines = [
            f"At most {allowed:g} false events an hour, with {100 * confidence:g}% confidence, "
            "on recordings like those of training.",
            f"It gave {rate:.4g} an hour in {hours:.3g} hours that training held out.",
        ]
        if few_groups:
            groups = counted(int(few_groups[0]), "group")
            lines.append(f"Those are of only {groups}, so for new groups this is an estimate.")
        return lines

    def _rule_lines(self) -> list[str]:
        rule = self.stage
        lines = [f"A class must win {counted(rule.wins, 'window')}{' in a row' * (rule.wins > 1)}."]
        if self.model.decision.rejects:
            lines.append("A rejected window breaks the row, and is never sent.")
        if rule.brief:
            pause = f", and the core then ignores {counted(rule.hold_off, 'window')}" if rule.hold_off else ""
            lines.append(f"A brief one gives an event each time{pause}.")
        if rule.lasting:
            lines.append("A lasting one gives an event when it becomes the state.")
        if rule.lasting and rule.background:
            lines.append(f"Background ends a state after {counted(rule.release, 'window')}.")
        return lines
