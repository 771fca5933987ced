from dataclasses import replace

import numpy as np
import pytest
from Bio.PDB import PDBParser

import contactlib as cl
from contactlib.experiments.benchmark import native_prediction
from contactlib.folding.confidence import features, rate_models
from contactlib.structure.superposition import lddt


@pytest.fixture(scope="module")
def model(prediction):
    return cl.fold(prediction, 4)[0]


def test_lddt_matches_its_definition(model, protein):
    coordinates = protein.structure.coordinates.copy()
    coordinates[10:14] = np.nan
    native = replace(protein.structure, coordinates=coordinates)
    true, built, scores = native.distances("CA"), model.distances("CA"), lddt(model, native)
    assert np.isnan(scores[10:14]).all()
    for i in np.flatnonzero(native.resolved):
        errors = [abs(true[i, j] - built[i, j]) for j in range(len(native)) if j != i and true[i, j] < 15]
        assert scores[i] == pytest.approx(100 * np.mean([e < t for e in errors for t in (0.5, 1, 2, 4)]), abs=0.5)


def test_lddt_is_by_the_models_residues(protein):
    start = (len(protein.structure) - 40) // 2
    scores = lddt(protein.structure, protein.middle(40).structure)
    assert np.flatnonzero(scores == 100).tolist() == list(range(start, start + 40))


def test_confidence_follows_the_truth(model, prediction, protein):
    models = [model, *(cl.fold(prediction, 4, seed=seed)[0] for seed in range(1, 12))]  # one varies with the processor
    assert np.mean([np.corrcoef(one.confidence, lddt(one, protein.structure))[0, 1] for one in models]) > 0.4
    true = lddt(model, protein.structure)
    assert model.confidence.mean() == pytest.approx(true.mean(), abs=12)
    assert model.expected_tm == pytest.approx(cl.tm_score(model, protein.structure), abs=0.15)


def test_a_misplaced_stretch_is_doubted(model, prediction):
    coordinates = model.coordinates.copy()
    coordinates[20:30] += 8
    (moved,) = rate_models([replace(model, coordinates=coordinates)], prediction)
    assert moved.confidence[20:30].mean() < model.confidence[20:30].mean() - 10
    assert moved.expected_tm < model.expected_tm


def test_contacts_alone_are_rated_by_their_worth_whatever_they_claim(prediction, protein):
    noise = np.random.default_rng(0).random(prediction.scores.shape) ** 0.1  # sure of everything
    sources = (
        cl.Prediction(prediction.sequence, noise, noise),
        cl.make_restraints(prediction),
        native_prediction(protein),
    )
    models = [cl.fold(source, 4)[0] for source in sources]
    assert models[0].expected_tm < 0.3 < models[1].expected_tm < models[2].expected_tm
    assert [m.expected_tm for m in models] == pytest.approx(
        [cl.tm_score(m, protein.structure) for m in models], abs=0.2
    )


def test_no_basis_gives_no_number(prediction):
    restraints = cl.make_restraints(prediction)
    (bare,) = cl.fold(replace(restraints, contacts=restraints.contacts[:5]), 1)
    (short,) = cl.fold(cl.predict(prediction.sequence[:20]), 1)
    assert bare.confidence is bare.expected_tm is short.confidence is short.expected_tm is None


def test_a_prediction_that_is_sure_of_the_model_agrees_and_a_vague_one_less(model, prediction):
    edges = np.arange(2, 60, 0.25)
    sure = np.eye(len(edges) + 1)[np.digitize(model.distances(), edges)].transpose(2, 0, 1)
    for chances, expected in ((sure, 1), (np.full_like(sure, 1 / len(sure)), 3.75 / 0.25 / len(sure))):
        clues, _ = features(model, replace(prediction, distances=chances, distance_edges=edges))
        np.testing.assert_allclose(clues["right of own neighbours"], expected, rtol=0.05)


def test_the_file_holds_the_confidence(tmp_path, model):
    cl.write_structure(model, path := tmp_path / "model.pdb")
    written = [residue["CA"].bfactor for residue in PDBParser().get_structure("m", path).get_residues()]
    np.testing.assert_allclose(written, model.confidence, atol=0.006)
