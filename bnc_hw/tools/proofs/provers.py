"""The ABC inside Yosys, as a model checker and as a SAT solver. Only its word for a proof counts as one."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from bnc_hw.errors import ToolError
from bnc_hw.tools.programs import run_yosys, work_folder
from bnc_hw.tools.proofs.results import ProofFailed
from bnc_hw.tools.proofs.symbolic.terms import Term, Terms, X

MAX_SECONDS = 120  # for each rule. They take a fraction of a second
MAX_CONFLICTS = 5_000_000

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
techmap; aigmap; opt_clean
write_aiger -zinit both.aig
design -reset
"""


class Answer(NamedTuple):
    """`status` is "UNSAT" (never high), "SAT" (high in `cycle`) or "UNK" (not high up to `cycle`)."""

    status: str
    cycle: int
    inputs: str  # that make it high, as zeros and ones


def _run_abc(commands: Sequence[str], folder: Path, before: str = "") -> None:
    # Yosys starts ABC only to map logic. So it gets one gate, which the script sets aside and hands back.
    (folder / "gate.v").write_text("module gate(input a, b, output y); assign y = a & b; endmodule\n")
    (folder / "prove.abc").write_text("\n".join(["strash", "&get -n", *commands, "&put", ""]), newline="\n")
    run_yosys(f"{before}\nread_verilog gate.v; simplemap; abc -script prove.abc", folder)


def read_answer(path: Path) -> Answer:
    words = path.read_text().split() if path.exists() else []
    if len(words) < 2 or words[0] not in ("snl_SAT", "snl_UNSAT", "snl_UNK"):
        raise ToolError(f"ABC gave an answer that is not understood: {' '.join(words)[:100]!r}")
    return Answer(words[0].removeprefix("snl_"), int(words[1]), words[-1])


def reachability(core: str, monitor: str, rules: Sequence[str]) -> dict[str, Answer]:
    """Property-directed reachability of each bit of the monitor's one output, which `rules` names."""
    commands = []
    for index, rule in enumerate(rules):
        others = [f"zeropo -N {other}" for other in range(len(rules)) if other != index]
        commands += [
            "read_aiger both.aig",
            *others,
            "orpos",
            f"pdr -T {MAX_SECONDS}",
            f"write_status {rule}.txt",
        ]
    with work_folder() as folder:
        (folder / "core.json").write_text(core, encoding="utf-8", newline="\n")
        (folder / "monitor.il").write_text(monitor, encoding="utf-8", newline="\n")
        _run_abc(commands, folder, _JOIN)
        return {rule: read_answer(folder / f"{rule}.txt") for rule in rules}


def solve(blif: str) -> Answer:
    """Whether the one output of this logic can be high."""
    with work_folder() as folder:
        (folder / "goal.blif").write_text(blif, newline="\n")
        _run_abc(
            ["read_blif goal.blif", "strash", f"iprove -L {MAX_CONFLICTS}", "write_status goal.txt"], folder
        )
        return read_answer(folder / "goal.txt")


def satisfy(terms: Terms, goal: Term, free: Collection[Term]) -> dict[Term, int] | None:
    """Values that make `goal` high, or None if there are none. The `free` terms count as variables."""
    if goal <= X:
        return {} if goal else None
    cone = terms.cone([goal], free)
    inputs = [term for term in cone if term in free or not terms.inputs[term]]
    lines = [".model goal", f".inputs {' '.join(f'n{term}' for term in inputs)}", ".outputs goal"]
    for term in sorted(set(cone).difference(inputs)):
        width = len(terms.inputs[term])
        lines.append(f".names {' '.join(f'n{bit}' for bit in terms.inputs[term])} n{term}")
        lines += [
            f"{row:0{width}b}"[::-1] + " 1" for row, high in enumerate(terms.defined_table(term)) if high
        ]
    lines += [f".names n{goal} goal", "1 1", ".end", ""]
    answer = solve("\n".join(lines))
    if answer.status == "UNK":
        raise ProofFailed(f"the SAT solver found no answer in {MAX_CONFLICTS:,} conflicts", "matches_model")
    if answer.status == "UNSAT":
        return None
    return {term: int(digit == "1") for term, digit in zip(inputs, answer.inputs, strict=False)}
