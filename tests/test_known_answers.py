"""Results that other people and programs got."""

import numpy as np
import pytest
import torch

import contactlib as cl
from contactlib.features.onehot import OneHot
from contactlib.features.potts import fit_potts
from contactlib.features.rows import ccmpred_weights
from contactlib.structure.secondary_structure import assign_secondary_structure
from tests import twins


def native(data, name):
    return cl.read_structure(data(f"casp12/{name}.pdb"), cl.casp12_domain(name).target_sequence)


@pytest.mark.parametrize(("name", "length"), [("T0864-D1", 246), ("T0869-D1", 104), ("T0904-D1", 251)])
def test_resolved_residues(data, name, length):
    assert native(data, name).resolved.sum() == length


def test_the_assessors_count_of_contacts(data):
    assert np.triu(native(data, "T0859-D1").contacts(), 24).sum() == 63


def test_precision_of_ccmpred(data):
    structure = native(data, "T0866-D1")
    prediction = cl.read_prediction(data("reference/T0866.ccmpred"), structure.sequence)
    assert cl.precision_table(prediction, structure).loc["long", "L/2"] == 44 / 52


def test_meff(data):
    alignment = cl.read_alignment(data("reference/T0866.aln"))
    assert alignment.rows == cl.read_alignment(data("reference/T0866.a3m")).rows
    assert (len(alignment), round(cl.meff(alignment))) == (4016, 1983)
    assert round((1 / twins.neighbours(alignment.codes, 129)).sum()) == 1757  # with the 11 columns of the query alone
    assert round(cl.meff(alignment.take_columns(range(37, 141)))) == 2334


def test_ccmpreds_weights_and_objective(data):
    codes = torch.tensor(cl.read_alignment(data("reference/1atzA.aln")).codes)
    weights = ccmpred_weights(codes)
    assert codes.shape == (3068, 75) and weights.sum() == pytest.approx(1188.7, abs=0.05)
    potts = fit_potts(x := OneHot(codes, weights))
    assert twins.objective(codes, weights, potts.fields, twins.dense_couplings(x, potts.couplings)) <= 92_237


@pytest.mark.parametrize(("alignment", "matrix"), [("1atzA.aln", "1atzA.mat"), ("T0866.aln", "T0866.ccmpred")])
def test_couplings_agree_with_ccmpred(data, alignment, matrix):
    ours, theirs = (
        cl.couplings(cl.read_alignment(data(f"reference/{alignment}"))),
        np.loadtxt(data(f"reference/{matrix}")),
    )
    far = np.triu_indices(len(ours), 6)
    assert np.corrcoef(ours[far], theirs[far])[0, 1] >= 0.98


def test_another_predictors_files(data):
    prediction = cl.read_prediction(data("reference/T0866.dncon2.rr"), ss2=data("reference/T0866.ss2"))
    assert set(prediction.secondary_structure) == set("HEC")
    assert cl.precision(prediction, native(data, "T0866-D1"), k=5) == 18 / 20


def test_secondary_structure_agrees_with_pydssp(data):
    proteins = cl.read_corpus("psicov150", data("corpus"))[:20]
    pairs = [
        pair
        for p in proteins
        for pair in zip(assign_secondary_structure(p.structure), p.secondary_structure, strict=True)
    ]
    assert np.mean([ours == theirs for ours, theirs in pairs]) > 0.93
