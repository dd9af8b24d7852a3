"""A column that is named like a group is the group, and ordinary columns stay inputs."""

import numpy as np
import pandas as pd
import pytest

from bnc_hw import BayesNetClassifier, BncWarning, InputError
from bnc_hw.data import Dataset
from bnc_hw.data.reading.labelled import training_rows
from bnc_hw.data.reading.recordings import read_segments
from bnc_hw.data.screening.named_groups import steps_with_named_group, with_named_group
from bnc_hw.model.recordings import Framing

pytestmark = pytest.mark.filterwarnings("error")
ROWS = np.arange(120)
CLASSES, PEOPLE = ROWS % 2, ROWS // 20


def table(**columns):
    return pd.DataFrame({"a": np.random.default_rng(0).integers(0, 99, 120), **columns})


def found(X, **options):
    rows = with_named_group(Dataset(X, CLASSES, "class"), options)
    return list(rows.X), getattr(rows.groups, "name", None)


@pytest.mark.parametrize(
    "name",
    ["subject", "Session No", "recording", "DeviceName", "device", "take", "group", "sub_id", "Subject_Code"],
)
def test_it_is_the_group_unless_an_option_makes_it_an_input(name):
    X = table(**{name: PEOPLE})
    assert found(X) == (["a"], name)
    assert found(X, keep=[name]) == found(X, formats={name: "u8"}) == (["a", name], None)


@pytest.mark.parametrize(
    "column",
    [
        {"device": np.resize(["phone", "watch", "tablet"], 120)},
        {"device": ROWS % 3},
        {"user": ROWS / 7},
        {"speaker": np.resize(["on", "off", "off"], 120)},
        {"device_temperature": PEOPLE},
    ],
)
def test_a_real_feature_stays(column):
    assert found(table(**column)) == (["a", *column], None)


@pytest.mark.parametrize(
    ("values", "reason"),
    [(7, "only one value"), (ROWS, "in every row"), (CLASSES + 5, "gives the class away")],
)
def test_one_that_cannot_split_the_rows_is_left_out_and_the_next_serves(values, reason):
    with pytest.warns(BncWarning, match=f"'subject'.*{reason}.*--keep subject"):
        assert found(table(subject=values, session=PEOPLE)) == (["a"], "session")


def test_the_widest_kind_is_the_group_and_no_other_is_an_input():
    with pytest.warns(BncWarning, match="left out column 'trial'"):
        assert found(table(trial=ROWS // 5, subject=PEOPLE)) == (["a"], "subject")


def test_rows_without_a_value_stay_together():
    rows = with_named_group(Dataset(table(subject=np.where(PEOPLE, PEOPLE, np.nan)), CLASSES, None), {})
    assert rows.groups.value_counts().tolist() == [20] * 6


@pytest.mark.parametrize("reading", [{}, {"drop": ["patient_id"]}])
def test_in_a_file_it_is_the_group_even_if_dropped(tmp_path, reading):
    table(patient_id=PEOPLE, state=CLASSES).to_csv(tmp_path / "rows.csv", index=False)
    rows = training_rows(tmp_path / "rows.csv", {}, **reading)
    assert (list(rows.X), rows.groups.nunique()) == (["a"], 6)


def test_the_estimator_does_as_the_commands_do():
    X, options = table(subject=PEOPLE), {"structure": "naive", "objective": "likelihood"}
    with pytest.warns(BncWarning, match="'subject' is taken as the rows' groups"):
        classifier = BayesNetClassifier(**options).fit(X, CLASSES)
    assert classifier.network_.layout.names == ["a"]
    assert len(classifier.predict(X)) == 120
    assert BayesNetClassifier(**options, keep=["subject"]).fit(X, CLASSES).network_.layout.names == list(X)


def test_a_stream_is_split_by_its_subjects():
    X, labels = table(subject=ROWS // 40, recording=ROWS // 10), ROWS // 10 % 2
    segments = read_segments((X, labels), Framing(4, 4, recording="recording"), reading={}, columns={})
    assert (segments.layout.names, segments.framing.group) == (["a"], "subject")
    assert (len(segments), len(segments.group_values)) == (12, 3)


def test_roles_that_may_be_people_are_asked_about():
    X = table(user=np.resize(["admin", "guest", "guest"], 120))
    with pytest.raises(InputError, match="--group user or --keep user"):
        found(X)
    assert found(X, keep=["user"]) == (["a", "user"], None)


def test_a_channel_that_is_named_like_a_group_stays():
    rows = Dataset(table(speaker=ROWS * 7 % 50), ROWS // 60, "class")
    assert list(steps_with_named_group(rows, {}).X) == ["a", "speaker"]
