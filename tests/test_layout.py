"""The rules of docs/design.md."""

import ast
import re
import subprocess
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import mypy.api
import pytest

import contactlib as cl

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("docs/*.md")])
ROWS = [
    "types",
    "io metrics",
    "homologues datasets structure restraints devices threads",
    "features folding plots",
    "network genetic",
    "prediction",
    "training",
    "experiments",
    "course cli",
    "__main__",
]
ROW = {subject: row for row, subjects in enumerate(ROWS) for subject in subjects.split()}


def module_name(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


SOURCES = {module_name(path): path.read_text() for path in ROOT.glob("contactlib/**/*.py")}
del SOURCES["contactlib"]  # it imports nothing until asked


def imports(source):
    """Every module that is reached: at the top or in a function, as ``from folder import module`` or as ``cl.name``."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            yield from (reached(node.module, alias.name) for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id == "cl":
            yield reached("contactlib", node.attr)


def reached(module, name):
    if module == "contactlib" and name in cl.__all__:
        return getattr(cl, name).__module__
    return f"{module}.{name}" if f"{module}.{name}" in SOURCES else module


def check_order(sources):
    TopologicalSorter({module: set(imports(source)) for module, source in sources.items()}).prepare()


@pytest.mark.parametrize("module", SOURCES)
def test_a_module_imports_from_its_own_folder_and_from_lower_rows(module):
    subject, used = module.split(".")[1], set(imports(SOURCES[module]))
    others = {name.split(".")[1] for name in used if name.startswith("contactlib.")} - {subject}
    assert [other for other in others if ROW[other] >= ROW[subject]] == []
    assert ROW[subject] > ROW["io"] or not any(name.startswith("torch") for name in used)


def test_nothing_is_in_a_circle():
    check_order(SOURCES)


@pytest.mark.parametrize(
    "line", ["def late():\n from contactlib.cli import main", "import contactlib.cli.main", "cl.predict('MKV')"]
)
def test_a_circle_is_caught_however_it_is_written(line):
    with pytest.raises(CycleError):
        check_order(SOURCES | {"contactlib.types.errors": line})


def test_no_module_hides_a_public_name():
    assert not set(ROW) & set(cl.__all__)


def test_every_public_name_loads_and_is_in_the_reference():
    reference = (ROOT / "docs/api.md").read_text()
    assert [name for name in cl.__all__ if not getattr(cl, name).__doc__ or f"`{name}" not in reference] == []


def test_editors_see_the_types_of_public_names():
    program = "import contactlib as cl\nlength: str = cl.meff(cl.example().alignment)"
    report, _, status = mypy.api.run(["-c", program, "--config-file", "", "--follow-imports", "silent"])
    assert status == 1 and 'expression has type "float"' in report


def test_importing_the_package_loads_nothing_heavy():
    program = "import sys, contactlib; print(sorted({'numpy', 'torch'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_lessons_and_docs_import_only_what_is_public(path):
    used = re.findall(r"(?:from|import) (contactlib[\w.]*)", path.read_text("utf-8"))
    assert set(used) <= {"contactlib", "contactlib.course"}
