import os
import re
import sys
from pathlib import Path

import pytest

from bnc_hw import Core
from tests.export.cases import AWKWARD_NAMES, run, run_icarus
from tests.networks import probing_codes, raw_rows

REPOSITORY = Path(__file__).parents[2]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def fusesoc(folder, target, core, **options):
    (folder / "fusesoc.conf").write_text("[main]\ncache_root = cache\n")
    command = ["--config", "fusesoc.conf", "--cores-root", ".", "run", "--target", target, core]
    return run(sys.executable, "-m", "fusesoc.main", *command, cwd=folder, **options)


def test_another_process_in_another_place_writes_the_same_bytes(awkward_core, tmp_path):
    facts = {"accuracy": 0.5, "luts": 9, "bitstream": str(tmp_path / "top.bin")}
    awkward_core.write(tmp_path / "first", facts=facts)
    script = f"""
import bnc_hw
bnc_hw.Core(bnc_hw.load("first/model.json"), name="no").write("second", facts={dict(reversed(facts.items()))})
"""
    run(sys.executable, "-c", script, cwd=tmp_path, env=os.environ | {"PYTHONHASHSEED": "7"})
    files = contents(tmp_path / "first")
    assert files == contents(tmp_path / "second")
    assert set(files) == {
        *("no.v", "no_tb.v", "no.h", "no.core", "no.c", "no_pkg.vhd", "no.xdc"),
        *("datasheet.md", "model.json", "core.json", "facts.json", ".bnc-hw-checksums"),
    }
    for content in files.values():
        assert not re.search(rb"\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d|site-packages|\.py\b", content)
        assert bytes(tmp_path) not in content
        assert bytes(REPOSITORY) not in content


def test_names_and_labels_get_into_the_verilog_only_as_identifiers(awkward_core, tmp_path):
    awkward_core.write(tmp_path)
    text = "".join((tmp_path / name).read_text(encoding="ascii") for name in ("no.v", "no_tb.v"))
    assert {name for name in AWKWARD_NAMES if name in text and not name.isidentifier()} <= {"*/", ""}
    assert "class6_synthesis_translate_off_sum" in text
    assert "translate_off" not in "".join(re.findall(r"//.*|/\*.*", text))
    assert Core.open(tmp_path).model.classes == AWKWARD_NAMES


def test_every_port_carries_its_vivado_interface(parallel_core, serial_core):
    expected = {
        "aclk": "xilinx.com:signal:clock:1.0 aclk CLK",
        "aresetn": "xilinx.com:signal:reset:1.0 aresetn RST",
    }
    for bus in ("s_axis", "m_axis"):
        for role in ("TDATA", "TVALID", "TREADY", "TLAST"):
            expected[f"{bus}_{role.lower()}"] = f"xilinx.com:interface:axis:1.0 {bus} {role}"

    def attached(attribute, verilog):
        pattern = rf'\(\* {attribute} = "(.*)" \*\)\n(?: *\(\*.*\n)* *(?:in|out)put +wire (?:\[.*\] )?(\w+)'
        found = re.findall(pattern, verilog)
        assert len(found) == verilog.count(attribute)
        return {port: value for value, port in found}

    for core in (parallel_core, serial_core):
        assert attached("X_INTERFACE_INFO", core.verilog) == expected
        assert attached("X_INTERFACE_PARAMETER", core.verilog) == {
            "aclk": "ASSOCIATED_BUSIF s_axis:m_axis, ASSOCIATED_RESET aresetn",
            "aresetn": "POLARITY ACTIVE_LOW",
        }


def test_the_constraint_names_the_clock_port(parallel_core, tmp_path):
    parallel_core.write(tmp_path)
    commands = [line for line in (tmp_path / "fast.xdc").read_text().splitlines() if not line.startswith("#")]
    (port,) = re.fullmatch(r"create_clock -name \w+ -period [\d.]+ \[get_ports (\w+)\]", *commands).groups()
    assert f"always @(posedge {port})" in parallel_core.verilog


