"""Running the cocotb bench on Icarus Verilog, which knows X, or on Verilator.

cocotb's own runner is passed over: it cannot run Icarus as Verilog-2005, and its children outlive a kill.
"""

import os
import re
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

import find_libpython
from cocotb_tools import config
from cocotb_tools.check_results import get_results

from bnc_hw.errors import ToolError
from bnc_hw.tools.programs import find_program, relevant_tail, run_program

OLDEST_VERILATOR = (5, 36)  # cocotb 2 builds with nothing older
_ICARUS_REMEDY = "Install Icarus Verilog: apt install iverilog, or conda install -c conda-forge iverilog"
_VERILATOR_REMEDY = "Install a recent one (conda install -c conda-forge verilator), or use another simulator"


def has_icarus() -> bool:
    return bool(shutil.which("iverilog") and shutil.which("vvp"))


def play_on_icarus(folder: Path, top: str, sources: Sequence[str], *, standard: str, waves: bool) -> None:
    """Play the phases in `folder`. `standard` is "2005" or "2012"."""
    iverilog, vvp = (find_program(name, remedy=_ICARUS_REMEDY) for name in ("iverilog", "vvp"))
    (folder / "icarus.f").write_text("+timescale+1ns/1ps\n")
    build = [iverilog, f"-g{standard}", "-f", "icarus.f", "-o", "core.vvp", "-s", top, *sources]
    if waves:
        dump = (
            f'module {top}_waves; initial begin $dumpfile("waves.vcd"); $dumpvars(0, {top}); end endmodule\n'
        )
        (folder / "waves.v").write_text(dump)
        build += ["-s", f"{top}_waves", "waves.v"]
    run_program(build, folder)
    _run_bench([vvp, "-n", "-m", config.lib_entry("vpi", "icarus"), "core.vvp"], folder, top)


def play_on_verilator(folder: Path, top: str, sources: Sequence[str], *, waves: bool) -> None:
    """Play the phases in `folder`."""
    verilator = find_program("verilator", remedy=_VERILATOR_REMEDY)
    _check_verilator_version(run_program([verilator, "--version"], folder))
    # Only the ports are made visible to cocotb, so that Verilator is free to optimize the rest.
    patterns = ("aclk", "aresetn", "?_axis_*", "s_load_*", "model_*")
    visible = [f'public_flat_rw -module "{top}" -var "{ports}"' for ports in patterns]
    (folder / "ports.vlt").write_text("\n".join(["`verilator_config", *visible, ""]))
    libraries = f"-Wl,-rpath,{config.libs_dir} -L{config.libs_dir} -lcocotbvpi_verilator"
    build: list[str | Path] = [
        *(verilator, "--cc", "--exe", "--build", "-j", "0", "--vpi", "--prefix", "Vtop", "--top-module", top),
        *("--timescale", "1ns/1ps", "-Wno-fatal", "-Wno-lint", "-Wno-style", "-LDFLAGS", libraries),
        *("-MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0"),  # cocotb sets the pace, not the model
        *(["--trace"] if waves else []),
        *(str(config.share_dir / "lib/verilator/verilator.cpp"), "ports.vlt", *sources),
    ]
    run_program(build, folder)
    tracing = ["--trace", "--trace-file", "waves.vcd"] if waves else []
    _run_bench([folder / "obj_dir/Vtop", *tracing], folder, top)


def _check_verilator_version(banner: str) -> None:
    version = re.search(r"Verilator (\d+)\.(\d+)", banner)
    if version and tuple(map(int, version.groups())) < OLDEST_VERILATOR:
        needed = "{}.{:03}".format(*OLDEST_VERILATOR)
        raise ToolError(f"{version[0]} is too old for cocotb, which needs {needed}. {_VERILATOR_REMEDY}")


def _run_bench(command: Sequence[str | Path], folder: Path, top: str) -> None:
    libpython = os.environ.get("LIBPYTHON_LOC") or find_libpython.find_libpython()
    if libpython is None:
        raise ToolError("cocotb needs Python's shared library. Install it (apt install libpython3-dev)")
    environment = {
        "GPI_USERS": f"{libpython};{config.pygpi_entry_point()}",
        "PATH": os.pathsep.join([os.environ.get("PATH", ""), str(config.libs_dir)]),  # for Windows' DLLs
        "PYGPI_PYTHON_BIN": sys.executable,
        "PYTHONPATH": os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path),
        "TOPLEVEL_LANG": "verilog",
        "COCOTB_TOPLEVEL": top,
        "COCOTB_TEST_MODULES": "bnc_hw.sim.cocotb_bench",
        "COCOTB_RESULTS_FILE": "results.xml",
        "COCOTB_LOG_LEVEL": "WARNING",
        "COCOTB_REWRITE_ASSERTION_FILES": "",
    }
    output = run_program(command, folder, env=environment)
    # The simulator exits with 0 even when the bench breaks down.
    if not (folder / "results.xml").exists() or get_results(folder / "results.xml") != (1, 0):
        raise ToolError(f"the cocotb bench broke down:\n{relevant_tail(output)}")
