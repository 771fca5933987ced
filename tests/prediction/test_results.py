"""A result folder describes one run on one protein, and nothing else is ever replaced."""

import csv
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import contactlib as cl


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def pairs(folder):
    with (folder / "pairs.csv").open() as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def models(prediction):
    return cl.fold(prediction, 3)


@pytest.fixture
def earlier(tmp_path, prediction, models):
    return cl.write_results(prediction, tmp_path / "family", models=models)


def test_a_rerun_replaces_its_earlier_run_and_nothing_else(earlier, prediction, models, protein):
    cl.write_structure(protein.structure, earlier / "model_4.pdb")
    for name in ("model_9.pdb", "model_1_refined.pdb"):
        shutil.copy(earlier / "model_1.pdb", earlier / name)
    (earlier / "notes.txt").write_text("mine")
    mine = {"model_4.pdb", "model_9.pdb", "model_1_refined.pdb", "notes.txt"}
    before = contents(earlier)
    for kept, gone in ((models[:1], {"model_2.pdb", "model_3.pdb"}), ((), {"model_1.pdb", "view.pml"})):
        assert cl.write_results(prediction, earlier, models=kept) == earlier
        before = {name: content for name, content in before.items() if name not in gone}
        assert set(contents(earlier)) == set(before)
        assert all((earlier / name).read_bytes() == before[name] for name in mine)


def test_another_protein_goes_to_the_next_name_each_time(earlier, prediction, caplog):
    before, mutant = contents(earlier), replace(prediction, sequence="W" + prediction.sequence[1:])
    assert [cl.write_results(mutant, earlier).name for _ in range(2)] == ["family-2", "family-2"]
    assert contents(earlier) == before and "goes to family-2" in caplog.text


@pytest.mark.parametrize("name", ["model_1.pdb", "pairs.csv", "view.pml", "contacts.rr", "contact.tbl", "contacts.npz"])
def test_a_users_file_in_the_way_is_kept(tmp_path, prediction, models, name):
    (folder := tmp_path / "family").mkdir()
    (folder / name).write_text("mine\n")
    assert cl.write_results(prediction, folder, models=models).name == "family-2"
    assert contents(folder) == {name: b"mine\n"}


def test_an_earlier_model_that_is_the_native_is_kept(earlier, prediction):
    before, native = contents(earlier), cl.read_structure(earlier / "model_2.pdb", prediction.sequence)
    assert cl.write_results(prediction, earlier, native).name == "family-2" and contents(earlier) == before


@pytest.mark.parametrize("name", ["family", "x" * 52, "x" * 53, "x" * 59, "x" * 80])
def test_a_folder_of_release_0_3_is_recognised(tmp_path, name):
    shutil.copy(Path(__file__).parents[1] / "released/contacts.npz", tmp_path)
    old = cl.read_prediction(tmp_path / "contacts.npz")
    cl.write_restraints(old, tmp_path)
    cl.write_structure(replace(cl.fold(old, 1)[0], name=f"{name} model 2"), tmp_path / "model_2.pdb")
    assert cl.write_results(old, tmp_path) == tmp_path and not (tmp_path / "model_2.pdb").exists()


def test_rare_letters_do_not_make_another_protein(tmp_path, prediction, models):
    sequence = "UXB" + prediction.sequence[3:]
    for _ in range(2):
        rare, model = replace(prediction, sequence=sequence), replace(models[0], sequence=sequence)
        assert cl.write_results(rare, tmp_path, models=[model]) == tmp_path


@pytest.mark.parametrize("after", [1, 8, 14])
def test_an_interruption_while_files_move_is_undone(earlier, prediction, monkeypatch, after):
    before, moves, move = contents(earlier), [], Path.replace

    def interrupted(start, end):
        move(start, end)
        moves.extend([start] if earlier in (start.parent, end.parent) else [])
        if len(moves) == after:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        cl.write_results(replace(prediction, scores=-prediction.scores), earlier)
    assert contents(earlier) == before and list(earlier.parent.iterdir()) == [earlier]


