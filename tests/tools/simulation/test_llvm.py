"""Our own compiled simulator, against Icarus on Verilog's operators and against CXXRTL on whole runs."""

import ctypes
import json
import random
import subprocess

import numpy as np
import pytest

from bnc_hw import CheckError, Core, ToolError
from bnc_hw.sim import llvm_bench
from bnc_hw.sim.llvm_model import Model
from bnc_hw.tools.programs import run_yosys
from bnc_hw.tools.simulation import loads
from bnc_hw.tools.simulation.cxxrtl import flattened
from bnc_hw.tools.simulation.llvm import flat_module
from bnc_hw.tools.simulation.simulate import verilog_bench
from tests.tools.planted import edited, rewired

BITS = 200
WIDTHS = (1, 2, 7, 62, 63, 64, 65, 126, 127, 128, 150)
BINARY = ("+", "-", "&", "|", "^", "~^", "<", "<=", ">", ">=", "==", "!=", "&&", "||")
ANY_SIGN = [f"{{a}} {sign} {{b}}" for sign in BINARY]
ANY_SIGN += [f"{sign}{{a}}" for sign in ["+", "-", "~", "!", "&", "|", "^", "~^"]] + ["x[0] ? {a} : {b}"]
UNSIGNED = [
    "{a} >> y[2:0]",
    "{a} >> y[5:0]",
    "{a} >> y[7:0]",
    "{a} << y[7:0]",
    "{{{a}, {{70{{y[3]}}}}, 2'b10, {b}}}",
]


def operator_lines(rng):
    """Each operator several times, on slices of the inputs whose widths lie on and beside a word's."""
    for number, form in enumerate(4 * (ANY_SIGN + UNSIGNED)):
        a, b = (f"{name}[{rng.randrange(50)} +: {rng.choice(WIDTHS)}]" for name in "xy")
        if form in ANY_SIGN and rng.random() < 0.5:
            a, b = f"$signed({a})", f"$signed({b})"
        yield f"o{number}", rng.choice(WIDTHS), form.format(a=a, b=b)


@pytest.mark.parametrize("optimize", [False, True])
def test_every_operator_agrees_with_icarus(tmp_path, optimize):
    rng = random.Random(optimize)
    lines = list(operator_lines(rng))
    ports = "".join(f", output [{width - 1}:0] {name}" for name, width, _ in lines)
    body = "".join(f"assign {name} = {value};\n" for name, _, value in lines)
    (tmp_path / "core.v").write_text(
        f"module core(input aclk, input [{BITS - 1}:0] x, y{ports});\n{body}endmodule\n"
    )
    corners = [0, 1, (1 << BITS) - 1]
    inputs = [(x, y) for x in corners for y in corners] + [
        (rng.getrandbits(BITS), rng.getrandbits(BITS)) for _ in range(30)
    ]
    show = f'#1 $display("{" %0d" * len(lines)}", {", ".join(f"core.{name}" for name, _, _ in lines)});'
    steps = "".join(f"x = {BITS}'d{x}; y = {BITS}'d{y}; {show}\n" for x, y in inputs)
    (tmp_path / "bench.v").write_text(
        f"module bench; reg [{BITS - 1}:0] x, y; core core(.x(x), .y(y));\ninitial begin {steps}end endmodule"
    )
    printed = subprocess.check_output(
        "iverilog bench.v core.v && vvp a.out", shell=True, cwd=tmp_path, text=True
    )

    run_yosys(flattened("core", ["core.v"]) + "write_json core.json", tmp_path)
    model = Model(
        json.loads((tmp_path / "core.json").read_text())["modules"]["top"], "aclk", optimize=optimize
    )
    state, tick = model.initial.copy(), ctypes.CFUNCTYPE(None, ctypes.c_void_p)(model.address)
    words = {name: state[port.start :][: -(-port.bits // 64)] for name, port in model.ports.items()}
    for values, expected in zip(inputs, printed.splitlines(), strict=True):
        for name, value in zip("xy", values, strict=True):
            words[name][:] = np.frombuffer(value.to_bytes(words[name].nbytes, "little"), np.uint64)
        tick(state.ctypes.data)
        for line, due in zip(lines, expected.split(), strict=True):
            assert int.from_bytes(words[line[0]].tobytes(), "little") == int(due), line


def test_a_whole_run_leaves_the_traces_that_cxxrtl_does_whether_or_not_blocks_sleep(model, rows, tmp_path):
    core = Core(model, reloadable=True, scores=True, beat_bytes=2)
    phases = [
        each.phase for each in loads.scenarios(core.spec, model.layout.codes(rows), stress_samples=40, seed=0)
    ]
    theirs = verilog_bench(core.spec, {"core.v": core.verilog}, "cxxrtl")(phases, tmp_path, False)
    module = flat_module(tmp_path, core.spec.name, ["core.v"])
    for sleeps in False, True:
        ours = llvm_bench.play(Model(module, "aclk", optimize=False, sleeps=sleeps), phases, [0, len(phases)])
        assert len(ours) == len(phases) and ours == theirs


@pytest.mark.parametrize(
    ("last", "reason"),
    [
        ("last & aclk", "reads the clock"),
        ("last & m_axis_tlast", "a combinational loop"),
        ("last * valid", "mul cell"),
    ],
)
def test_logic_that_it_cannot_run_is_refused(cores, rows, last, reason):
    with pytest.raises(ToolError, match=f"{reason}.*--simulator cxxrtl or icarus"):
        rewired(cores["parallel"], last=last).simulate(rows, simulator="llvm")


@pytest.mark.parametrize("edge", ["negedge aclk", "posedge aresetn"])
def test_a_register_on_another_edge_is_refused(cores, rows, edge):
    with pytest.raises(ToolError, match="a second clock, or a falling edge"):
        edited(cores["parallel"], "posedge aclk", edge, count=1).simulate(rows, simulator="llvm")


def test_by_default_another_simulator_takes_what_it_cannot_run(cores, rows, monkeypatch):
    monkeypatch.setattr("bnc_hw.tools.simulation.cxxrtl.find_compiler", lambda: None)
    report = rewired(cores["parallel"], last="last * valid").simulate(rows[:4])
    assert (report.simulator, report.mismatches) == ("icarus", 0)


@pytest.mark.parametrize(
    ("pattern", "replacement", "port"),
    [
        ("m_axis_tlast", "other", "m_axis_tlast"),
        (r"\[\d+:0\] s_axis_tdata", "[3:0] s_axis_tdata", "s_axis_tdata"),
    ],
)
def test_a_missing_or_narrow_port_is_named(cores, rows, pattern, replacement, port):
    with pytest.raises(CheckError, match=f"lacks the .*port {port}"):
        edited(cores["parallel"], pattern, replacement, count=0).simulate(rows, simulator="llvm")
