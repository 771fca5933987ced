import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from Bio.PDB import PDBParser, PPBuilder

import contactlib as cl
from contactlib.experiments.benchmark import native_prediction
from contactlib.folding.potentials import restraint_potential
from contactlib.structure.secondary_structure import assign_secondary_structure
from contactlib.types.geometry import dihedral, distances, unit


@pytest.fixture(scope="module")
def models(prediction):
    return cl.fold(prediction, n_models=7)


def mirrored(structure):
    return replace(structure, coordinates=structure.coordinates * [1, 1, -1])


def angle(a, b, c):
    return np.degrees(np.arccos((unit(a - b) * unit(c - b)).sum(1)))


def test_models_are_ranked_and_the_first_has_the_fold(models, protein):
    assert len(models) == 7 and [m.energy for m in models] == sorted(m.energy for m in models)
    assert cl.tm_score(models[0], protein.structure) > max(0.55, cl.tm_score(mirrored(models[0]), protein.structure))


def test_every_model_is_a_real_backbone(models):
    for model in models:
        n, ca, c, o, cb = model.coordinates.transpose(1, 0, 2)
        for first, second, ideal in ((n, ca, 1.458), (ca, c, 1.525), (c, o, 1.231), (c[:-1], n[1:], 1.329)):
            np.testing.assert_allclose(np.linalg.norm(first - second, axis=1), ideal, atol=0.03)
        np.testing.assert_allclose(angle(n, ca, c), 111.2, atol=8)
        np.testing.assert_allclose(angle(c[:-1], n[1:], ca[1:]), 121.7, atol=2)
        np.testing.assert_allclose(abs(dihedral(ca[:-1], c[:-1], n[1:], ca[1:])), 180, atol=1)
        assert (dihedral(n, c, ca, cb)[[letter != "G" for letter in model.sequence]] > 100).all()  # L-amino acids
        atoms, residue = model.coordinates.reshape(-1, 3), np.arange(5 * len(model)) // 5
        assert distances(atoms, atoms)[abs(residue[:, None] - residue) > 1].min() > 2.3


def test_helices_are_right_handed_and_strands_pair(models, protein):
    states, known = np.array(list(assign_secondary_structure(models[0]))), np.array(list(protein.secondary_structure))
    assert (states[known == "H"] == "H").mean() > 0.7 and (states[known == "E"] == "E").mean() > 0.5
    assert np.nanmedian(models[0].torsions()[states == "H"], axis=0) == pytest.approx([-63, -42], abs=10)


def test_native_contacts_give_the_native_fold_despite_wrong_ones(protein):
    perfect = native_prediction(protein)
    assert cl.tm_score(cl.fold(perfect, 6)[0], protein.structure) > 0.8
    i, j = np.random.default_rng(0).permutation(np.argwhere(np.triu(protein.structure.distances() > 14, 12)))[:25].T
    noisy = perfect.scores.copy()
    noisy[i, j] = noisy[j, i] = 1
    assert (
        cl.tm_score(cl.fold(replace(perfect, scores=noisy, probabilities=noisy, listed=None), 10)[0], protein.structure)
        > 0.6
    )


@pytest.mark.parametrize("protocol", ["z", "top-l"])
def test_the_papers_protocols_fold_from_the_exported_files(tmp_path, prediction, protocol):
    cl.write_restraints(prediction, tmp_path, protocol)
    direct, read = (
        cl.fold(prediction, 1, protocol, device="cpu")[0],
        cl.fold(cl.read_restraints(tmp_path), 1, device="cpu")[0],
    )
    np.testing.assert_array_equal(direct.coordinates, read.coordinates)


def test_the_order_of_a_table_says_nothing(prediction):
    restraints = cl.make_restraints(prediction)
    backwards = replace(restraints, contacts=restraints.contacts[::-1])
    np.testing.assert_array_equal(restraint_potential(restraints).pairs, restraint_potential(backwards).pairs)


