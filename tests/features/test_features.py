import math
from dataclasses import replace

import numpy as np
import pytest
import torch

import contactlib as cl
from contactlib import devices
from contactlib.features import meff, neighbours, potts
from contactlib.features.amino_acids import CONTACT_POTENTIAL
from contactlib.features.inputs import PAIRWISE, SEQUENTIAL, squash
from contactlib.features.onehot import OneHot
from contactlib.features.paper import apc, contact_potential, coupling_norms
from contactlib.features.rows import by_windows, thin, weighted_rows
from tests import twins


@pytest.fixture(scope="module")
def family(protein):
    return protein.alignment.subsample(150).take_columns(range(5, 35))


@pytest.mark.parametrize("identity", [0.3, 0.7, 1.0])
def test_weights_match_the_formula(protein, identity, monkeypatch):
    monkeypatch.setattr(neighbours, "_CHUNK", 192)
    codes = np.vstack([protein.alignment.codes, protein.alignment.codes[:7]])
    expected = 1 / twins.neighbours(codes, math.ceil(identity * codes.shape[1] - 1e-9))
    np.testing.assert_allclose(cl.sequence_weights(replace(protein.alignment, codes=codes), identity, "cpu"), expected)


def test_weights_of_an_alignment_of_several_chunks():
    codes = np.random.default_rng(0).integers(2, size=(neighbours._CHUNK + 150, 10), dtype=np.uint8)
    np.testing.assert_allclose(cl.sequence_weights(cl.Alignment("A" * 10, codes)), 1 / twins.neighbours(codes, 7))


def test_an_estimated_meff_says_so(protein, monkeypatch):
    random = np.random.default_rng(0)
    codes = protein.alignment.codes[random.integers(len(protein.alignment), size=9_000)]
    deep = replace(protein.alignment, codes=np.where(random.random(codes.shape) < 0.15, 3, codes).astype(np.uint8))
    exact = cl.meff(deep)
    monkeypatch.setattr(meff, "EXACT_ROWS", 8_000)
    with pytest.warns(UserWarning, match="estimated"):
        assert cl.meff(deep) == pytest.approx(exact, rel=0.06)


def test_thinning_keeps_the_query_and_favours_variety():
    random = np.random.default_rng(0)
    query = random.integers(20, size=60)
    crowd = np.where(random.random((3_000, 60)) < 0.05, random.integers(20, size=(3_000, 60)), query)
    codes = np.vstack([query, crowd, random.integers(20, size=(100, 60))]).astype(np.uint8)
    thinned = thin(cl.Alignment("A" * 60, codes), 200)
    assert len(thinned) == 200 and (thinned.codes[0] == query).all()
    assert ((thinned.codes == query).mean(1) < 0.5).sum() >= 90


def test_row_order_and_repeats_change_nothing(family):
    order = np.r_[0, np.random.default_rng(1).permutation(len(family))]
    first, second = cl.compute_features(family), cl.compute_features(replace(family, codes=family.codes[order]))
    np.testing.assert_array_equal(first.pairwise, second.pairwise)
    np.testing.assert_array_equal(first.sequential, second.sequential)


def test_the_fit_reaches_a_stationary_point_of_the_objective(family):
    codes, weights = weighted_rows(family, "cpu")
    x = OneHot(codes, weights)
    fit = potts.fit_potts(x, tolerance=1e-5)
    assert torch.allclose(fit.couplings, fit.couplings.T, atol=1e-5) and not fit.fields[:, 20].any()
    between = x.column[:, None] != x.column
    assert not fit.couplings[~between].any()

    def slope(couplings):
        couplings = couplings.clone().requires_grad_()
        twins.objective(codes, weights, fit.fields, twins.dense_couplings(x, (couplings + couplings.T) / 2)).backward()
        return couplings.grad[between].norm()

    assert slope(fit.couplings) < 0.02 * slope(torch.zeros_like(fit.couplings))


def test_a_step_that_is_too_long_is_shortened(family, monkeypatch):
    expected = cl.couplings(family)
    move = potts._Descent._move
    monkeypatch.setattr(potts._Descent, "_move", lambda self, along, step: move(self, along, 9 * step))
    assert np.corrcoef(cl.couplings(family).ravel(), expected.ravel())[0, 1] > 0.95


def test_the_score_matches_the_formula(family):
    x = OneHot(*weighted_rows(family, "cpu"))
    couplings = potts.fit_potts(x).couplings
    blocks = twins.dense_couplings(x, couplings).view(30, 21, 30, 21).permute(0, 2, 1, 3)
    norms = (blocks - blocks.mean((2, 3), keepdim=True))[..., :20, :20].square().sum((2, 3)).sqrt()
    assert torch.allclose(coupling_norms(x, couplings), norms, atol=1e-5)
    scores = cl.couplings(family, "cpu")
    far = np.triu_indices(30, 1)
    np.testing.assert_allclose(scores[far], (apc(norms).numpy()[far] - apc(norms).numpy()[far].min()), atol=1e-4)


def test_information_and_potential_match_their_formulas(family):
    codes, weights = (tensor.numpy() for tensor in weighted_rows(family, "cpu"))
    joint = twins.joint_frequencies(codes, weights)
    single = np.einsum("iiaa->ia", joint)
    ratio = np.divide(joint, np.einsum("ia,jb->ijab", single, single), out=np.ones_like(joint), where=joint > 0)
    information = (joint * np.log(ratio)).sum((2, 3)) * (1 - np.eye(30))
    np.testing.assert_allclose(cl.mutual_information(family, correct=False), information, atol=1e-4)
    potential = np.sinh(cl.compute_features(family)["potential"][0] / 2) / 2
    np.testing.assert_allclose(potential, (joint * CONTACT_POTENTIAL).sum((2, 3)), atol=2e-3)
    np.testing.assert_allclose(contact_potential(family), potential, atol=2e-3)
    np.testing.assert_allclose(cl.profile(family), single[:, :20] / single[:, :20].sum(1, keepdims=True), atol=1e-5)


def test_windows_cover_every_pair(protein):
    def scores(x):
        return coupling_norms(x, potts.fit_potts(x).couplings)[None]

    whole, parts = (
        apc(by_windows(scores, *weighted_rows(protein.alignment, "cpu"), window)[0]) for window in (100, 50)
    )
    far = np.triu_indices(len(whole), 26)
    assert np.corrcoef(whole[far], parts[far])[0, 1] > 0.85


@pytest.mark.parametrize("rows", [["M"], ["MKVLWEEFGH"], ["MKVLWEEFGH"] * 3, ["XXXXXXXX"], ["MKVLWEEFGH", "-" * 10]])
def test_degenerate_alignments_give_finite_features(rows):
    features = cl.compute_features(cl.Alignment.from_rows(rows))
    assert len(features.sequential) == sum(SEQUENTIAL.values()) and len(features.pairwise) == sum(PAIRWISE.values())
    assert np.isfinite(features.sequential).all() and np.isfinite(features.pairwise).all()


def test_too_little_memory_is_refused_before_the_work(protein, monkeypatch):
    monkeypatch.setattr(devices, "free_memory", lambda: 10**6)
    with pytest.raises(cl.ContactlibError, match="GB of memory"):
        cl.couplings(protein.alignment, "cpu")


def test_squash_is_twice_the_asinh_of_half():
    x = torch.tensor([-1e6, -30, -1, -1e-3, 0, 1e-3, 0.5, 4, 1e6])
    np.testing.assert_allclose(squash(x), 2 * np.arcsinh(x.numpy() / 2), atol=1e-6, rtol=1e-6)
