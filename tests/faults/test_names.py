"""Awkward names stay text: as columns and labels in the core, and as cells in `predict`'s CSV."""

import pytest

pytestmark = pytest.mark.filterwarnings("ignore:the measured bound", "ignore:each class has one value")

NAMES = ["input", "x.1", "x_1", "温度", "*/", "<script>", "=1+1"]


@pytest.mark.parametrize("arch", ["parallel", "serial"])
def test_awkward_columns_and_labels(user, arch):
    """Each column alone marks its own class, so two that were taken for one would lose a class."""
    rows = [[*(int(column == label) for column in NAMES), label] for label in NAMES]
    user.save("train.csv", [*NAMES, "@class"], rows * 8)
    user.save("test.csv", [*NAMES, "@class"], rows)
    manifest = user.compile(f"--objective likelihood --structure naive --arch {arch}")
    assert [column["name"] for column in manifest["columns"]] == NAMES
    assert manifest["classes"] == sorted(NAMES)
    header, *answers = user.predict("out/model.json test.csv --probabilities")
    assert header == ["predicted", *(f"p({label})" for label in sorted(NAMES))]
    assert [answer[0] for answer in answers] == [*NAMES[:-1], "'=1+1"]


@pytest.mark.filterwarnings("ignore:.*line break")
def test_a_label_cannot_break_out_of_its_cell(user):
    labels = ["a\n=1+1", "b\r=1+1", '",=1+1', "x;=1+1", "-2.5", "-"]
    user.save("rows.csv", ["a", "class"], [[5 * index, label] for index, label in enumerate(labels)] * 4)
    user.run("train rows.csv -o model.json --objective likelihood --structure naive")
    assert user.predict("model.json rows.csv")[1:] == [[label] for label in labels] * 4


@pytest.mark.parametrize("name", ["input", "1st", "a-b", "../up", "温度", "a;b", "x\n", "", "n" * 65])
def test_a_bad_name_is_refused(project, name):
    before = project.files()
    for command in (["generate", "q.json"], ["compile", "rows.csv"]):
        assert f"the name {name!r}" in project.refusal([*command, "-o", "out", "--name", name])
    assert project.files() == before
