"""The self-checking Verilog bench that is delivered with a core."""

from typing import NamedTuple

from bnc_hw.export.inputs import input_of
from bnc_hw.export.rendering import render
from bnc_hw.rtl.responses import responses
from bnc_hw.rtl.spec import CoreSpec


class Vector(NamedTuple):
    sample: bytes
    result: bytes = b""  # empty for a sample that gives none
    tlast: bool = False
    padding: int = 0  # cycles


def bench_text(spec: CoreSpec) -> str:
    (_, codes, lasts), stalled = input_of(spec.model).bench_samples(spec)
    vectors = [Vector(beats.tobytes()) for beats in spec.input_beats(codes)]
    due = responses(spec, codes, lasts)
    for at, result, latency in zip(due.samples, due.results, due.latencies.tolist(), strict=True):
        vectors[at] = Vector(vectors[at].sample, result.tobytes(), lasts[at], latency - spec.latency_cycles)
    return render("bench.v", spec, vectors=vectors, stalled_vectors=stalled)
