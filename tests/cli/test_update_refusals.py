"""`update` refuses a model that loses a class or a rule, or is clearly worse, and takes an ordinary one."""

import itertools
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import bnc_hw
from bnc_hw import BayesNetClassifier, CheckError, Core
from bnc_hw.cli import cli
from bnc_hw.data import Dataset
from bnc_hw.explore import trainer
from bnc_hw.flow.update_checks import Comparison, lost_classes, other_sensor
from bnc_hw.model import NumericColumn
from bnc_hw.stages.decision.model import Decision
from bnc_hw.stages.front_end.model import FrontEnd
from tests.front_ends import random_stream_model
from tests.networks import random_quantized
from tests.recordings import tones
from tests.rtl.reloadable.cores import another_model

COUNTED = {"structure": "naive", "objective": "likelihood", "bins": 4, "bits": 3}
CAPACITY = {"comparisons": 16, "tests": 8, "wiring": 32, "table_bits": 256, "cycles": 96}
LABELS = np.array(["cold", "hot", "warm"])


@pytest.fixture(autouse=True)
def one_fold(monkeypatch):
    monkeypatch.setattr(trainer, "ENOUGH_ROWS", 0)


def rows(count, seed, shares=None, spread=700):
    rng = np.random.default_rng(seed)
    kinds = rng.choice(3, count, p=shares)
    centres = np.array([[5000, 5000], [7000, 5000], [6000, 7000]])[kinds]
    X = pd.DataFrame(rng.normal(centres, spread).round().astype(int), columns=["flow", "head"])
    return X, pd.Series(LABELS[kinds], name="state")


def trained(X, y, **options):
    return BayesNetClassifier(**COUNTED | options).fit(X, y).network_


def shuffled(X, y):
    return X, y.sample(frac=1, random_state=0).reset_index(drop=True)


def without_record(model):
    return replace(model, provenance={})


@pytest.fixture(scope="module")
def first():
    return trained(*rows(600, 0))


@pytest.fixture
def core(first, tmp_path):
    Core(first, reloadable=True, capacity=CAPACITY).write(tmp_path / "core")
    return tmp_path / "core"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def objections(earlier, model, data, facts=None, *, is_test=True, groups=None):
    given = Dataset(data[0], np.asarray(data[1]), "state", groups=groups)
    return " ".join(Comparison(earlier, model, given, facts or {}, is_test=is_test).objections())


def test_rows_without_a_class_are_refused_before_training(core, tmp_path, monkeypatch):
    monkeypatch.delattr("bnc_hw.flow.update.fit_capacity")
    with pytest.raises(CheckError, match="no training row is of class 'warm'"):
        bnc_hw.update(core, rows(300, 1, [0.5, 0.5, 0]), tmp_path / "new")
    assert not (tmp_path / "new").exists()


@pytest.mark.filterwarnings("ignore::bnc_hw.BncWarning")
@pytest.mark.parametrize("factor", [1000, 0.01])
def test_rows_in_another_unit_are_refused_before_training(core, factor, monkeypatch):
    monkeypatch.delattr("bnc_hw.flow.update.fit_capacity")
    X, y = rows(300, 1)
    with pytest.raises(bnc_hw.BncError, match="of the values of column 'flow'"):
        bnc_hw.update(core, (X * factor, y), core)


@pytest.mark.filterwarnings("ignore::bnc_hw.BncWarning")
def test_a_model_that_was_trained_without_a_class_is_refused(first, core):
    model = trained(*rows(300, 1, [0.5, 0.5, 0]), layout=first.layout)
    with pytest.raises(CheckError, match="trained on no row of class 'warm'"):
        bnc_hw.update(core, model, core)
    assert not list(lost_classes(model, model))


def test_a_class_that_no_input_gives_is_lost(first):
    assert "'hot' for no input" in next(
        lost_classes(first, replace(first, prior=np.add(first.prior, [0, 20, 0])))
    )


def test_no_class_that_some_input_gives_counts_as_lost():
    earlier, refused = random_quantized(1, structure="ferns", columns=2), 0
    for seed, structure in itertools.product(range(15), ["naive", "ferns", "mixed"]):
        model = another_model(earlier, structure, seed=seed, bits=2)
        model = replace(model, prior=model.prior * 3)
        sizes = [variable.size for variable in model.encoding.variables]
        winners = set(model.decide(np.indices(sizes).reshape(len(sizes), -1).T))
        message = "".join(lost_classes(earlier, model)).partition(" for no input")[0]
        assert not [index for index in winners if repr(model.classes[index]) in message]
        refused += bool(message)
    assert refused


def test_a_worse_model_replaces_nothing_unless_it_is_forced(first, core, tmp_path):
    X, y = rows(600, 1)
    swapped = y.replace({"cold": "hot", "hot": "cold"})
    trained(X, swapped, layout=first.layout).save(tmp_path / "swapped.json")
    X, y = rows(40, 2)
    X.assign(state=y).to_csv(tmp_path / "test.csv", index=False)
    before = contents(core)
    arguments = ["update", core, tmp_path / "swapped.json", "--test", tmp_path / "test.csv", "-o", core]
    arguments = [*map(str, arguments), "--simulator", "icarus", "--json"]

    result = CliRunner().invoke(cli, arguments)
    assert (result.exit_code, "clearly worse" in result.stderr) == (1, True), result.output
    assert contents(core) == before

    report = json.loads(CliRunner().invoke(cli, [*arguments, "--force"]).stdout)
    assert "clearly worse" in report["forced"][0]
    assert Core.open(core).model.hash == report["model_hash"] != first.hash


