"""The notebooks as files, and what they start with. nbval runs them, and test_reruns.py runs them otherwise."""

import logging
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib
import nbformat
import papermill
import pytest

import contactlib as cl
from contactlib.course import family, start
from contactlib.course.exercises.exercise import EXERCISES
from contactlib.io.memory import Container

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def tagged(path, tag):
    return [cell.source for cell in nbformat.read(path, 4).cells if tag in cell.metadata.get("tags", ())]


@each_notebook
def test_a_notebook_is_committed_with_clean_outputs(path):
    cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    assert path.stat().st_size < 1_500_000 and all(cell.execution_count for cell in cells)
    assert any("nbval-check-output" in cell.metadata.get("tags", ()) and cell.outputs for cell in cells)
    for output in (output for cell in cells for output in cell.outputs):
        assert output.get("name") != "stderr" and output.output_type != "error"
        assert not re.search(r"(?<![\w.:/])/(home|Users|root|tmp|work|usr)/", output.get("text", ""))


@each_notebook
def test_papermill_can_list_the_parameters(path):
    defaults = {name: about["default"] for name, about in papermill.inspect_notebook(path).items()}
    assert {"scale": '"quick"', "device": '"auto"', "seed": "0", "output_dir": '"out"'}.items() <= defaults.items()


def test_every_exercise_stands_once_in_the_notebooks_as_its_source_has_it():
    fill_exercises = runpy.run_path(str(NOTEBOOKS[0].parents[1] / "scripts/course.py"))["fill_exercises"]
    for path in NOTEBOOKS:
        fill_exercises(notebook := nbformat.read(path, 4))
        assert notebook == nbformat.read(path, 4), f"{path.name}: run make refresh"
    assert sorted(cell.split()[-3] for path in NOTEBOOKS for cell in tagged(path, "exercise")) == sorted(EXERCISES)


def test_the_students_copy_has_every_exercise_and_no_solution(tmp_path, shell):
    assert shell("course", tmp_path, "--no-solutions")[0] == 0
    for path in NOTEBOOKS:
        copy = "\n".join(cell.source for cell in nbformat.read(tmp_path / path.name, 4).cells)
        assert tagged(tmp_path / path.name, "exercise") == tagged(path, "exercise")
        assert len(tagged(path, "solution")) == len(tagged(path, "exercise") + tagged(path, "experiment"))
        assert not any(solution in copy for solution in tagged(path, "solution"))


@each_notebook
def test_a_lesson_links_to_the_next_and_to_nothing_that_is_missing(path):
    cells, following = nbformat.read(path, 4).cells, NOTEBOOKS[NOTEBOOKS.index(path) + 1 :]
    assert not following or f"({following[0].name})" in cells[-1].source
    links = re.findall(
        r"\]\((?!https:)([^)]+)\)", "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    )
    assert links and all((path.parent / link).exists() for link in links)


def test_a_lesson_that_needs_a_family_refuses_a_lone_sequence():
    assert family("1ctfA").id == "1ctfA"
    with pytest.raises(cl.ContactlibError, match="1s40A has 1: try"):
        family("1s40A")


def test_the_case_studies_send_a_sequence_only_when_use_colabfold_is_true(monkeypatch):
    (path,), sent, names = [one for one in NOTEBOOKS if one.name.startswith("10")], [], {}
    (definition,) = [cell.source for cell in nbformat.read(path, 4).cells if "def predictions_for" in cell.source]
    monkeypatch.setattr(cl, "search", lambda query, method: sent.append(query) or cl.Alignment.from_sequence(query))
    exec("\n".join([*tagged(path, "imports"), *tagged(path, "parameters"), definition]), names)
    domain = cl.casp12_domain("T0869-D1")

    def predict(use_colabfold):
        names["use_colabfold"] = use_colabfold
        return names["predictions_for"](domain.name, domain)

    with pytest.raises(cl.ContactlibError, match="True or False"):
        predict("False")
    assert predict(False) and sent == []
    assert predict(True) and sent == [domain.sequence]


def test_stamping_puts_the_address_into_the_badges_and_every_notebook(tmp_path):
    root = NOTEBOOKS[0].parents[1]
    for folder in ("notebooks", "scripts"):
        shutil.copytree(root / folder, tmp_path / folder, ignore=shutil.ignore_patterns("out"))
    shutil.copy(root / "README.md", tmp_path)
    for repository in ("first/try", "owner/name"):
        subprocess.run([sys.executable, tmp_path / "scripts/course.py", "stamp", repository], check=True)
    readme = (tmp_path / "README.md").read_text("utf-8")
    assert readme.count("/owner/name/") == 2 and "first/try" not in readme
    for path in NOTEBOOKS:
        (cell,) = tagged(tmp_path / "notebooks" / path.name, "install")
        assert 'SOURCE = "git+https://github.com/owner/name"' in cell


@pytest.fixture
def parameters(tmp_path, monkeypatch):
    monkeypatch.setattr(logging.getLogger("contactlib"), "handlers", [])
    with matplotlib.rc_context():
        yield {"scale": "quick", "device": "cpu", "seed": 0, "output_dir": tmp_path}


def test_a_sweep_keeps_the_table_of_each_target(parameters, capsys):
    folders = [start("lesson", parameters | {"targets": name}).folder.name for name in ("T1", "T2", "T3", "T2", "T1")]
    assert folders == ["lesson", "lesson-2", "lesson-3", "lesson-2", "lesson"]
    assert "goes to lesson-3" in capsys.readouterr().out


def test_a_lesson_does_not_start_where_other_notebooks_leave_it_no_room(parameters, monkeypatch):
    def start_in(limit, others):
        monkeypatch.setattr("contactlib.course.lesson.container_memory", lambda: Container(limit, 0.3e9, others))
        start("lesson", parameters)

    start_in(2e9, 0.7e9)
    start_in(1e9, 0.2e9)  # a small machine, with nothing to shut down
    with pytest.raises(cl.ContactlibError, match=r"hold 1\.3 of this machine's 2\.0 GB.*shut down"):
        start_in(2e9, 1.3e9)


@pytest.mark.parametrize(("default", "given", "taken"), [(0.5, 1, 1.0), (3, 2.0, 2), ("", 101, "101")])
def test_a_whole_number_takes_the_type_of_its_default(parameters, default, given, taken):
    names = parameters | {"In": [f"x = {default!r}", f"# Parameters\nx = {given!r}", "start()"], "x": given}
    start("lesson", names)
    assert repr(names["x"]) == repr(taken)
