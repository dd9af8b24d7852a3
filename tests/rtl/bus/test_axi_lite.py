"""The AXI4-Lite wrapper and a real core, against an independent master."""

import json
from pathlib import Path

from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

from tests.rtl.bus.cases import CODES, FIRST, SECOND
from tests.rtl.reloadable.cores import just_holding


def test_cocotbext_axi_finds_no_fault(tmp_path, monkeypatch):
    core = just_holding(FIRST, SECOND, bus="axi-lite", beat_bytes=2, scores=True)
    case = {"samples": [sample.tobytes().hex() for sample in core.spec.input_beats(CODES)]}
    for name, each in {"first": core, "second": core.updated(SECOND)}.items():
        results = [result.tobytes().hex() for result in each.spec.expected_results(CODES)]
        case[name] = {"results": results, "image": each.image.hex(), "hash": each.model.hash}
    assert case["first"]["results"] != case["second"]["results"]
    (tmp_path / "case.json").write_text(json.dumps(case))
    (tmp_path / "bnc.v").write_text(core.verilog)

    monkeypatch.syspath_prepend(Path(__file__).parent)
    runner, top = get_runner("icarus"), {"hdl_toplevel": "bnc_bus", "build_dir": tmp_path}
    runner.build(sources=[tmp_path / "bnc.v"], timescale=("1ns", "1ps"), **top)
    results = runner.test(test_module="axi_lite_bench", extra_env={"COCOTB_LOG_LEVEL": "WARNING"}, **top)
    assert get_results(results) == (3, 0)
