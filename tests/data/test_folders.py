"""Several files as one table, and labels from their names."""

import pytest

from bnc_hw import BncWarning, InputError
from bnc_hw.data import learn_layout, read_dataset, read_rows

pytestmark = pytest.mark.filterwarnings("error::bnc_hw.BncWarning")


def test_a_folder_is_read_in_natural_order_without_its_strays(save, tmp_path):
    for number in (10, 2, 1):
        save(f"a,class\n{number},x\n{number},y\n", f"Day{number}.csv")
    for name in (".DS_Store", "._Day1.csv", "~$Day1.xlsx", "README.txt", ".git/old.csv"):
        save(b"\xff", name)
    dataset = read_dataset(tmp_path)
    assert dataset.X["a"].tolist() == [1, 1, 2, 2, 10, 10]
    assert dataset.files.codes.tolist() == [0, 0, 1, 1, 2, 2]
    taken = dataset.take([5, 2])
    assert (taken.X["a"].tolist(), taken.y.tolist()) == ([10, 2], ["y", "x"])
    assert list(taken.files) == [str(tmp_path / "Day10.csv"), str(tmp_path / "Day2.csv")]
    save("bent pin", "notes.txt")
    with pytest.warns(BncWarning, match="read 3 files.*left out 'notes.txt'"):
        read_dataset(tmp_path)


def test_files_give_what_one_long_file_would(save):
    first = save("volts;code;class\n1;007;1\n2;008;2\n", "b.csv")
    second = save("Class;Volts;Code\nother;2,5;A7\n1;?;B7\n1;3;C7\n", "a.csv")
    dataset = read_dataset([first, second])
    assert dataset.X.fillna(-1).to_dict("list") == {
        "volts": [1, 2, 2.5, -1, 3],
        "code": ["007", "008", "A7", "B7", "C7"],
    }
    assert dataset.y.tolist() == ["1", "2", "other", "1", "1"]


def test_columns_set_aside_are_neither_inputs_nor_the_label(save):
    path = save("a,class,person\n1,x,anna\n2,y,ben\n")
    dataset = read_dataset(path, aside=["Person"])
    assert (list(dataset.X), dataset.label) == (["a"], "class")
    rows = read_rows(path, learn_layout(dataset.X, dataset.y), aside="person")
    assert rows.take([1]).aside.to_dict("list") == {"person": ["ben"]}


def test_a_fault_names_its_file(save, tmp_path):
    with pytest.raises(InputError, match="holds no data files"):
        read_dataset(tmp_path)
    first = save("a,b,class\n1,2,x\n", "first.csv")
    with pytest.raises(InputError, match=r"first.csv is given 2 times"):
        read_dataset([first, tmp_path])
    with pytest.raises(InputError, match=r"second.csv: .*first.csv: it lacks 'b' and adds 'c'"):
        read_dataset([first, save("a,c,class\n1,2,x\n", "second.csv")])
    with pytest.raises(InputError, match=r"row 3 of .*second.csv has no label"):
        read_dataset([first, save("a,b,class\n1,2,x\n3,4,\n", "second.csv")])


@pytest.fixture
def labels_of(save):
    def read(names, **options):
        files = [save("a\n1\n", f"{name}.csv") for name in names.split()]
        return " ".join(map(str, read_dataset(files, label_from_file=True, **options).y))

    return read


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("walk run", "walk run"),
        ("walk/01 walk/02 run/01", "walk walk run"),
        ("walk/take1 walk/take2 run/take1", "walk walk run"),
        ("yes/0a7c_0 no/0a7c_0 no/5b21_0", "yes no no"),
        ("walk_01 walk_02 run_01", "walk walk run"),
        ("walk1 walk(2) run-2024-05-01", "walk walk run"),
        ("sit_down_1 sit_up_1 walk_1", "sit_down sit_up walk"),
        ("01_walk 02_run 03_walk", "walk run walk"),
        ("3_anna_0 3_anna_1 7_anna_0", "3 3 7"),
        ("0 1 2", "0 1 2"),
        ("training/on.8e56764f training/off.31303ade testing/on.f565a1e0", "on off on"),
        ("on.2ce5f994 on.7773c3ef off.34fc953e", "on on off"),
        ("train/walk/1 train/run/1 test/walk/1", "walk run walk"),
        ("gesture_1 gesture_2", "gesture_1 gesture_2"),
    ],
)
def test_labels_from_paths(labels_of, names, expected, caplog):
    with caplog.at_level("INFO", "bnc_hw"):
        assert labels_of(names) == expected
    assert "(--label " in caplog.text


@pytest.mark.parametrize(
    ("names", "choice", "expected"),
    [
        ("anna/walk anna/run ben/walk", "prefix", "walk run walk"),
        ("walk/day1/1 walk/day2/1 run/day1/1", "folder2", "walk walk run"),
        ("anna_walk_1 ben_walk_1 ben_run_1", "part2", "walk walk run"),
        ("3_anna_12 7_ben_0", "part1", "3 7"),
        ("3_anna_0 3_anna_1 3_ben_0 7_anna_0", "part1", "3 3 3 7"),
        ("B007_0 B007_1 B021_0 IR007_0", "part1", "B007 B007 B021 IR007"),
        ("1_1 1_2 2_1", "part1", "1 1 2"),
        ("walk/1 run/1 run/old/1", "folder", "walk run old"),
    ],
)
def test_ambiguous_paths_are_refused_with_the_choices(labels_of, names, choice, expected):
    with pytest.raises(InputError, match=f"--label {choice}"):
        labels_of(names)
    assert labels_of(names, label=choice) == expected


def test_one_file_is_no_set_of_classes(labels_of):
    with pytest.raises(InputError, match="one class"):
        labels_of("3_anna_0")


def test_a_models_classes_show_which_part_is_the_label(save):
    layout = learn_layout([[1], [2]], [3, 7], label="part1")
    for name in ("7_anna_3.csv", "7/01.csv", "digit_7.csv"):
        assert read_rows(save("x0\n1\n", name), layout, label_from_file=True).y.tolist() == [7]
    with pytest.raises(InputError, match="none of the model's classes"):
        read_rows(save("x0\n1\n", "unknown.csv"), layout, label_from_file=True)
