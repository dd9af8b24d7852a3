"""No module and no folder imports itself in a circle, not even inside a function or for type checking."""

import ast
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


def check_for_circles(modules):
    """Among the modules, and among the parts of each folder."""
    by_module, by_part = defaultdict(set), defaultdict(set)
    for module, text in modules.items():
        for dotted in imported_names(text):
            name = tuple(dotted.split("."))
            other = name if name in modules else name[:-1]
            by_module[module] |= {other} - {module}
            depth = 1 + sum(module[: n + 1] == other[: n + 1] for n in range(len(module)))
            if min(len(module), len(other)) >= depth:
                by_part[module[:depth]].add(other[:depth])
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
