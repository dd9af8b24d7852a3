"""Columns that give the label away are left out and named, and real features stay."""

import numpy as np
import pandas as pd
import pytest

from bnc_hw import BayesNetClassifier, BncWarning, InputError
from bnc_hw.data import Dataset, learn_layout, read_dataset, read_rows
from bnc_hw.data.screening.checks import screened

pytestmark = pytest.mark.filterwarnings("error::bnc_hw.BncWarning")

RNG = np.random.default_rng(0)
ROW = np.arange(300)
RUN = np.repeat(np.arange(12), [20, 30] * 6)
CLASS = RUN % 3
LABELS = np.array(["idle", "walk", "run"], dtype=object)[CLASS]
LEVEL = RNG.normal(CLASS).round(3)


def table(labels=LABELS, **columns):
    return pd.DataFrame({**columns, "level": LEVEL, "class": labels})


GIVEAWAYS = {
    "copy": ("a", LABELS, "a copy of the label"),
    "copy as a number": ("a", 7.5 - CLASS, "a copy of the label"),
    "copy as a name": ("a", np.array(["x", "y", "z"])[CLASS], "a copy of the label"),
    "copy with gaps": ("a", np.where(ROW % 7, CLASS, np.nan), "a copy of the label"),
    "copy with a slip": ("label_num", np.where(ROW == 5, 2, CLASS), "a copy of the label"),
    "finer label": ("fine_class", 2 * CLASS + ROW % 2, "a copy of the label"),
    "ID that repeats": ("sample_id", RNG.integers(0, 1000, 300), "an ID"),
    "words": ("a", [f"u{value:x}" for value in RNG.permutation(9000)[:300]], "an ID"),
    "row numbers with gaps": ("a", RNG.permutation(900)[:300], "an ID"),
    "shuffled counter": ("a", RNG.permutation(300) + 5, "a counter"),
    "wrapping counter": ("a", (ROW + 9) % 64, "a counter"),
    "clock with jitter": ("a", ROW * 0.02 + RNG.uniform(0, 0.004, 300), "a counter or a time stamp"),
    "clock of each file": ("time_ms", ROW % 50 * 20, "a time stamp"),
    "events in Unix time": ("a", 1.7e9 + RNG.exponential(60, 300).cumsum(), "a time stamp"),
    "shuffled stamps": ("Timestamp", RNG.uniform(0, 99, 300), "a time stamp"),
    "dates": ("a", [f"{day + 1:02}.03.2024" for day in ROW // 40], "a time stamp"),
    "months by name": ("a", [f"{day + 1} March 2024" for day in ROW // 40], "a time stamp"),
    "months first": ("a", [f"Mar {day + 1}, 2024" for day in ROW // 40], "a time stamp"),
    "numbered runs": ("a", RUN, "the number of a recording"),
    "named runs": ("file", ROW // 45, "the number of a recording"),
    "names of files": ("a", [f"log{run}.csv" for run in RUN], "the number of a recording"),
}


@pytest.mark.parametrize(("name", "values", "kind"), GIVEAWAYS.values(), ids=GIVEAWAYS)
def test_a_giveaway_is_left_out_unless_kept(save, name, values, kind):
    frame = table(**{name: values})
    path = save(frame.to_csv(index=False))
    told = f"left out column '{name}', which looks like {kind}.*--keep {name}"
    with pytest.warns(BncWarning, match=told):
        rows = read_dataset(path, categorical=())
    with pytest.warns(BncWarning, match=told):
        in_memory = screened(Dataset(frame.drop(columns="class"), LABELS, "class"))
    assert list(rows.X) == list(in_memory.X) == ["level"]
    assert read_rows(path, learn_layout(rows.X, rows.y, label="class")).y.tolist() == LABELS.tolist()
    assert list(screened(read_dataset(path, keep=name)).X) == [name, "level"]


def test_one_hot_columns_of_the_label_are_left_out(save):
    flags = {f"is{index}": 1 * (index == CLASS) for index in range(3)}
    with pytest.warns(BncWarning, match="copy of the label"):
        assert list(read_dataset(save(table(**flags).to_csv(index=False))).X) == ["level"]
    assert list(read_dataset(save(table(feathers=flags["is0"]).to_csv(index=False))).X) == [
        "feathers",
        "level",
    ]


@pytest.mark.parametrize("name", ["a", "reaction_time"])
@pytest.mark.parametrize("decimals", [0, 1, 6])
@pytest.mark.parametrize("seed", range(3))
def test_a_perfect_feature_stays_though_it_sorts_the_rows(name, decimals, seed):
    rng = np.random.default_rng(seed)
    for values in (rng.normal(40, 8, 300), rng.uniform(20, 60, 300)):
        values = np.sort(values).round(decimals)
        X = pd.DataFrame({name: values, "level": LEVEL})
        with pytest.warns(BncWarning, match="sorted by column"):
            assert list(screened(Dataset(X, np.digitize(values, [35, 45]), "class")).X) == [name, "level"]


@pytest.mark.parametrize(
    ("name", "values"),
    [("voltage", ROW / 60), ("carrier_hz", 1.575e9 + np.sort(LEVEL)), ("T", np.sort(LEVEL))],
)
def test_a_swept_or_sorted_quantity_is_no_clock(name, values):
    X = pd.DataFrame({name: values, "level": LEVEL})
    with pytest.warns(BncWarning, match="sorted by column"):
        assert list(screened(Dataset(X, LABELS, "class")).X) == [name, "level"]


def test_a_table_of_nothing_but_a_counter_is_refused(save):
    with pytest.raises(InputError, match=r"no other column is an input.*--keep a"):
        read_dataset(save(table(a=ROW).drop(columns="level").to_csv(index=False)))


def test_files_without_a_header_may_still_have_those_columns(save):
    frame = table(a=ROW, b=CLASS)
    path = save(frame.to_csv(index=False, header=False))
    with pytest.warns(BncWarning, match="left out"):
        rows = read_dataset(path, header_row=0)
    layout = learn_layout(rows.X, rows.y, label=rows.label)
    unlabelled = save(frame.drop(columns="class").to_csv(index=False, header=False), "new.csv")
    assert read_rows(path, layout, header_row=0).y.tolist() == LABELS.tolist()
    for each in (path, unlabelled):
        assert read_rows(each, layout, header_row=0).X["x2"].tolist() == LEVEL.tolist()


def test_the_estimator_leaves_out_what_the_commands_do():
    X = table(a=ROW).drop(columns="class")
    with pytest.warns(BncWarning, match="left out column 'a', which looks like a counter"):
        classifier = BayesNetClassifier(objective="likelihood", structure="naive").fit(X, LABELS)
    assert classifier.network_.layout.names == ["level"]
    assert classifier.set_params(keep=["a"]).fit(X, LABELS).network_.layout.names == ["a", "level"]
    with pytest.warns(BncWarning, match="left out column 'x1'"):
        classifier.set_params(keep=()).fit(array := X[["level", "a"]].to_numpy(), LABELS)
    assert len(classifier.predict(array)) == len(array)
