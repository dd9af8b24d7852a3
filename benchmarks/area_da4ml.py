"""A small neural network built by da4ml and synthesized as our cores are: a live check on area_peers.csv.

It has the shape of one recorded row, and is trained anew, so its figures should be near that row's.

python -m benchmarks.area_da4ml DATA_FOLDER    # needs `pip install da4ml==0.6.0`
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.neural_network import MLPClassifier

from bnc_hw.tools.programs import work_folder
from bnc_hw.tools.synthesis.devices import XC7
from bnc_hw.tools.synthesis.synthesize import map_to_cells

DATASET, HIDDEN_UNITS, INPUT_BITS, WEIGHT_BITS, ACTIVATION_BITS, L2 = "pendigits", 10, 4, 5, 4, 0.05
SETTINGS = f"MLP h{HIDDEN_UNITS} PTQ in{INPUT_BITS}b w{WEIGHT_BITS}b a{ACTIVATION_BITS}b alpha{L2}"
SEEDS = range(4)  # so small a network often loses a unit or two in training
STAGES = 3  # with the input register, the four cycles of the recorded row


def measure_da4ml(folder: Path) -> dict[str, Any]:
    from da4ml.codegen import RTLModel
    from da4ml.trace import comb_trace, to_pipeline

    train, test = (pd.read_csv(folder / f"{DATASET}-{part}.csv.gz") for part in ("train", "test"))
    labels, test_labels = train.pop("class"), test.pop("class")
    full_scale = train.to_numpy().max() + 1
    X, X_test = (rows.to_numpy() * 2**INPUT_BITS // full_scale / 2**INPUT_BITS for rows in (train, test))
    networks = [MLPClassifier((HIDDEN_UNITS,), alpha=L2, max_iter=1000, random_state=seed) for seed in SEEDS]

    def accuracy(logic: Any, rows: NDArray[np.floating], truth: pd.Series) -> float:
        winners = logic.predict(rows, n_threads=1).ravel().astype(int)
        return float(np.mean(np.unique(labels)[winners] == truth))

    traced = [comb_trace(*_trace(network.fit(X, labels), X)) for network in networks]
    logic = max(traced, key=lambda logic: accuracy(logic, X, labels))
    pipeline = to_pipeline(logic, int(max(logic.latency)) // STAGES + 1, verbose=False)
    with work_folder() as project:
        RTLModel(pipeline, "mlp", project).write()
        # Its library's table module is unused here, and Yosys would look for that one's memory file.
        sources = [path for path in sorted(project.glob("src/**/*.v")) if path.stem != "lookup_table"]
        verilog = "\n".join(path.read_text() for path in sources)
    cells = map_to_cells("mlp", verilog, XC7).cells
    return {
        "accuracy": accuracy(logic, X_test, test_labels),
        "luts": XC7.count("luts", cells),
        "ffs": XC7.count("ffs", cells),
        "latency_cycles": len(pipeline.solutions) + 1,
    }


def _trace(network: MLPClassifier, X: NDArray[np.floating]) -> tuple[Any, Any]:
    """The network's symbolic inputs, and the index of its largest output."""
    from da4ml.trace import FixedVariableArray, FixedVariableArrayInput

    inputs = FixedVariableArrayInput(X.shape[1])
    # A ReLU commutes with a positive factor, so each layer's weights can fill their bits.
    largest = 2 ** (WEIGHT_BITS - 1) - 1
    first_scale = largest / np.abs(network.coefs_[0]).max()
    first, first_bias = (np.rint(values[0] * first_scale) for values in (network.coefs_, network.intercepts_))
    second = network.coefs_[1] / first_scale
    scale = largest / np.abs(second).max()
    second, second_bias = np.rint(second * scale), np.rint(network.intercepts_[1] * scale)

    integer_bits = np.rint(np.log2((X @ first + first_bias).max(axis=0).clip(min=1))).astype(int)
    hidden = (inputs.quantize(0, 0, INPUT_BITS) @ first + first_bias).relu()
    hidden = hidden.quantize(0, integer_bits, ACTIVATION_BITS - integer_bits, "SAT", "RND")
    contenders = [(score, index) for index, score in enumerate(hidden @ second + second_bias)]
    while len(contenders) > 1:
        winners = []
        for (left, left_index), (right, right_index) in zip(contenders[::2], contenders[1::2], strict=False):
            right_wins = right > left
            winners.append((right_wins.msb_mux(right, left), right_wins.msb_mux(right_index, left_index)))
        contenders = winners + contenders[2 * len(winners) :]
    return inputs, FixedVariableArray(np.array([contenders[0][1]]))


if __name__ == "__main__":
    recorded = pd.read_csv(Path(__file__).with_name("area_peers.csv"))
    print(recorded[(recorded.dataset == DATASET) & (recorded.settings == SETTINGS)].to_string(index=False))
    print("Built now:", measure_da4ml(Path(sys.argv[1])))
