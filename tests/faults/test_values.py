"""Values that training never saw, or that a narrow or unsigned wire would spoil, through to the Verilog."""

import numpy as np
import pytest

from bnc_hw import Core, load

pytestmark = pytest.mark.filterwarnings(
    "ignore:the measured bound", "ignore:each class has one value", "ignore:.*categories unknown to the model"
)

both_architectures = pytest.mark.parametrize(
    "options",
    [f"--objective likelihood --arch {arch}" for arch in ("parallel", "serial")],
    ids=["par", "ser"],
)


@both_architectures
@pytest.mark.parametrize("structure", ["naive", "chow-liu"])
def test_what_training_never_saw_favours_no_class(user, structure, options):
    header = ["colour", "level", "shape", "class"]
    # The classes differ in size, so smoothing an unseen value as one more count would favour the smaller.
    user.save("train.csv", header, [["red", 1, "round", "a"]] * 30 + [["green", 9, "flat", "b"]] * 20)
    unseen = [
        ["blue", "", "cube", "a"],
        ["", "?", "", "a"],
        ["blue", "NA", "flat", "b"],
        ["", 9, "cube", "b"],
        ["green", "", "", "b"],
    ]
    user.save("test.csv", header, unseen)
    with pytest.warns(UserWarning, match="unknown to the model"):
        user.compile(f"{options} --structure {structure} --nullable level --scores")
    user.run(f"train train.csv -o float.json --objective likelihood --structure {structure} --nullable level")
    posteriors = load("float.json").predict_proba([["blue", None, "cube"], [None, None, None]])
    assert posteriors == pytest.approx(np.array([[0.6, 0.4]] * 2))


@pytest.mark.parametrize("learner", ["--objective hybrid", "--bits 3"])
def test_trained_tables_are_neutral_too(user, learner):
    user.save("train.csv", ["colour", "level", "class"], [["red", 1, "a"]] * 30 + [["green", 9, "b"]] * 20)
    user.run(f"train train.csv -o model.json --nullable level {learner}")
    rows = [["blue", 1], ["blue", 9], ["red", None], ["green", None]]
    assert load("model.json").predict(rows).tolist() == ["a", "b", "a", "b"]


def test_ferns_take_what_training_never_saw_as_the_commonest_value(user):
    """A one-bit test has no third, neutral answer."""
    header = ["colour", "level", "class"]
    user.save("train.csv", header, [["red", 1, "a"]] * 20 + [["green", 9, "b"]] * 30)
    user.save("test.csv", header, [["red", 1, "a"], ["blue", "", "b"], ["", "", "b"]])
    with pytest.warns(UserWarning, match="unknown to the model"):
        user.compile("--structure ferns --nullable level")


def test_a_missing_value_without_a_code_is_refused(project):
    project.save("missing.csv", ["level", "mode"], [[1, "a"], ["", "b"]])
    for command in ("predict q.json missing.csv", "simulate out missing.csv"):
        assert "row 3 has a missing value in column 'level'" in project.refusal(command)
    assert "--nullable" in project.refusal("predict q.json missing.csv")


# The levels of the classes low, middle and high, then values far below and far above them.
RANGES = {
    "bytes": ([10, 100, 200], [-1, -156, -1e300], [255, 256, 266, 356, "inf"]),
    "negative": ([-100, -1, 50], [-128, -129, -206, "-inf"], [127, 128, 156, 255]),
    "16 bits": ([256, 32768, 65000], [-1, -536], [65535, 65536, 65792]),
    "signed 16 bits": ([-30000, -256, 30000], [-32769, -35536], [32768, 35536]),
    "tiny": ([-1e-6, 1e-6, 2e-6], [-1e-5, -1], [1e-5, 1]),
}


@both_architectures
def test_values_out_of_range_saturate(user, options):
    """One core for all ranges: in each row, every column but one has a missing value, and so no say."""
    training, test = [], []
    for place, (levels, below, above) in enumerate(RANGES.values()):
        known = list(zip(levels, ["low", "middle", "high"], strict=True))
        outside = [(value, "low") for value in below] + [(value, "high") for value in above]
        test += [
            [*[""] * place, value, *[""] * (len(RANGES) - place - 1), label]
            for value, label in known + outside
        ]
    for index, label in enumerate(["low", "middle", "high"]):
        training += [[*(levels[index] for levels, _, _ in RANGES.values()), label]] * 10
    user.save("train.csv", [*RANGES, "class"], training)
    user.save("test.csv", [*RANGES, "class"], test)
    manifest = user.compile(f"{options} --structure naive --nullable '*' --int-bits 2 --frac-bits 2")
    formats = [(column["bytes"], column["signed"]) for column in manifest["columns"]]
    assert formats == [(1, False), (1, True), (2, False), (2, True), (2, True)]
    # The bytes on the wire: the lowest codes, and the highest ones below the code for a missing value.
    lowest, highest = Core.open("out").pack([[-1e9] * 5, [1e9] * 5])
    assert (lowest.hex(" "), highest.hex(" ")) == ("00 80 00 00 00 80 00 80", "fe 7e fe ff fe 7f fe 7f")


@pytest.mark.parametrize("learner", ["--objective likelihood --bins 4", "--bins 3", "--structure ferns"])
def test_a_column_of_mostly_zeros_keeps_its_distinctions(user, learner):
    rows = [[value, "abc"[value]] for value in [0, 0, 0, 0, 0, 0, 0, 0, 1, 2]]
    user.save("train.csv", ["x", "class"], rows * 10)
    user.save("test.csv", ["x", "class"], rows)
    user.compile(learner)
