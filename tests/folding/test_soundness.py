"""Backbones are sound by the measures of scripts/backbones.py, which are checked here too."""

import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import contactlib as cl
from contactlib.folding.potentials import ANGLES, RAMACHANDRAN, torsion_kinds
from contactlib.structure.superposition import lddt

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "scripts/backbones.py"))


@pytest.fixture(scope="module")
def rich_in_proline(small_chains):
    return cl.predict(max(small_chains, key=lambda protein: protein.alignment.query.count("P")).alignment)


@pytest.mark.parametrize("protocol", ["best", "z", "top-l", "scores"])
def test_no_model_has_a_flipped_proline_a_clash_or_many_odd_torsions(rich_in_proline, protocol):
    sequence = rich_in_proline.sequence
    if protocol == "scores":
        models = cl.fold(cl.Prediction(sequence, rich_in_proline.scores), 6)
    else:
        models = cl.fold(rich_in_proline, 6, protocol)
    assert [SCRIPT["clashes"](model) for model in models] == [0] * 6
    torsions = np.array([model.torsions()[1:-1] for model in models])
    prolines = torsions[:, [letter == "P" for letter in sequence[1:-1]], 0]
    assert prolines.size >= 30 and (prolines < 0).all()
    phi, psi = np.rint((torsions.T + 180) / 5).astype(int)
    energies = np.load(RAMACHANDRAN)[np.array(torsion_kinds(sequence))[1:-1, None], phi, psi]
    assert (energies > 0.6).mean() < 0.01  # about 20 degrees outside the allowed region


def test_the_table_knows_each_kind_of_residue():
    def allowed(phi, psi):
        i, j = (abs(np.degrees(ANGLES) - angle).argmin() for angle in (phi, psi))
        return (np.load(RAMACHANDRAN)[torsion_kinds("GAAP"), i, j] < 0.3).tolist()

    assert allowed(-65, 145) == [True, True, True, True]
    assert allowed(-130, 140) == [True, True, True, False]
    assert allowed(-90, 0) == [True, True, False, True]
    assert allowed(100, 170) == [True, False, False, False]


def test_faults_are_counted(data, rich_in_proline, monkeypatch):
    data("corpus")
    (model,) = cl.fold(rich_in_proline, 1)
    sound = SCRIPT["model_quality"](model, model)
    assert sound["prolines with positive phi"] == sound["clashes"] == 0 and sound["outliers"] <= 1
    mirrored = SCRIPT["model_quality"](replace(model, coordinates=-model.coordinates), model)
    assert mirrored["prolines with positive phi"] == sound["prolines"] > 0
    coordinates = model.coordinates.copy()
    coordinates[[0, -1], 3] = [[500, 0, 0], [502, 0, 0]]
    assert SCRIPT["clashes"](replace(model, coordinates=coordinates)) == 1
    monkeypatch.setattr(cl.Structure, "torsions", lambda _: np.resize([(-63.0, -42.0), (0, 0)], (len(model), 2)))
    assert SCRIPT["model_quality"](model, model)["outliers"] == len(model) // 2  # a helix's, and eclipsed ones


def test_the_summary_gives_the_correlation_over_all_residues(data, small_chains):
    data("corpus")
    random, rows, pooled = np.random.default_rng(0), [], []
    for k, native in enumerate(protein.structure for protein in small_chains[:3]):
        model = replace(native, coordinates=native.coordinates + random.normal(0, k + 1, native.coordinates.shape))
        true = lddt(model, native)
        model = replace(model, confidence=true + random.normal(0, 10, len(true)), expected_tm=0.5)
        rows.append(SCRIPT["model_quality"](model, native))
        pooled.append([model.confidence, true])
    summary = SCRIPT["summarise_quality"](pd.DataFrame(rows))
    assert summary["correlation, all residues"] == pytest.approx(np.corrcoef(np.hstack(pooled))[0, 1])
