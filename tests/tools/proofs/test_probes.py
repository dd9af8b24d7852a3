"""The proofs find wires by the probes in core.json, and a wrong probe proves nothing."""

import json
from copy import copy
from dataclasses import replace
from pathlib import Path

import pytest

from bnc_hw import Core, InputError
from tests.front_ends import SHAPES, random_stream_model
from tests.tools.planted import edited, failures

FIXTURES = Path(__file__).parents[2] / "fixtures"


@pytest.fixture(scope="module")
def all_cores(cores):
    return cores | {"stream": Core(random_stream_model(0, **SHAPES["hop that does not divide"]))}


def stored_with(core, folder, probes):
    core.write(folder)
    (folder / "core.json").write_text(json.dumps(core.manifest | {"probes": probes}))
    return Core.open(folder)


def test_a_renamed_wire_is_found_once_the_manifest_names_it(cores, tmp_path):
    probes = cores["serial"].manifest["probes"]
    renamed = edited(cores["serial"], rf"\b{probes['sample_timer'].rpartition('.')[2]}\b", "my_timer")
    assert "give the new one for 'sample_timer'" in " ".join(failures(renamed).values())
    assert stored_with(renamed, tmp_path, probes | {"sample_timer": "my_timer"}).prove().complete


@pytest.mark.parametrize(
    ("kind", "role", "other_role"),
    [
        ("parallel", "class_sum", "entries"),
        ("serial", "cut_short", "starts_tables"),
        ("serial", "sample_timer", "table_sum"),
        ("serial", "table_sum_valid", "starts_tables"),
        ("stream", "front_end.restart", "front_end.next_step"),
        ("stream", "front_end.to_tables_data", "front_end.feature"),
        ("stream", "front_end.terms_rom", "front_end.biases_rom"),
    ],
)
def test_a_probe_on_another_wire_fails(all_cores, kind, role, other_role):
    core = all_cores[kind]
    probes, wrong = core.manifest["probes"], copy(core)
    wrong.verilog, wrong.spec = (
        core.verilog,
        replace(core.spec, stored_probes=probes | {role: probes[other_role]}),
    )
    assert failures(wrong)


def test_a_probe_that_skips_the_tables_hides_no_wrong_entry(cores, tmp_path):
    """Any cut between the sample and the sums will do for a proof, and the sums are one."""
    probes = cores["parallel"].manifest["probes"]
    faulty = edited(cores["parallel"], r"(_rom\[0\] = \d+'h\w+)", r"\1 ^ 1", count=1)
    assert (
        "differs"
        in failures(stored_with(faulty, tmp_path, probes | {"entries": probes["class_sum"]}))["matches_model"]
    )


@pytest.mark.parametrize(
    "probes", [None, ["timer"], {"entries": 3}, {"entries": "(a+)+"}, {"entries": "*a*b"}]
)
def test_probes_that_are_no_names_are_refused(cores, tmp_path, probes):
    with pytest.raises(InputError, match=r"core\.json is not a valid core manifest: .*probe"):
        stored_with(cores["serial"], tmp_path, probes)


@pytest.mark.parametrize(
    ("folder", "proved"),
    [
        ("format_1/core", 9),
        ("format_2/fixed_stream", 9),
        ("format_2/reloadable_table", 7),
        ("format_2/reloadable_stream", 3),
    ],
)
def test_a_core_from_before_probes_is_proved_and_gains_none(folder, proved):
    core = Core.open(FIXTURES / folder)
    assert "probes" not in core.manifest
    statuses = [proof.status for proof in core.prove(allow_unproved=True).proofs.values()]
    assert statuses.count("proved") == proved
