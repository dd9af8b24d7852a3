import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from bnc_hw import BncWarning, Core, InputError
from bnc_hw.cli import cli
from bnc_hw.export.facts import known_facts
from bnc_hw.export.folder import data_sheet_text, renew_area
from bnc_hw.model import CategoryColumn, NumericColumn
from tests.export.cases import AWKWARD_NAMES, model_of
from tests.networks import random_network

ACCURACY = {"accuracy": 0.9125, "float_accuracy": 0.925, "samples": 1200}
BOUND = {"bound": "measured", "loss_bound": 0.01, "confidence": 0.95, "validation_rows": 500, "lost_rows": 1}
SIMULATION = {"passed": True, "mismatches": 0, "simulator": "icarus"}
AREA = {
    "device": "ice40up5k",
    "tool_version": "yosys 0.1",
    "luts": 1234,
    "ffs": 56,
    "brams": 0,
    "fmax_mhz": 50.0,
}


def sheet(core, facts=None):
    return data_sheet_text(core.spec, known_facts(core.model, facts))


def parsed(text):
    return SyntaxTreeNode(MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text))


def rendered_rows(text):
    """Every table row, as the text that a reader sees in its cells."""
    return [
        ["".join(part.content for part in cell.children[0].children) for cell in node.children]
        for node in parsed(text).walk()
        if node.type == "tr"
    ]


def values(text):
    return {row[0]: row[1] for row in rendered_rows(text) if len(row) == 2}


def test_what_is_unknown_is_not_measured(serial_core):
    text = sheet(serial_core)
    assert values(text)["Accuracy"] == values(text)["Simulation against the golden model"] == "not measured"
    assert "The bounds are not measured" in text
    assert "Area and Fmax are not measured" in text
    assert values(text)["Model hash"] == serial_core.model.hash
    assert values(text)["Latency"].startswith(f"{serial_core.manifest['latency_cycles']} cycles")


def test_facts_reach_the_sheet(serial_core):
    text = sheet(serial_core, ACCURACY | BOUND | SIMULATION | AREA | {"luts": np.int64(1234)})
    shown, interval = values(text), serial_core.manifest["interval_cycles"]
    assert (shown["Accuracy"], shown["Accuracy before quantization"]) == ("91.25% on 1,200 rows", "92.50%")
    assert (shown["Device"], shown["Tools"], shown["LUTs"]) == ("ice40up5k", "yosys 0.1", "1,234")
    assert (shown["Block RAMs"], shown["Carry cells"]) == ("0", "not measured")
    assert shown["Rate"].endswith(f"{round(50e6 / interval):,} a second at 50 MHz")
    assert "with confidence 95%, the error on new rows rises by at most 1.00 percentage points" in text
    assert "1 of 500 validation rows" in text


def test_the_time_to_an_answer_is_called_an_estimate_unless_the_core_was_placed(serial_core):
    placed = values(sheet(serial_core, AREA | {"latency_ns": 14.5}))
    assert (placed["Fmax"], placed["Latency at that clock rate"]) == ("50 MHz", "14.5 ns")
    unplaced = values(sheet(serial_core, {"luts": 9, "estimated_fmax_mhz": 201.3, "latency_ns": 9.9}))
    assert unplaced["Fmax"].startswith("about 201 MHz: an estimate")
    assert unplaced["Latency at that clock rate"] == "9.9 ns, an estimate"


def test_bad_news_is_not_hidden(serial_core):
    shown = values(sheet(serial_core, SIMULATION | AREA | {"passed": False, "fits": False}))
    assert shown["Simulation against the golden model"].startswith("FAILED")
    assert "does not fit" in shown["Device"]


def test_bounds_come_from_the_model_too(serial_core):
    def sheet_with(provenance):
        return sheet(Core(replace(serial_core.model, provenance=provenance)))

    assert "promises nothing for other rows" in sheet_with({"widths": BOUND | {"bound": "worst"}})
    assert "Not applicable" in sheet_with({"trained_for_width": True})
    assert "The bounds are not measured" in sheet_with({"widths": BOUND | {"loss_bound": "edited"}})


def test_only_the_models_own_row_of_a_bounds_table_is_shown():
    core = Core(random_network(0).quantize(int_bits=3, frac_bits=1))
    rows = [{"int_bits": 3, "frac_bits": bits, "best": 0.1, "worst": 0.5 - bits / 10} for bits in range(3)]
    assert "from 10.00% to 40.00%" in sheet(core, {"rows": rows, "row_shift": True})
    assert "The bounds are not measured" in sheet(core, {"rows": rows, "row_shift": False})


