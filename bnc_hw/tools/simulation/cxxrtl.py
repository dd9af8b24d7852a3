"""Simulating Verilog as compiled C++: slow to start, then fast enough for the waves of whole test sets."""

import os
import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from importlib import resources
from itertools import pairwise
from pathlib import Path

from bnc_hw.errors import ToolError
from bnc_hw.tools.programs import in_background, run_program, run_yosys, yosys_share

COMPILERS = ("g++", "clang++", "c++")


def find_compiler() -> str | None:
    return next(filter(None, map(shutil.which, [os.environ.get("CXX", ""), *COMPILERS])), None)


def play(
    folder: Path,
    top: str,
    sources: Sequence[str],
    *,
    cycles: int,
    firsts: Sequence[int],
    waves: bool,
    loads: bool,
) -> None:
    """Play the phases in `folder`. `cycles` is about how many they take.

    A process starts at each of the phases `firsts`, whose last entry is the number of phases.
    `loads` says that a phase has an image for the load port.
    """
    compiler = find_compiler()
    if compiler is None:
        raise ToolError(
            f"CXXRTL needs a C++ compiler, and none of {', '.join(COMPILERS)} is on PATH. "
            "Install one (apt install g++), or name it in CXX"
        )
    writing = "opt_clean; write_cxxrtl -g4" if waves else "opt_clean -purge; write_cxxrtl -g0"
    run_yosys(f"{flattened(top, sources)}{writing} core.cpp", folder)
    for name in ("cxxrtl_driver.cpp", "cxxrtl_slices.h"):
        (folder / name).write_bytes(resources.files("bnc_hw.sim").joinpath(name).read_bytes())
    headers = yosys_share() / "include/backends/cxxrtl/runtime"
    # A read past a memory's end is harmless while nothing uses its value, so it must not abort.
    options = ["-std=c++14", "-w", "-DNDEBUG", "-DCXXRTL_NDEBUG", *_effort(cycles)]
    options += [f"-D{macro}" for macro, wanted in {"WAVES": waves, "LOADS": loads}.items() if wanted]
    # g++ frees its garbage only when its heap has doubled, 200 MB more on a wide core. clang ignores this.
    options += ["--param", "ggc-min-expand=30"]
    run_program([compiler, *options, "-I", headers, "cxxrtl_driver.cpp", "-o", "driver"], folder)

    def run(first: int, stop: int) -> None:
        run_program([folder / "driver", str(first), str(stop)], folder, name="the CXXRTL simulation")

    with ExitStack() as stack:
        for process in [stack.enter_context(in_background(run, *span)) for span in pairwise(firsts)]:
            process.result()


def _effort(cycles: int) -> list[str]:
    """The compiler's options. Its time and the run's both grow with the core, so the cycles decide.

    CXXRTL forces its operators inline into one function, on which g++ can then spend ten minutes.
    """
    if cycles > 1_000_000:
        return ["-O1"]
    no_forced_inlining = "-D__always_inline__=__unused__"
    return ["-O1", "-fno-inline", no_forced_inlining] if cycles > 20_000 else ["-O0", no_forced_inlining]


def flattened(top: str, sources: Sequence[str]) -> str:
    """The Yosys script that gives one module, `top`, for a simulator that has no X.

    As random bits rather than zeros, whatever is undefined shows up as a wrong result.
    """
    return f"""
        read_verilog -nomem2reg {" ".join(sources)}
        hierarchy -check -top {top}
        rename -top top
        proc
        flatten
        memory_collect
        setundef -undriven -init -params -random 1
    """
