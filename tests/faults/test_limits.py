"""Past a limit comes a refusal that names it, before the memory is spent."""

import gzip
import os
import tracemalloc
import warnings
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from bnc_hw import BayesNetClassifier, BncWarning, Core, InputError, files
from bnc_hw.model import limits

pytestmark = pytest.mark.filterwarnings("ignore::bnc_hw.BncWarning")

TRAIN = "train rows.csv -o model.json"


@contextmanager
def within_mebibytes(most):
    tracemalloc.start()
    try:
        yield
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < most * 2**20


@pytest.fixture(autouse=True, scope="module")
def warmed_up():
    """Loading the libraries and the compiled loops must not count as memory spent on the input."""
    BayesNetClassifier(objective="likelihood").fit([[0, 1], [1, 0]], [0, 1])


def test_columns(user):
    line = ",".join(["1"] * 16_386) + "\n"
    with gzip.open("rows.csv.gz", "wt", compresslevel=1) as file:
        file.writelines([line] * 1000)  # 130 MB as a table
    with within_mebibytes(20):
        assert "16,385 columns, and the limit is 16,384" in user.refusal("train rows.csv.gz -o model.json")
    with pytest.raises(InputError, match="16,385 columns, and the limit is 16,384"):
        BayesNetClassifier().fit(np.zeros((2, 16_385), np.uint8), [0, 1])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (lambda index: [index % 2, index], "4,097 classes, and the limit is 4,096. Is it the right one"),
        (lambda index: [f"w{index}", index % 2], "4,097 categories, and the limit is 4,096. If it is an ID"),
    ],
    ids=["classes", "categories"],
)
def test_classes_and_categories(user, row, message):
    user.save("rows.csv", ["a", "class"], map(row, range(4097)))
    with within_mebibytes(20):
        assert message in user.refusal(f"{TRAIN} --keep a")
    user.save("rows.csv", ["a", "class"], map(row, range(4096)))
    user.run(f"{TRAIN} --keep a --keep class --objective likelihood --structure naive")


@pytest.mark.parametrize(
    ("columns", "classes", "options", "message"),
    [
        (2, 200, "--bins 256", "entries in one table, and the limit is 8,388,608. Use fewer --bins"),
        (5, 100, "--bins 256", "table entries, and the limit is 16,777,216. Use fewer --bins"),
        (2, 100, "--structure ferns --tables 4096", "table entries, and the limit is 16,777,216"),
        (2, 2, "--bins 6000", "counts of pairs, and the limit is 67,108,864. Use fewer --bins"),
    ],
    ids=["one table", "all tables", "ferns", "pairs"],
)
def test_tables(user, columns, classes, options, message):
    rng = np.random.default_rng(0)
    rows = np.column_stack([*(rng.permutation(6000) for _ in range(columns)), np.arange(6000) % classes])
    user.save("rows.csv", [*"abcde"[:columns], "class"], rows.tolist())
    with within_mebibytes(20):
        assert message in user.refusal(f"{TRAIN} {options} --keep '*'")
    assert not Path("model.json").exists()


def test_the_size_of_a_model_file(project):
    os.truncate("model.json", files.MAX_JSON_BYTES + 1)  # sparse, so it takes no disk space
    with within_mebibytes(5):
        assert "over the limit of 512 MiB" in project.refusal("predict model.json rows.csv")


def test_a_file_that_is_one_endless_line(user):
    Path("rows.csv.gz").write_bytes(gzip.compress(b"1" * 2**24) * 16)
    with within_mebibytes(60):
        assert "line 1 is over the limit of 16,777,216" in user.refusal("train rows.csv.gz -o model.json")


def test_the_size_of_a_network_file(user, monkeypatch):
    monkeypatch.setattr(limits, "NETWORK_FILE", limits.Limit(100, "characters"))
    Path("n.bif.gz").write_bytes(gzip.compress(b" " * 101))
    assert "over the limit of 100 characters" in user.refusal("import n.bif.gz --label a -o model.json")


def test_a_256_bin_tan_warns_before_any_verilog_is_made():
    rng = np.random.default_rng(0)
    X, y = rng.integers(256, size=(4000, 2)), rng.integers(2, size=4000)

    def model(bins):
        return BayesNetClassifier(objective="likelihood", bins=bins).fit(X, y).network_.quantize(bits=1)

    with pytest.warns(BncWarning, match="largest table has 131,072 bits.*fewer --bins.*--arch serial"):
        Core(model(256))
    with warnings.catch_warnings(action="error"):
        Core(model(256), arch="serial")
        Core(model(64))


def test_hundreds_of_classes_warn_before_minutes_of_simulation():
    X, y = np.random.default_rng(0).integers(2, size=(1500, 8)), np.arange(1500) % 500
    network = BayesNetClassifier(structure="naive", objective="likelihood").fit(X, y).network_
    with pytest.warns(BncWarning, match="500 classes and 8 tables.*12,000 bits.*--arch serial"):
        Core(network.quantize(bits=3))


def test_the_manual_states_every_limit():
    manual = (Path(__file__).parents[2] / "docs" / "limits.md").read_text(encoding="utf-8")
    for limit in vars(limits).values():
        if isinstance(limit, limits.Limit):
            assert f"| {limit.most:,} |" in manual