@pytest.mark.parametrize("facts", [{"accuracy": 97.5}, {"luts": "many"}, {"fmax_mhz": float("nan")}, [1]])
def test_a_bad_fact_is_refused_before_anything_is_written(facts, serial_core, tmp_path):
    with pytest.raises(InputError, match="must be"):
        serial_core.write(tmp_path, facts=facts)
    assert not list(tmp_path.iterdir())


def test_the_byte_map():
    columns = [
        NumericColumn(name="volts", bytes=2, signed=True, fraction_bits=4, nullable=True),
        CategoryColumn(name="gear", categories=("low", "high")),
        NumericColumn(name="count", bytes=6),
    ]
    rows = rendered_rows(sheet(Core(model_of(columns, ["stop", "go"]), beat_bytes=4, scores=True)))
    assert ["0 to 1", "volts", "signed", "2^-4", "-2048 to 2047.875", "32767", "VOLTS"] in rows
    assert ["2", "gear", "category, unused", "", "0 to 2", "none", "GEAR"] in rows
    assert ["3 to 8", "count", "unsigned, unused", "1", f"0 to {2**48 - 1}", "none", "COUNT"] in rows
    assert ["1", "high"] in rows
    assert ["1", "go", "GO"] in rows
    widths = {row[0]: row[2] for row in rows if row[0].endswith("tdata")}
    assert widths == {"s_axis_tdata": "32", "m_axis_tdata": "24"}


def test_awkward_names_stay_text(awkward_core):
    text = sheet(awkward_core, AREA | {"device": "<script>"})
    rows = rendered_rows(text)
    for index, name in enumerate(AWKWARD_NAMES):
        start = [str(index), name.replace("\n", "\\n")]
        assert sorted(len(row) for row in rows if row[:2] == start) == [2, 3, 7]  # category, label, column
    assert not {node.type for node in parsed(text).walk()} & {"html_inline", "html_block", "link", "s"}


def test_a_new_area_replaces_all_of_the_old_one_and_keeps_the_rest(serial_core, tmp_path):
    others = ACCURACY | BOUND | SIMULATION
    area = {"device": "xc7", "tool_version": "yosys 0.2", "luts": 7}
    serial_core.write(tmp_path, facts=others | AREA)
    renew_area(tmp_path, serial_core.spec, serial_core.verilog, area)
    assert (tmp_path / "datasheet.md").read_text() == sheet(serial_core, others | area)

    renew_area(tmp_path, serial_core.spec, serial_core.verilog + "// edited\n", area)
    assert (tmp_path / "datasheet.md").read_text() == sheet(serial_core, ACCURACY | BOUND | area)


def test_a_new_core_inherits_no_facts(serial_core, parallel_core, tmp_path):
    serial_core.write(tmp_path, facts=ACCURACY)
    stale = (tmp_path / "facts.json").read_bytes()
    with pytest.warns(BncWarning, match="made for the earlier core"):
        parallel_core.write(tmp_path)
    assert b"accuracy" not in (tmp_path / "facts.json").read_bytes()

    (tmp_path / "facts.json").write_bytes(stale)
    renew_area(tmp_path, parallel_core.spec, parallel_core.verilog, AREA)
    assert (tmp_path / "datasheet.md").read_text() == sheet(parallel_core, AREA)


def test_compile_and_then_synth_fill_the_sheet(tmp_path):
    def command(*arguments):
        result = CliRunner().invoke(cli, [*map(str, arguments), "--json"], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    data, folder = tmp_path / "rows.csv", tmp_path / "out"
    data.write_text(
        "x,y\n" + "".join(f"{row % 7},{'ab'[row % 7 > 3 or row % 11 == 0]}\n" for row in range(2400))
    )
    options = ["--structure", "naive", "--objective", "likelihood", "--simulator", "amaranth", "--no-synth"]
    compiled = command("compile", data, "-o", folder, *options)
    before = (folder / "datasheet.md").read_text()
    assert values(before)["Accuracy"] == f"{compiled['accuracy']:.2%} on {compiled['samples']} rows"
    assert "Measured bound" in before

    synthesis = ["synth", folder, "--device", "ice40up5k", "--no-place-and-route"]
    area = command(*synthesis)
    after = (folder / "datasheet.md").read_text()
    assert after.partition("## Area")[0] == before.partition("## Area")[0]
    assert [values(after)[key] for key in ("Device", "Tools", "LUTs")] == [
        *("ice40up5k", area["tool_version"], str(area["luts"]))
    ]

    (folder / "facts.json").write_text('{"format_version": 1, "accur')
    with pytest.warns(BncWarning, match="the data sheet is unchanged: .*facts.json is cut off"):
        assert command(*synthesis) == area
    assert (folder / "datasheet.md").read_text() == after