def test_another_proteins_models_are_refused(tmp_path, prediction):
    with pytest.raises(cl.ContactlibError, match="another protein"):
        cl.write_results(prediction, tmp_path / "out", models=[cl.example().structure])
    assert not list(tmp_path.iterdir())


def test_the_table_of_pairs(tmp_path, protein):
    prediction = cl.predict(protein.alignment, first_residue=-4)
    rows = pairs(cl.write_results(prediction, tmp_path, protein.structure))
    i, j = (np.array([int(row[end]) + 4 for row in rows]) for end in "ij")
    np.testing.assert_array_equal((i, j), prediction.top(3 * len(prediction)))
    assert [row["residue_j"] for row in rows] == [prediction.sequence[k] for k in j]
    probability, expected, true = (
        np.array([float(row[name] or "nan") for row in rows])
        for name in ("probability", "expected_distance", "native_distance")
    )
    np.testing.assert_allclose(probability, prediction.probabilities[i, j], atol=1e-4)
    np.testing.assert_allclose(true, protein.structure.distances()[i, j], atol=0.01)
    assert np.nanmedian(abs(expected - true)[probability > 0.9]) < 1
    first = (tmp_path / "contacts.rr").read_text().split(" 0 8 ")[0].splitlines()[-1]
    assert first == f"{i[0] + 1} {j[0] + 1}"


def test_a_notebook_shows_the_best_pairs_by_the_users_numbers():
    scores = np.zeros((30, 30))
    scores[0, 29] = 0.5
    plain = cl.Prediction("M" + "K" * 29, scores)
    assert "<td>M1</td><td>K30</td><td>0.500</td>" in plain._repr_html_()
    assert "<td>M101</td><td>K130</td>" in replace(plain, numbers=range(101, 131))._repr_html_()


@pytest.mark.parametrize("first", [-1000, 9990, 1.5, "7"])
def test_numbers_that_a_pdb_file_cannot_hold_are_refused(protein, first):
    with pytest.raises(cl.ContactlibError, match="-999 to 9999"):
        cl.predict(protein.alignment, first_residue=first)


def test_what_a_method_does_not_know_is_left_empty(tmp_path, protein):
    ranks = cl.predict(protein.alignment, "mi", advise=False)
    row = pairs(cl.write_results(ranks, tmp_path, protein.structure.contacts()))[0]
    assert [name for name, value in row.items() if not value] == ["probability", "expected_distance", "native_distance"]


@pytest.mark.skipif(not shutil.which("TMscore"), reason="the TMscore program is not installed")
def test_the_tmscore_program_agrees_on_a_native_with_its_own_numbers(tmp_path, protein, prediction, models):
    numbers = tuple(str(k + 101) for k in range(len(prediction)))
    cl.write_structure(replace(protein.structure, numbers=numbers), tmp_path / "native.pdb")
    native = cl.read_structure(tmp_path / "native.pdb", prediction.sequence)
    cl.write_results(prediction, tmp_path, native, models)
    printed = subprocess.check_output(["TMscore", "model_1.pdb", "native.pdb"], cwd=tmp_path, text=True)
    assert float(re.search(r"TM-score += (\S+)", printed)[1]) == pytest.approx(
        cl.tm_score(models[0], native), abs=0.005
    )


@pytest.mark.skipif(not shutil.which("pymol"), reason="PyMOL is not installed")
def test_pymol_opens_the_view_from_another_folder(tmp_path, protein, models):
    prediction = cl.predict(protein.alignment, first_residue=-20)
    model = replace(models[0], confidence=np.where(np.arange(len(prediction)) < 7, 90.0, 69.9))
    folder = cl.write_results(prediction, tmp_path / "a folder, oddly named", models=[model, *models[1:]])
    (tmp_path / "count.pml").write_text(
        '/print("found", cmd.count_atoms("model_1 and name CA and color 0x0053d6"), '
        'len(cmd.get_session("pairs", 1)["names"][0][5][2][0][1]) // 6)\n'
    )
    command = [shutil.which("pymol"), "-cq", folder / "view.pml", "count.pml"]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True, env={"PATH": "/usr/bin:/bin"})
    assert f"found 7 {len(prediction) // 2}\n" in printed and "Error" not in printed
