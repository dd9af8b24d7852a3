"""The self-checking Verilog bench that is delivered with a core."""

from typing import NamedTuple

import numpy as np

from bnc_hw.export.made_up_recordings import made_up_recordings
from bnc_hw.export.rendering import render
from bnc_hw.export.vectors import bench_codes
from bnc_hw.rtl.responses import codes_and_lasts, responses
from bnc_hw.rtl.spec import CoreSpec

STREAM_CYCLES = 100_000  # more than a table gets, as one window takes thousands. At least one is played
MAX_STEPS = 1_000
MIN_STALLED_VECTORS = 16


class Vector(NamedTuple):
    sample: bytes
    result: bytes = b""  # empty for a step that gives none
    tlast: bool = False
    padding: int = 0  # cycles


def bench_text(spec: CoreSpec) -> str:
    if windows := spec.model.windows:
        steps = min(STREAM_CYCLES // spec.step_cycles, MAX_STEPS)
        codes, lasts = codes_and_lasts(made_up_recordings(windows, steps, np.random.default_rng(0)))
        stalled = min(steps // 2, len(codes))
    else:
        codes, lasts = codes_and_lasts(bench_codes(spec))
        stalled = max(len(codes) // 4, MIN_STALLED_VECTORS)
    vectors, due = (
        [Vector(beats.tobytes()) for beats in spec.input_beats(codes)],
        responses(spec, codes, lasts),
    )
    for at, result, latency in zip(due.samples, due.results, due.latencies.tolist(), strict=True):
        vectors[at] = Vector(vectors[at].sample, result.tobytes(), lasts[at], latency - spec.latency_cycles)
    return render(
        "bench.v", spec=spec, is_stream=bool(windows), vectors=vectors, stalled_vectors=max(1, stalled)
    )
