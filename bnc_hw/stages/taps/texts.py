"""What the taps add to a core's folder, to the reports and to the stimulus."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnc_hw.export.c_model import arrays, starts
from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.stages.taps.made_up_images import made_up_images
from bnc_hw.stages.taps.model import PlaceTest, Taps, TapTest
from bnc_hw.stages.taps.picture import tests_svg
from bnc_hw.stages.taps.video import colour_bits, video_file, video_files
from bnc_hw.texts import StageTexts

PICTURE_FILE = "taps.svg"
_NO_TAP, _ROW = -1, -2  # in C, in place of a channel. The column follows the row


class TapsTexts(StageTexts):
    stage: Taps

    def values(self) -> dict[str, Any]:
        stage = self.stage
        taps = [tap for test in stage.tests for tap in self._taps_in_c(test)]
        return {
            "picture_file": PICTURE_FILE,
            "video_file": partial(video_file, taps=stage),
            "colour_bits": colour_bits(stage),
            "formulas": list(map(self._formula, stage.mix, stage.shifts)),
            "place_tests": sum(isinstance(test, PlaceTest) for test in stage.tests),
            **arrays(
                code_offset=starts(column.bytes for column in stage.pixel),
                code_sign=(-column.min_code for column in stage.pixel),
                mix_weight=(weight for weights in stage.mix for weight in weights),
                mix_shift=stage.shifts,
                mix_bounds=(end for ends in stage.ranges for end in ends),
                tap_back=(back for back, _ in taps),
                tap_channel=(channel for _, channel in taps),
                test_threshold=(test.threshold for test in stage.tests),
            ),
        }

    def _taps_in_c(self, test: TapTest | PlaceTest) -> list[tuple[int, int]]:
        if isinstance(test, PlaceTest):
            return [(0, _ROW - test.axis), (0, _NO_TAP)]
        return [
            (tap.dy * self.stage.frame[1] + tap.dx, tap.channel) if tap else (0, _NO_TAP) for tap in test[:2]
        ]

    def _formula(self, weights: tuple[int, ...], shift: int) -> str:
        are_pixels = self.stage.image or self.stage.lines
        names = [f"code {at}" if are_pixels else each.name for at, each in enumerate(self.stage.pixel)]
        terms = [
            f"{'+' if weight > 0 else '-'} {f'{abs(weight)} x ' if abs(weight) > 1 else ''}{name}"
            for weight, name in zip(weights, names, strict=True)
            if weight
        ]
        total = " ".join(terms).removeprefix("+ ") or "0"
        return f"{f'({total})' if terms[1:] else total} / {1 << shift}" if shift else total

    def files(self, spec: CoreSpec) -> dict[str, str]:
        variables, tests = self.model.encoding.variables, self.stage.tests
        tables = (
            [tests[variables[index].column] for index in table.variables] for table in self.model.tables
        )
        drawn = [[test for test in table if isinstance(test, TapTest)] for table in tables]
        return {PICTURE_FILE: tests_svg(self.stage, drawn), **video_files(spec, self.stage)}

    def report_lines(self) -> list[tuple[str, str]]:
        stage = self.stage
        height, width = stage.patch
        of_stream = f"{width} bands by {height} frames" if stage.lines else f"{width} steps"
        patch = f"{width} x {height} pixels" if stage.image else of_stream
        return [
            ("patch", f"{patch}, with {len(stage.tests):,} tests at each of {stage.positions:,} positions")
        ]

    def report_keys(self) -> dict[str, Any]:
        return {"patch": list(self.stage.patch), "positions": self.stage.positions}

    def with_edge_cases(self, codes: NDArray[np.int64], rng: np.random.Generator) -> NDArray[np.int64]:
        """The first sample stays as it is, which is noise."""
        if not self.stage.image or len(codes) < 2:
            return codes
        return np.concatenate([codes[:1], made_up_images(self.model, self.stage, len(codes) - 1, rng)])
