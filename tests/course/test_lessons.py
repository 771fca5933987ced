"""The notebooks as files, their exercises, and papermill. nbval runs the notebooks themselves."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import papermill
import pytest

import contactlib as cl
from contactlib.course.exercises import verdict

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
    (parameters,) = tagged(path, "parameters")
    assert {"scale", "device", "seed", "output_dir"} <= set(re.findall(r"(?m)^(\w+) =", parameters))


@each_notebook
def test_solutions_pass_their_checks_and_wrong_answers_do_not(path):
    text = "\n".join(cell.source for cell in nbformat.read(path, 4).cells)
    solutions = re.findall(r"(?s)<summary>Solution</summary>\s*```python\n(def (\w+).*?)```", text)
    assert len(solutions) == len(tagged(path, "exercise")) >= 2
    for code, name in solutions:
        exec(tagged(path, "imports")[0] + "\n" + code, namespace := {})
        assert verdict(namespace[name]) == "Correct."
        for body, expected in (("0", "Not yet"), ("None", "Not tried"), ("1 / 0", "Not yet: your function raised")):
            exec(f"def {name}(*arguments): return {body}", namespace)
            assert verdict(namespace[name]).startswith(expected)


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


def test_papermill_reruns_a_notebook_on_a_users_files(files, protein):
    parameters = {"alignment_file": "family.a3m", "native_file": "native.pdb", "model": "shallow", "output_dir": "mine"}
    papermill.execute_notebook(NOTEBOOKS[-1], None, parameters, cwd=files, progress_bar=False)
    folder = files / "mine" / NOTEBOOKS[-1].stem / "family"
    prediction = cl.read_prediction(folder / "contacts.npz")
    assert (prediction.sequence, prediction.model) == (protein.alignment.query, "shallow")
    assert cl.read_structure(folder / "model_1.pdb").sequence == protein.alignment.query


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [({"alignment_fle": "x"}, "did you mean alignment_file"), ({"use_colabfold": "no"}, "must be like its default")],
)
def test_a_bad_parameter_fails_at_once(tmp_path, parameters, cause):
    with pytest.raises(papermill.PapermillExecutionError, match=cause):
        papermill.execute_notebook(NOTEBOOKS[-1], None, parameters, cwd=tmp_path, progress_bar=False)