@pytest.mark.parametrize("rule", [Decision(min_lead=1), Decision(normal=0)])
def test_a_model_without_the_earlier_rule_is_refused(first, tmp_path, rule):
    Core(first.with_stages(rule), reloadable=True).write(tmp_path)
    with pytest.raises(CheckError, match="lacks the earlier one's"):
        bnc_hw.update(tmp_path, first, tmp_path)


@pytest.mark.filterwarnings("ignore::bnc_hw.BncWarning")
def test_labels_that_are_noise_are_refused_without_test_rows(core):
    with pytest.raises(CheckError, match=r"guessing gives|for no input"):
        bnc_hw.update(core, shuffled(*rows(600, 1)), core, **COUNTED)


def test_a_model_that_guesses_is_told_from_one_that_has_learned(first):
    assert "guessing" in objections(first, first, shuffled(*rows(200, 1)), is_test=False)
    assert not objections(first, first, rows(200, 1), is_test=False)


def test_models_of_the_same_kind_of_rows_are_taken(first):
    later = [trained(*rows(600, seed), layout=first.layout) for seed in range(1, 11)]
    assert not any(objections(first, model, rows(150, 100 + seed)) for seed, model in enumerate(later))


def test_a_rare_class_that_is_no_longer_found_is_lost_though_the_accuracy_rises(first):
    data, model = rows(1000, 1, [0.49, 0.49, 0.02]), replace(first, prior=np.add(first.prior, [0, 0, 20]))
    assert model.accuracy(*data) > first.accuracy(*data)
    assert "loses the class 'warm'" in objections(first, model, data)


def test_a_stricter_reject_rule_is_no_loss_but_fewer_answers_for_the_same_target_are(first):
    def rejecting(lead, target):
        return first.with_stages(Decision(min_lead=lead, for_accuracy=target))

    assert not objections(rejecting(1, 0.8), rejecting(4, 0.95), rows(300, 1))
    assert "clearly worse" in objections(rejecting(1, 0.8), rejecting(4, 0.8), rows(300, 1))


def test_class_weights_may_trade_accuracy():
    skewed = {"shares": [0.8, 0.1, 0.1], "spread": 1100}
    plain = trained(*rows(900, 0, **skewed))
    weighted = trained(*rows(900, 1, **skewed), layout=plain.layout, class_weight="balanced")
    assert not objections(plain, weighted, rows(900, 2, **skewed))
    assert "clearly worse" in objections(plain, without_record(weighted), rows(900, 2, **skewed))


def test_rows_that_the_earlier_model_learned_by_heart_do_not_count_against_the_new_one():
    old, fresh = rows(150, 0, spread=1500), rows(150, 1, spread=1500)
    by_heart = trained(*old, structure="chow-liu", bins=24, bits=6, smoothing=0.01)
    model = trained(*rows(900, 2, spread=1500), layout=by_heart.layout)
    both = pd.concat([old[0], fresh[0]], ignore_index=True), pd.concat([old[1], fresh[1]], ignore_index=True)
    assert by_heart.accuracy(*old) > model.accuracy(*old) + 0.2
    assert not objections(by_heart, model, both, is_test=False)

    # Without a record of the rows, only the data sheet can clear the new model.
    stated = {"accuracy_interval": [0.4, 0.6]}
    assert not objections(without_record(by_heart), model, old, stated, is_test=False)
    assert "give --test" in objections(without_record(by_heart), model, old, is_test=False)


@pytest.mark.filterwarnings("ignore::bnc_hw.BncWarning")
def test_the_data_sheet_gets_no_accuracy_from_the_new_models_training_rows(first, core):
    data = rows(60, 1)
    model = trained(*data, layout=first.layout)
    bnc_hw.update(core, model, core, test=data, simulator="icarus")
    assert Core.open(core).model.hash == model.hash
    assert "accuracy" not in json.loads((core / "facts.json").read_bytes())


@pytest.mark.filterwarnings("ignore:.*cannot be learned")
def test_recordings_without_a_class_are_refused(tmp_path, monkeypatch):
    monkeypatch.delattr("bnc_hw.flow.update.fit_capacity")
    channels = [NumericColumn(name=f"x{number}", bytes=2) for number in range(2)]
    Core(random_stream_model(0, window=32, hop=32, columns=channels), reloadable=True).write(tmp_path)
    with pytest.raises(CheckError, match="no training row is of class 2"):
        bnc_hw.update(tmp_path, tones(0, each=8, steps=96, pitches={0: 0.06, 1: 0.15}), tmp_path)


def test_a_stream_model_of_another_rate_is_refused(tmp_path):
    def at(rate):
        model = random_stream_model(0)
        front_end = FrontEnd.of(model)
        return model.with_stages(replace(front_end, framing=replace(front_end.framing, rate=rate)))

    Core(at(50), reloadable=True).write(tmp_path / "core")
    with pytest.raises(CheckError, match="is for 100 steps a second, and the core's for 50"):
        bnc_hw.update(tmp_path / "core", at(100), tmp_path / "new")
    assert not list(other_sensor(at(50), at(50.2))) + list(other_sensor(at(50), at(None)))


def test_a_failed_simulation_outlasts_an_update(first, core):
    failed = {"passed": False, "mismatches": 1, "samples": 40, "simulator": "llvm"}
    Core.open(core).write(core, facts=failed)
    with pytest.raises(CheckError, match="failed a simulation"):
        bnc_hw.update(core, trained(*rows(600, 1), layout=first.layout), core)
    with pytest.warns(bnc_hw.BncWarning, match="keeps that verdict"):
        bnc_hw.update(core, first, core)
    assert json.loads((core / "facts.json").read_text())["mismatches"] == 1
