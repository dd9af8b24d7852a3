"""No module and no folder imports itself in a circle, not even inside a function or for type checking."""

import ast
import pkgutil
import subprocess
import sys
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FOLDERS = {"bnc_hw": ("bnc_hw",), "boards": ("bnc_hw", "boards"), "sim": ("bnc_hw", "sim")}


def sources():
    found = {}
    for folder, package in FOLDERS.items():
        for path in (ROOT / folder).rglob("*.py"):
            parts = package + path.relative_to(ROOT / folder).with_suffix("").parts
            found[parts[:-1] if path.stem == "__init__" else parts] = path.read_text(encoding="utf-8")
    return found


def imported_names(text):
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def beside_the_layers(module):
    """A stage's folder cuts across the layers: its model lies below `learn`, and its proof above `tools`."""
    if module[1:2] == ("stages",) and len(module) > 2:
        return (module[0], ".".join(module[1:4]), *module[4:])
    return module


def check_for_circles(modules):
    """Among the modules, and among the parts of each folder."""
    by_module, by_part = defaultdict(set), defaultdict(set)
    for module, text in modules.items():
        for dotted in imported_names(text):
            name = tuple(dotted.split("."))
            other = name if name in modules else name[:-1]
            by_module[module] |= {other} - {module}
            user, used = beside_the_layers(module), beside_the_layers(other)
            depth = 1 + sum(user[: n + 1] == used[: n + 1] for n in range(len(user)))
            if min(len(user), len(used)) >= depth:
                by_part[user[:depth]].add(used[:depth])
    TopologicalSorter(by_module).prepare()
    TopologicalSorter(by_part).prepare()


def test_the_package_has_no_circle():
    check_for_circles(sources())


@pytest.mark.parametrize(
    "modules",
    [
        {("p", "a"): "from p.b import x", ("p", "b"): "def f():\n    from p import a"},
        {("p", "a", "x"): "from p.b.x import f", ("p", "b", "y"): "from p.a.y import f"},
    ],
)
def test_a_circle_is_found(modules):
    with pytest.raises(CycleError):
        check_for_circles(modules)


def test_the_golden_models_need_numpy_alone():
    models = [".".join(module) for module in sources() if module[1:2] + module[3:] == ("stages", "model")]
    heavy = "{'amaranth', 'numba', 'pandas', 'scipy', 'sklearn'}"
    script = f"import sys, {', '.join(models)}; print(*{heavy} & sys.modules.keys(), end='')"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == ""


@pytest.mark.parametrize("path", sorted((ROOT / "benchmarks").glob("*.py")), ids=lambda path: path.stem)
def test_a_benchmark_imports_only_names_that_we_have(path):
    """No test runs them, and some need packages that the tests lack."""
    for name in imported_names(path.read_text(encoding="utf-8")):
        if name.startswith("bnc_hw."):
            pkgutil.resolve_name(name)
