from dataclasses import replace

import numpy as np
import pytest

import contactlib as cl


def slow_precision(scores, native, k, low, high):
    resolved, contacts = np.flatnonzero(native.resolved), native.distances() < 8
    pairs = sorted(((i, j) for i in resolved for j in resolved if low <= j - i <= high), key=lambda pair: -scores[pair])
    count = len(resolved) // k
    return sum(contacts[pair] for pair in pairs[:count]) / count


def test_precision_matches_the_definition_with_ties_and_unresolved_residues(protein, prediction):
    coordinates = protein.structure.coordinates.copy()
    coordinates[10:17] = np.nan
    native, scores = replace(protein.structure, coordinates=coordinates), prediction.scores.round(1)
    table = cl.precision_table(scores, native)
    assert list(table.index) == ["long", "medium", "short"] and list(table.columns) == ["L", "L/2", "L/5", "L/10"]
    expected = [
        [slow_precision(scores, native, k, *span) for k in (1, 2, 5, 10)] for span in ((24, 999), (12, 23), (6, 11))
    ]
    np.testing.assert_allclose(table, expected)


def test_coverage(protein):
    total = np.triu(protein.structure.contacts(), 24).sum()
    assert cl.coverage(-protein.structure.distances(), protein.structure, k=5) == len(protein.structure) // 5 / total


def test_another_protein_is_refused(protein, prediction):
    with pytest.raises(cl.ContactlibError, match="has 9 residues"):
        cl.precision_table(np.zeros((9, 9)), protein.structure)
    with pytest.raises(cl.ContactlibError, match="different proteins"):
        cl.precision_table(replace(prediction, sequence=prediction.sequence[::-1]), protein.structure)


@pytest.mark.parametrize(("n_high", "expected"), [(10, 100), (200, 200), (400, 300)])
def test_z_selection_is_held_between_l_and_3l(n_high, expected):
    scores, (i, j) = np.zeros((100, 100)), np.triu_indices(100, 6)
    scores[i[:n_high], j[:n_high]] = 1
    prediction = cl.Prediction("A" * 100, scores)
    assert len(cl.select_contacts(prediction)[0]) == expected and len(cl.select_contacts(prediction, "top-l")[0]) == 100


def test_the_tables_hold_confolds_values(tmp_path, write):
    prediction = cl.read_prediction(write("7 14 0.9\n"), "MKVLWEEFPHIKAG")
    restraints = cl.write_restraints(replace(prediction, secondary_structure="CCCHHHHHHCEECC"), tmp_path)
    contact, dihedral, hbond = (
        [line for line in (tmp_path / f"{name}.tbl").read_text().splitlines() if line[0] != "!"]
        for name in ("contact", "dihedral", "hbond")
    )
    assert contact == ["assign (resid 7 and name cb) (resid 14 and name ca) 3.60 0.10 4.40"]
    assert dihedral[0] == (
        "assign (resid 3 and name c) (resid 4 and name n) (resid 4 and name ca) (resid 4 and name c) 5.0 -63.47 3.68 2"
    )
    assert len(dihedral) == 16 and dihedral[-1].endswith("(resid 13 and name n) 5.0 134.95 7.06 2")
    assert hbond == [
        "assign (resid 4 and name O) (resid 8 and name H) 1.99 0.1 0.1",
        "assign (resid 5 and name O) (resid 9 and name N) 2.99 0.1 0.1",
    ]
    assert cl.read_restraints(tmp_path) == restraints


def test_no_secondary_structure_means_contacts_alone(tmp_path, prediction):
    cl.write_restraints(prediction, tmp_path)
    cl.write_restraints(replace(prediction, secondary_structure=None), tmp_path)
    read = cl.read_restraints(tmp_path)
    assert read.contacts and not read.dihedrals and not read.hydrogen_bonds


def test_the_plot_puts_each_method_in_its_triangle(protein, prediction):
    perfect, length = -protein.structure.distances(), len(prediction)
    ax = cl.plot_contacts(replace(prediction, name=r"$\bad{$"), protein.structure, other=perfect)
    right, wrong, other_right, other_wrong = (np.asarray(dots.get_offsets()) for dots in ax.collections[1:])
    assert len(right) + len(wrong) == length and (right[:, 0] < right[:, 1]).all()
    assert (len(other_right), len(other_wrong)) == (length, 0) and (other_right[:, 0] > other_right[:, 1]).all()
    assert protein.structure.contacts()[tuple(right.T.astype(int) - 1)].all()
    ax.figure.canvas.draw()  # would raise if the name were read as mathematics
