"""The rules of docs/design.md."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import contactlib as cl

ROOT = Path(__file__).parents[1]
LAYERS = ["types", "files", "methods", "workflows", "doors"]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            yield node.module
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


GRAPH = {f"contactlib.{path.parent.name}.{path.stem}": set(imports(path)) for path in ROOT.glob("contactlib/*/*.py")}


def test_modules_import_only_downwards_and_never_in_a_circle():
    for module, used in GRAPH.items():
        layer = LAYERS.index(module.split(".")[1])
        assert all(LAYERS.index(name.split(".")[1]) <= layer for name in used if name.startswith("contactlib.")), module
        assert layer >= 2 or not any(name.startswith("torch") for name in used), module
    TopologicalSorter(GRAPH).prepare()


def test_every_public_name_loads_and_is_in_the_reference():
    reference = (ROOT / "docs/api.md").read_text()
    assert [name for name in cl.__all__ if not getattr(cl, name).__doc__ or f"`{name}" not in reference] == []
