"""Networks in from pgmpy and its files, and out again as BIF."""

import numpy as np
import pandas as pd
import pytest
from pgmpy import readwrite
from pgmpy.factors.discrete import TabularCPD
from pgmpy.inference import VariableElimination
from pgmpy.models import DiscreteBayesianNetwork
from sklearn.datasets import load_iris

from benchmarks.import_networks import NETWORKS, pgmpy_network, sample
from bnc_hw import BayesNetClassifier, BncWarning, Core, InputError, from_pgmpy, to_bif
from tests.networks import random_network


@pytest.mark.parametrize("name", ["asia", "child"])
def test_posteriors_equal_pgmpys_for_every_node(name):
    source = pgmpy_network(name)
    rows, inference = sample(source, 3), VariableElimination(source)
    for node in source.nodes:
        evidence = rows.drop(columns=node).to_dict("records")
        theirs = [inference.query([node], row, show_progress=False).values for row in evidence]
        network = from_pgmpy(source, node)
        assert network.predict_proba(rows) == pytest.approx(np.array(theirs), abs=1e-12)
        assert from_pgmpy(NETWORKS / f"{name}.bif.gz", node).hash == network.hash


def test_the_core_equals_the_golden_model():
    source = pgmpy_network("asia")
    rows, network = sample(source, 200), from_pgmpy(source, "lung")
    model = network.quantize(bits=4)
    assert network.provenance["zero_probabilities"] > 0
    assert model.accuracy(rows, network.predict(rows)) == 1
    verdict = Core(model).simulate(rows, simulator="icarus")
    assert (verdict.samples, verdict.mismatches) == (200, 0)


def test_no_evidence_outvotes_a_zero():
    witnesses = [f"w{index}" for index in range(30)]
    source = DiscreteBayesianNetwork([("c", node) for node in ["veto", *witnesses]])
    source.add_cpds(
        TabularCPD("c", 2, [[0.5], [0.5]]), TabularCPD("veto", 2, [[0, 0.5], [1, 0.5]], ["c"], [2])
    )
    source.add_cpds(*(TabularCPD(node, 2, [[0.5, 1e-9], [0.5, 1 - 1e-9]], ["c"], [2]) for node in witnesses))
    assert from_pgmpy(source, "c").predict_proba([[0] * 31])[0, 0] < 1e-12


@pytest.mark.parametrize("kind", ["BIF", "XMLBIF", "NET", "XDSL"])
def test_every_file_format(tmp_path, kind):
    source, path = pgmpy_network("asia"), tmp_path / f"asia.{kind.lower()}"
    getattr(readwrite, f"{kind}Writer")(source).write(str(path))
    assert from_pgmpy(path, "either").hash == from_pgmpy(source, "either").hash
    path.write_text(path.read_text()[:-300])
    with pytest.raises(InputError, match="cannot read"):
        from_pgmpy(path, "either")


@pytest.mark.parametrize("bits", [None, 3])
@pytest.mark.parametrize("structure", ["naive", "chow-liu"])
def test_an_exported_model_keeps_its_posteriors(tmp_path, structure, bits):
    X, y = load_iris(return_X_y=True)
    X = pd.DataFrame(X, columns=["*/", "//", "table1", "温度"]).assign(kind=np.where(y == 1, "a, b", "}"))
    model = BayesNetClassifier(structure=structure, objective="likelihood", bins=4).fit(X, y).network_
    model = model.quantize(bits=bits) if bits else model
    with pytest.warns(BncWarning, match="renamed"):
        (tmp_path / "model.bif").write_text(to_bif(model), encoding="utf-8")
    source = readwrite.BIFReader(string=(tmp_path / "model.bif").read_text(encoding="utf-8")).get_model()
    label, *nodes = source.nodes
    states = {
        node: np.take(source.states[node], bins) for node, bins in zip(nodes, model.bins(X).T, strict=True)
    }
    assert from_pgmpy(tmp_path / "model.bif", label).predict_proba(pd.DataFrame(states)) == pytest.approx(
        model.predict_proba(X)
    )


def test_a_node_without_edges_has_its_prior():
    source = DiscreteBayesianNetwork()
    source.add_nodes_from("ab")
    source.add_cpds(TabularCPD("a", 2, [[0.25], [0.75]]), TabularCPD("b", 2, [[0.5], [0.5]]))
    with pytest.warns(BncWarning, match="no edges"):
        assert from_pgmpy(source, "a").predict_proba([[1]])[0] == pytest.approx([0.25, 0.75])


def test_refusals():
    with pytest.raises(InputError, match=r"no node 'lungs'.*'lung'"):
        from_pgmpy(NETWORKS / "asia.bif.gz", "lungs")
    with pytest.raises(InputError, match="cannot import a dict"):
        from_pgmpy({}, "a")
    with pytest.raises(InputError, match=r"only naive Bayes and TAN.*a table of [3-6] variables"):
        to_bif(random_network(1, structure="ferns"))
    with pytest.raises(InputError, match="saturating sums"):
        to_bif(random_network(1, structure="naive").quantize(bits=4, sum_bits=4))
