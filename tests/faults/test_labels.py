"""Labels come back as they went in, from the saved model and from the Verilog, whatever learns them."""

import json

import numpy as np
import pytest

from bnc_hw import load

pytestmark = pytest.mark.filterwarnings("ignore::bnc_hw.BncWarning")

LEARNERS = {
    "likelihood": "--objective likelihood --structure naive",
    "hybrid": "",
    "ferns": "--structure ferns",
}
every_learner = pytest.mark.parametrize("learner", LEARNERS.values(), ids=LEARNERS)


def separable(user, labels, counts=None):
    """Each label has its own levels in two columns."""
    rows = [[5 * index, index % 3, label] for index, label in enumerate(labels)]
    repeated = [
        row for row, count in zip(rows, counts or [12] * len(rows), strict=True) for _ in range(count)
    ]
    user.save("train.csv", ["a", "b", "class"], repeated)
    user.save("test.csv", ["a", "b", "class"], rows)


def bins_for(learner):
    return f"{learner} --keep a" + ("" if "ferns" in learner else " --bins 16")


@every_learner
@pytest.mark.parametrize(
    "labels",
    [
        [10, -1, 3, 2, 0, 1, 11, 12, 100, 20, -10, 9, 2**40],  # as text, 10 would sort before 2
        ["stop", "NA", "None", "nan", "null", "007", "7", "True", "温度", "a,b", 'say "x"', "Stop sign"],
    ],
    ids=["numbers", "words"],
)
def test_twelve_or_more_labels_survive_saving_and_loading(user, labels, learner):
    separable(user, labels)
    manifest = user.compile(bins_for(learner))
    assert repr(manifest["classes"]) == repr(sorted(labels))
    assert [row[0] for row in user.predict()[1:]] == [str(label) for label in labels]
    rows = [[5 * index, index % 3] for index in range(len(labels))]
    assert repr(load("out/model.json").predict(rows).tolist()) == repr(labels)


@pytest.mark.parametrize("labels", [[-1, 3, 10], [0.5, 1, 2.5], ["0x0A", "0x1f"]], ids=repr)
def test_labels_are_no_indices(user, labels):
    separable(user, labels)
    assert repr(user.compile()["classes"]) == repr(labels)
    assert [row[0] for row in user.predict()[1:]] == [str(label) for label in labels]


@every_learner
def test_a_class_with_one_row_is_kept_and_learned(user, learner):
    separable(user, ["common", "usual", "rare"], counts=[12, 12, 1])
    user.save("test.csv", ["a", "b", "class"], [[0, 0, "common"], [5, 1, "usual"]])
    assert user.compile(learner)["classes"] == ["common", "rare", "usual"]
    usual, rare = load("out/model.json").predict_proba([[5, 1], [10, 2]])[:, 1]
    assert rare > usual


@pytest.mark.parametrize("command", ["train", "compile", "sweep"])
def test_one_class_is_refused(user, command):
    user.save("train.csv", ["a", "class"], [[level % 7, "only"] for level in range(20)])
    assert "only one class, 'only'" in user.refusal(f"{command} train.csv -o out")


@every_learner
def test_a_feature_that_copies_the_label(user, learner):
    rows = [[label, index % 4, label, label] for index, label in enumerate([-1, 3, 10] * 16)]
    header = ["copy", "noise", "twin", "class"]
    user.save("train.csv", header, rows)
    user.save("test.csv", header, [[label, 9, label, label] for label in (-1, 3, 10)])
    assert user.compile(f"{learner} --keep copy --keep twin")["classes"] == [-1, 3, 10]


def test_the_label_as_the_first_column(user):
    rows = [["off", 0, 7], ["on", 9, 7], ["on", 8, 3], ["off", 1, 3]]
    user.save("train.csv", ["state", "a", "b"], rows * 6)
    user.save("test.csv", ["b", "a", "State"], [row[::-1] for row in rows])
    manifest = user.compile("--objective likelihood --label state")
    assert [column["name"] for column in manifest["columns"]] == ["a", "b"]
    # From here on, the model knows which column is the label.
    assert json.loads(user.run("simulate out train.csv --simulator icarus --json").stdout)["accuracy"] == 1


def test_the_commands_leave_out_giveaways_and_take_files_that_have_them(user):
    rng = np.random.default_rng(0)
    header = ["n", "code", "level", "class"]
    for name, first, labels in (("train.csv", 0, ["Low", "high"]), ("test.csv", 9000, ["low.", "high."])):
        classes = rng.integers(2, size=80)
        rows = [[first + row, 5 + at, rng.normal(20 + 9 * at), labels[at]] for row, at in enumerate(classes)]
        user.save(name, header, rows)
    quick = "train train.csv --test test.csv --objective likelihood --structure naive --json -o m.json"
    for keep, names in (("--keep n", ["n", "level"]), ("", ["level"])):
        assert json.loads(user.run(f"{quick} {keep}").stdout)["accuracy"] > 0.9
        assert load("m.json").layout.names == names
    assert len(user.predict("m.json test.csv")) == 81
    user.save("milli.csv", header, [[*row[:2], 1000 * row[2], row[3]] for row in rows])
    for command in ("predict", "evaluate"):
        assert "saturate" in user.refusal(f"{command} m.json milli.csv")
