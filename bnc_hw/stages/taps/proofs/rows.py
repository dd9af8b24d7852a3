"""From a row of tests to its sums, entry by entry, as for the sample of a table core."""

import numpy as np

from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.stages.pooling.proof import by_class
from bnc_hw.tools.proofs import provers
from bnc_hw.tools.proofs.matching import check_sums
from bnc_hw.tools.proofs.matching.columns import Columns
from bnc_hw.tools.proofs.matching.decision import score_of
from bnc_hw.tools.proofs.parts import Part
from bnc_hw.tools.proofs.results import GaveUp, ProofFailed
from bnc_hw.tools.proofs.stalls import Stalls
from bnc_hw.tools.proofs.symbolic.terms import Word, X, constant


def check_rows(spec: CoreSpec, stalls: Stalls, latency: int) -> list[int]:
    """`latency` is from the tests to the pooling. Returns each class's largest sum."""
    design, terms, model = stalls.design, stalls.terms, spec.model
    if any(set(variable.thresholds) - {1} for variable in model.encoding.variables):
        raise GaveUp("no proof covers tables that compare a test's result with more than 1")
    count, tests = len(model.encoding.columns), design.probe("test_results")
    if len(tests) != count:
        raise design.not_found(f"wire of {count} bits", "test_results")
    watched = by_class(design, "class_sum") | by_class(design, "row_sum")
    part = Part(stalls, {"tests": tests}, watched, entries=design.probed_wires("entries"))

    # To the tables a test is a byte, of which they ask only whether it is 0.
    codes = terms.variables(8 * count)
    columns = Columns(model.encoding, terms, codes)
    results = tuple(terms.any(codes[8 * index :][:8]) for index in range(count))
    state, seen = part.step(part.state({}), tests=results)
    for index, result in enumerate(seen["tests"]):
        if result < X:  # it always passes, or never
            columns.starts[index] = np.array([result])
    trace = [seen, *part.run(state, latency)]

    def known(name: str) -> Word | None:
        return next((seen[name] for seen in trace if X not in seen.get(name, (X,))), None)

    sums = check_sums(
        spec, terms, columns, [known(f"class_sum{index}") for index in range(len(model.classes))]
    )
    largest = [min(own.largest + own.offset, model.max_sum) for own in sums]
    faults = []
    for index, own in enumerate(sums):
        word = terms.variables(own.largest.bit_length()) if own.word is None else own.word
        row = trace[-1].get(f"row_sum{index}", constant(largest[index]))
        in_range = terms.less(word, constant(own.largest + 1))
        faults.append(terms.all(in_range, terms.differ(row, score_of(spec, terms, word, own))))
    free = {bit for own in sums for bit in own.word or () if bit > X}
    if X in faults or provers.satisfy(terms, terms.any(faults), free) is not None:
        raise ProofFailed("the pooling does not get the sums of the tables beside their row's flags")
    return largest