def test_a_list_of_long_range_contacts_does_not_keep_near_residues_apart(prediction):
    restraints = cl.make_restraints(prediction)
    far = tuple(r for r in restraints.contacts if r.atoms[1][0] - r.atoms[0][0] >= 24)
    listed, empty = (restraint_potential(replace(restraints, contacts=some)).pairs for some in (far, ()))
    apart = abs(np.subtract(*np.indices(prediction.scores.shape)))
    assert (listed != empty).any(2)[apart < 24].sum() == 0 and (listed != empty).any(2)[apart > 40].all()


def test_a_long_loop_with_no_contacts_does_not_spoil_the_rest(protein):
    native, cut = protein.structure, protein.secondary_structure.index("CC", len(protein.structure) // 3) + 1
    sequence = native.sequence[:cut] + "GSTDK" * 18 + native.sequence[cut:]
    native = cl.Structure(sequence, np.insert(native.coordinates, [cut] * 90, np.nan, axis=0))
    states = protein.secondary_structure[:cut] + "C" * 90 + protein.secondary_structure[cut:]
    contacts = cl.Prediction(sequence, native.contacts().astype(float), secondary_structure=states)
    assert cl.tm_score(cl.fold(contacts, 4)[0], native) > 0.75


def test_models_keep_the_predictions_numbers(prediction):
    numbers = tuple(str(k + 101) for k in range(len(prediction)))
    assert cl.fold(replace(prediction, numbers=numbers), 1, "z")[0].numbers == numbers


def test_a_chain_with_no_contacts_still_folds():
    assert np.isfinite(cl.fold(cl.predict("MKVLG", "couplings"), 1)[0].coordinates).all()


def test_other_programs_open_the_file(tmp_path, models):
    cl.write_structure(replace(models[0], name="a\nATOM  <b>"), path := tmp_path / "model.pdb")
    (peptide,) = PPBuilder().build_peptides(PDBParser(PERMISSIVE=False).get_structure("m", path))
    assert str(peptide.get_sequence()) == models[0].sequence
    if shutil.which("mkdssp"):
        report = subprocess.check_output(["mkdssp", "--output-format", "dssp", path], text=True)
        assert {"H", "E"} <= {line[16] for line in report.partition("#  RESIDUE")[2].splitlines()[1:]}


def test_superposition(protein):
    native = protein.structure
    moved = replace(native, coordinates=native.coordinates[..., [1, 2, 0]] + 7)
    assert cl.tm_score(moved, native) == pytest.approx(1) and cl.rmsd(moved, native) < 1e-4
    np.testing.assert_allclose(cl.superimpose(moved, native).coordinates, native.coordinates, atol=1e-3)
    assert cl.tm_score(mirrored(native), native) < 0.5
    assert cl.tm_score(native, protein.middle(40).structure) == pytest.approx(1)


@pytest.mark.skipif(not shutil.which("TMscore"), reason="TMscore is not installed")
def test_tm_score_and_rmsd_agree_with_the_tmscore_program(files, models, protein):
    for model in [*models, mirrored(models[0])]:
        cl.write_structure(model, files / "model.pdb")
        report = subprocess.check_output(["TMscore", "model.pdb", "native.pdb"], text=True, cwd=files)
        assert cl.tm_score(model, protein.structure) == pytest.approx(
            float(re.search(r"TM-score += (\S+)", report)[1]), abs=0.005
        )
        assert cl.rmsd(model, protein.structure) == pytest.approx(
            float(re.search(r"residues= +(\S+)", report)[1]), abs=0.005
        )


def test_pictures(models, protein):
    named = replace(models[0], name="</script>")
    assert f"{cl.tm_score(named, protein.structure):.2f}" in cl.plot_structure(named, protein.structure).get_title()
    page = cl.view_structure(named, protein.structure).write_html()
    assert page.count("addModel") == 2 and page.count("</script>") == 1
