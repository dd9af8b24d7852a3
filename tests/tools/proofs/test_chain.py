"""A property is proved only if the proof of every stage covers it."""

import pytest

from bnc_hw import CheckError, Core
from bnc_hw.stages.decision.model import Decision
from bnc_hw.tools.proofs import architectures
from bnc_hw.tools.proofs.matching.decision import DecisionProof
from bnc_hw.tools.proofs.port_rules import prove_port_rules
from bnc_hw.tools.proofs.stage import WrapperProof
from tests.front_ends import random_stream_model
from tests.tools.planted import failures


@pytest.fixture(scope="module")
def core():
    """It has a front end and a reject rule."""
    return Core(random_stream_model(0).with_stages(Decision(min_lead=2)))


def proved(core):
    with pytest.raises(CheckError, match="not every property is proved") as caught:
        core.prove()
    return [name for name, proof in caught.value.report.proofs.items() if proof.status == "proved"]


@pytest.mark.parametrize(("stage", "proof"), [(0, None), (1, None), (0, DecisionProof), (1, WrapperProof)])
def test_a_stage_without_a_proof_for_its_place_leaves_all_but_the_clock_open(core, monkeypatch, stage, proof):
    monkeypatch.setattr(type(core.spec.stages[stage]), "proof", proof)
    assert proved(core) == ["one_clock"]


def test_so_does_an_architecture_without_a_proof(cores, monkeypatch):
    monkeypatch.delitem(architectures._PROOFS, "parallel")
    assert proved(cores["parallel"]) == ["one_clock"]


def test_what_the_proof_of_a_stage_leaves_out_is_unproved(core, monkeypatch):
    class PortsOnly(WrapperProof):
        def prove(self, spec, design, max_states, prove_rest):
            return prove_port_rules(spec, design)

    monkeypatch.setattr(type(core.spec.stages[0]), "proof", PortsOnly)
    assert proved(core) == ["one_clock", "reset", "valid_holds"]


def test_the_decision_is_held_against_the_proof_in_its_record(model, monkeypatch):
    core = Core(model.with_stages(Decision(min_lead=2)))
    monkeypatch.setattr(type(core.spec.stages[0]), "proof", DecisionProof)
    assert "for the sums" in failures(core)["matches_model"]
