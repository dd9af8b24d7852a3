"""Yosys's two provers: its SAT solver for a step or two, and the ABC inside it for all time."""

from collections.abc import Sequence
from pathlib import Path

from bnc_hw.errors import ToolError
from bnc_hw.tools.programs import run_yosys, work_folder

# Whatever an excerpt leaves undriven, and whatever the Verilog leaves undefined, may be anything at any time.
_JOIN = """
read_json core.json
read_rtlil monitor.il
hierarchy -top monitor
proc -noopt
flatten -noscopeinfo
opt_clean
memory_map
setundef -undriven -undef
setundef -anyseq
"""
_TO_GATES = "techmap; aigmap; opt_clean"


def _run(core: str, monitor: str, script: str, folder: Path) -> str:
    (folder / "core.json").write_text(core, encoding="utf-8", newline="\n")
    (folder / "monitor.il").write_text(monitor, encoding="utf-8", newline="\n")
    return run_yosys(_JOIN + script, folder)


def to_aiger(core: str, monitor: str) -> str:
    """A `Design`'s excerpt under its monitor, in ASCII AIGER."""
    with work_folder() as folder:
        _run(core, monitor, f"{_TO_GATES}; write_aiger -ascii -symbols both.aag", folder)
        return (folder / "both.aag").read_text(encoding="utf-8")


def follows_from_any_state(core: str, monitor: str, *, cycles: int) -> bool:
    """Whether, from any state, `broken` is low in the last of some cycles that all have `assumed` high."""
    sat = f"sat -seq {cycles} -set assumed 1 -prove broken 0 -prove-skip {cycles - 1}"
    with work_folder() as folder:
        log = _run(core, monitor, f"setattr -unset init; opt_clean; {sat}", folder)
    return "no model found: SUCCESS!" in log


def reachability(
    core: str, monitor: str, rules: Sequence[str], *, seconds: int
) -> dict[str, tuple[str, int]]:
    """Property-directed reachability of each bit of the monitor's one output, which `rules` names.

    Each answer is "UNSAT" (never high), "SAT" and the first cycle, or "UNK" and the cycles that were cleared.
    """
    commands = ["strash", "&get -n"]
    for index, rule in enumerate(rules):
        others = [f"zeropo -N {other}" for other in range(len(rules)) if other != index]
        commands += ["read_aiger both.aig", *others, "orpos", f"pdr -T {seconds}", f"write_status {rule}.txt"]
    with work_folder() as folder:
        # Yosys starts ABC only to map logic. So it gets one gate, which the script sets aside and hands back.
        (folder / "gate.v").write_text("module gate(input a, b, output y); assign y = a & b; endmodule\n")
        (folder / "prove.abc").write_text("\n".join([*commands, "&put", ""]), newline="\n")
        script = f"""
            {_TO_GATES}; write_aiger -zinit both.aig
            design -reset; read_verilog gate.v; simplemap; abc -script prove.abc
        """
        _run(core, monitor, script, folder)
        answers = {rule: (folder / f"{rule}.txt").read_text().split() for rule in rules}
    return {rule: _answer(words) for rule, words in answers.items()}


def _answer(words: Sequence[str]) -> tuple[str, int]:
    if len(words) < 2 or words[0] not in ("snl_SAT", "snl_UNSAT", "snl_UNK"):
        raise ToolError(f"ABC gave an answer that is not understood: {' '.join(words)[:100]!r}")
    return words[0].removeprefix("snl_"), int(words[1])
