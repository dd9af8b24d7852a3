"""Area, clock rate and cycles of serial cores, beside their estimated area.

    python -m benchmarks.serial_area [--device ice40up5k] [--no-place] [CORE ...]

The models have the shapes of real ones, with random thresholds, wiring and entries. That is the worst
case for area, since nothing is constant or repeated. Accuracy plays no part, so no data is needed.
"""

import argparse
from functools import partial

import numpy as np

from bnc_hw.model import Encoding, Layout, NumericColumn, QuantizedNetwork, Table, Variable
from bnc_hw.stages.registry import core_spec
from bnc_hw.tools.synthesis.devices import find_device
from bnc_hw.tools.synthesis.synthesize import synthesize
from bnc_hw.tools.verilog import generate_verilog


def _network(
    columns: int,
    classes: int,
    variables: list[Variable],
    tables: list[tuple[list[int], list[int]]],
    bits: int,
) -> QuantizedNetwork:
    rng = np.random.default_rng(1)
    layout = Layout(tuple(NumericColumn(name=f"x{index}") for index in range(columns)), tuple(range(classes)))
    encoding = Encoding(layout, tuple(variables))
    filled = [
        Table(
            tuple(read),
            tuple(scored),
            rng.integers(1 << bits, size=(np.prod(encoding.shape(read)), len(scored))),
        )
        for read, scored in tables
    ]
    return QuantizedNetwork(encoding, rng.integers(8, size=classes), tuple(filled), bits=bits, unit=1.0)


def ferns(
    *, columns: int, levels: int, classes: int, tests: int, tables: int, shared: bool
) -> QuantizedNetwork:
    """Tables of six one-bit tests and one-bit entries: `tables` in all if shared, else for each class."""
    rng = np.random.default_rng(0)
    cuts = [divmod(int(cut), levels - 1) for cut in rng.choice(columns * (levels - 1), tests, replace=False)]
    variables = [Variable(column, (threshold + 1,), (0, 1)) for column, threshold in cuts]
    owners = [list(range(classes))] if shared else [[index] for index in range(classes)]
    wiring = [(list(rng.choice(tests, 6, replace=False)), scored) for scored in owners for _ in range(tables)]
    return _network(columns, classes, variables, wiring, bits=1)


def bayes(*, columns: int, levels: int, classes: int, bins: int, bits: int, tree: bool) -> QuantizedNetwork:
    """Naive Bayes, or with `tree` a TAN."""
    rng = np.random.default_rng(0)
    cuts = [np.sort(rng.choice(levels - 1, bins - 1, replace=False)) + 1 for _ in range(columns)]
    variables = [Variable(column, tuple(cuts[column]), tuple(range(bins))) for column in range(columns)]
    reads = [[int(rng.integers(child)), child] if tree and child else [child] for child in range(columns)]
    return _network(columns, classes, variables, [(read, list(range(classes))) for read in reads], bits)


_letter = partial(ferns, columns=16, levels=16, classes=26, tests=150)
_digits = partial(bayes, columns=64, levels=17, classes=10, bits=3)
CORES = {
    "letter-ferns": (partial(_letter, tables=20, shared=False), {}),
    "letter-ferns-2-lanes": (partial(_letter, tables=16, shared=False), {"lanes": 2}),
    "letter-shared-ferns": (partial(_letter, tables=32, shared=True), {}),
    "mnist-ferns": (
        partial(ferns, columns=784, levels=256, classes=10, tests=500, tables=40, shared=False),
        {},
    ),
    "digits-naive": (partial(_digits, bins=8, tree=False), {}),
    "digits-naive-4-lanes": (partial(_digits, bins=8, tree=False), {"lanes": 4, "beat_bytes": 4}),
    "digits-tan": (partial(_digits, bins=5, tree=True), {}),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cores", nargs="*", default=list(CORES), help=", ".join(CORES))
    parser.add_argument("--device", default="ice40up5k")
    parser.add_argument("--no-place", action="store_true")
    options = parser.parse_args()
    target = find_device(options.device).target
    print("| Core | Table kbit | Interval | Latency | Logic cells | LUTs | FFs | Blocks | MHz | Estimate |")
    for name in options.cores:
        make_model, core_options = CORES[name]
        spec = core_spec(make_model(), arch="serial", lut_inputs=target.lut_inputs, **core_options)
        real = synthesize(
            spec, generate_verilog(spec), device=options.device, place_and_route=not options.no_place
        )
        cells = [name, round(spec.model.table_bits / 1024), spec.interval_cycles, spec.latency_cycles]
        cells += [
            real.core_logic_cells,
            real.luts,
            real.ffs,
            real.brams,
            real.fmax_mhz,
            spec.estimate_area(target),
        ]
        print("|", " | ".join("" if cell is None else str(cell) for cell in cells), "|", flush=True)


if __name__ == "__main__":
    main()