def test_fusesoc_runs_both_targets_and_reports_their_failure(awkward_core, tmp_path):
    awkward_core.write(tmp_path / "core")
    assert "%Warning" not in fusesoc(tmp_path, "lint", "bnc_hw:cores:no").stdout
    assert "PASS no_tb" in fusesoc(tmp_path, "sim", "bnc_hw:cores:no").stdout

    broken, count = re.subn(r"\.o_last\(m_axis_tlast\)", ".o_last()", awkward_core.verilog)
    assert count == 1
    (tmp_path / "core/no.v").write_text(broken)
    for target, complaint in ("lint", "UNDRIVEN"), ("sim", "FAIL no_tb"):
        done = fusesoc(tmp_path, target, "bnc_hw:cores:no", check=False)
        assert done.returncode != 0
        assert complaint in done.stdout


def test_the_waivers_end_with_the_core(parallel_core, tmp_path):
    parallel_core.write(tmp_path)
    top = '`include "fast.v"\nmodule top(input [3:0] a, output [1:0] b);\n  assign b = a;\nendmodule\n'
    (tmp_path / "top.v").write_text(top)
    done = run("verilator", "--lint-only", "--top-module", "top", "top.v", cwd=tmp_path, check=False)
    assert re.findall(r"%Warning-WIDTH\w*: ([\w.]+)", done.stdout) == ["top.v"]


PAIR_CORE = """CAPI=2:
name: ::pair:0
filesets:
  rtl: {files: [pair.v], file_type: verilogSource, depend: ["bnc_hw:cores:fast", "bnc_hw:cores:lean"]}
targets:
  sim: {filesets: [rtl], toplevel: pair, flow: sim, flow_options: {tool: icarus}}
"""
FEEDER = """
  reg [{bits}-1:0] {name}_beats = {bits}'h{beats};
  integer {name}_left = {count};
  wire {name}_ready, {name}_valid;
  wire [7:0] {name}_class;
  {name} {name}_core(
    .aclk(clock), .aresetn(resetn), .s_axis_tdata({name}_beats[{width}-1:0]), .s_axis_tlast(1'b0),
    .s_axis_tvalid(resetn && {name}_left > 0), .s_axis_tready({name}_ready),
    .m_axis_tdata({name}_class), .m_axis_tvalid({name}_valid), .m_axis_tready(1'b1), .m_axis_tlast());
  always @(posedge clock) if (resetn) begin
    if ({name}_ready) {name}_beats <= {name}_beats >> {width};
    if ({name}_ready) {name}_left <= {name}_left - 1;
    if ({name}_valid) $display("{name} says %0d", {name}_class);
  end
"""


@pytest.mark.parametrize("through", ["icarus", "fusesoc"])
@pytest.mark.filterwarnings("ignore:column .* has categories unknown")
def test_a_core_of_each_architecture_in_one_design(through, parallel_core, serial_core, tmp_path):
    feeders, expected = [], {}
    for core in (parallel_core, serial_core):
        name, spec = core.spec.name, core.spec
        core.write(tmp_path / name)
        rows = raw_rows(core.model.layout, probing_codes(core.model)[:40])
        expected[name] = [str(label) for label in core.model.predict(rows)]
        assert len(set(expected[name])) > 1
        stream = b"".join(core.pack(rows))
        sizes = {"bits": 8 * len(stream), "count": len(rows) * spec.beats, "width": 8 * spec.beat_bytes}
        feeders.append(FEEDER.format(name=name, beats=stream[::-1].hex(), **sizes))
    (tmp_path / "pair.core").write_text(PAIR_CORE)
    (tmp_path / "pair.v").write_text(f"""module pair;
      reg clock = 0, resetn = 0;
      initial repeat (2000) #5 clock = !clock;
      initial #12 resetn = 1;
      {"".join(feeders)}
    endmodule
    """)
    if through == "icarus":
        output = run_icarus(tmp_path, "pair.v", "fast/fast.v", "lean/lean.v").stdout
    else:
        output = fusesoc(tmp_path, "sim", "::pair").stdout
    assert {name: re.findall(rf"{name} says (\w+)", output) for name in expected} == expected
