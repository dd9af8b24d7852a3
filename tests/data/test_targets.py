"""One class for each thing that the user means, and no measurement as the label."""

import numpy as np
import pytest

from bnc_hw import BayesNetClassifier, BncWarning, InputError
from bnc_hw.data import learn_layout, read_dataset, read_rows

pytestmark = pytest.mark.filterwarnings("error::bnc_hw.BncWarning")

RNG = np.random.default_rng(0)


@pytest.fixture
def labelled(save):
    def write(labels):
        return save("a,class\n" + "".join(f"{row * row % 7},{label}\n" for row, label in enumerate(labels)))

    return write


def test_spellings_of_one_label_are_one_class(labelled):
    path = labelled(["sit down", "Sit  down", "sit down", ">50K.", ">50K", "No", "no", "no"])
    with pytest.warns(BncWarning, match="'>50K.' as '>50K'.*--keep class"):
        assert set(read_dataset(path).y) == {"sit down", ">50K", "no"}
    rows = read_dataset(path, keep="class")
    assert len(learn_layout(rows.X, rows.y).classes) == 6


def test_an_alphabet_needs_to_be_confirmed(labelled):
    path = labelled("aAbB")
    for keep in ((), "*"):
        with pytest.raises(InputError, match=r"'a', 'A'.*letter case.*--keep class"):
            read_dataset(path, keep=keep)
    rows = read_dataset(path, keep="class")
    assert learn_layout(rows.X, rows.y).classes == ("A", "B", "a", "b")


def test_test_labels_find_the_models_spelling(labelled):
    layout = learn_layout([[1], [2]], ["<=50K", ">50K"], label="class")
    assert layout.class_indices([">50K.", " <=50k", "50K"]).tolist() == [1, 0, -1]
    rows = read_dataset(labelled(["<=50K", ">50K"]))
    layout = learn_layout(rows.X, rows.y, label="class")
    assert read_rows(labelled([">50K.", "<=50k."]), layout).y.tolist() == [">50K", "<=50K"]
    alphabet = learn_layout([[1], [2], [3]], ["a", "A", "B"])
    assert alphabet.class_indices(["a.", "A", "b"]).tolist() == [2, 0, -1]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (RNG.integers(25, 346, 442), "like a measurement"),
        (RNG.normal(150, 30, 3000).round().astype(int), "like a measurement"),
        (np.random.default_rng(0).normal(50, 8, 400).round().astype(int), "like a measurement"),
        (RNG.integers(0, 25, 400) + 0.5, "like a measurement"),
        ([f"unit{row}" for row in range(30)], "like an ID"),
        (["on", "off", "?"], "missing label"),
        ([1, 2, 3, "NA"], "missing label"),
    ],
)
def test_what_is_no_class_is_refused_unless_confirmed(labelled, labels, message):
    with pytest.raises(InputError, match=f"{message}.*--keep class"):
        read_dataset(labelled(labels))
    assert len(set(read_dataset(labelled(labels), keep="class").y)) == len(set(labels))


def test_many_numbered_classes_are_no_measurement(labelled):
    assert len(set(read_dataset(labelled(np.arange(1000) % 100)).y)) == 100


@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_the_estimator_refuses_a_measurement_too():
    with pytest.raises(InputError, match="like a measurement"):
        BayesNetClassifier().fit(RNG.normal(size=(442, 2)), RNG.integers(25, 346, 442).astype(float))


def test_a_last_column_of_fractions_is_no_default_label(save):
    path = save("a,volts\n1,0.5\n2,1.5\n")
    with pytest.raises(InputError, match=r"'volts', holds fractions.*--label-from-file"):
        read_dataset(path)
    assert read_dataset(path, label="volts").y.tolist() == [0.5, 1.5]


def test_a_repeated_header_is_no_class(save):
    rows = "word,spam\nbuy,spam\nhi,ham\n"
    assert read_dataset(save(rows), header_row=1).y.tolist() == ["spam", "ham"]
    with pytest.warns(BncWarning, match="skipped row 4, which repeats the header"):
        assert read_dataset(save(rows * 2), header_row=1).y.tolist() == ["spam", "ham"] * 2
