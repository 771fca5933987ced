"""What users stored with 0.3.0 still opens. That release (commit 2834a29) wrote every file in ``released/``.

The networks are tiny ones of each recipe, trained for a few steps on the `chains` below. ``maps.npz`` has a grid of
each one's predictions.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest

import contactlib as cl
from contactlib.io.tensors import read_arrays, write_arrays

RELEASED = Path(__file__).parent / "released"


@pytest.fixture(scope="module")
def chains():
    return [cl.example("1ctfA").middle(length) for length in (30, 34)]


@pytest.mark.parametrize("recipe", ["raptorx", "quick", "paper", "shallow", "patch", "esm-small"])
def test_a_network_predicts_as_it_did(recipe, request):
    if recipe == "esm-small":
        request.getfixturevalue("small_esm")
    alignment = cl.example("1ctfA").alignment.take_columns(range(10, 50))
    scores = cl.predict(alignment, RELEASED / f"{recipe}.safetensors", "cpu").scores
    tolerance = 0.02 if recipe == "esm-small" else 2e-3  # ESM-2 runs in 16 bits on some processors
    np.testing.assert_allclose(scores[::3, ::3], np.load(RELEASED / "maps.npz")[recipe], atol=tolerance)


@pytest.mark.parametrize("recipe", ["raptorx", "paper"])
def test_a_long_chain_is_predicted_as_it_was(recipe):
    alignment = cl.example().alignment.subsample(50).take_columns(range(10, 210))
    scores = cl.predict(alignment, RELEASED / f"{recipe}.safetensors", "cpu").scores
    np.testing.assert_allclose(scores[::13, ::13], np.load(RELEASED / "maps.npz")[f"{recipe} long"], atol=2e-3)


def test_an_unfinished_run_resumes(tmp_path, chains):
    shutil.copy(RELEASED / "unfinished.safetensors", tmp_path / "checkpoint.safetensors")
    shape = {"width_1d": 4, "window_1d": 3, "width": 4, "coarse_layers": 2, "coarse_width": 4, "triangle_heads": 2}
    schedule = {"epochs": 8, "batch_size": 2, "learning_rate": 0.03}
    run = cl.train(chains, chains[:1], tmp_path, "quick", normalisation="protein", progress=False, **shape, **schedule)
    assert list(run.history.epoch) == list(range(1, 9)) and run.history.loss.iloc[-1] < run.history.loss.iloc[2]


@pytest.mark.parametrize(
    ("recipe", "settings"),
    [
        ("paper", {"kind": "residual", "layers": 4}),
        ("patch", {"strided": False, "layers": 2, "crop": 104, "final_crop": 192}),
    ],
)
def test_the_changelogs_settings_resume_a_run_whose_recipe_has_changed(tmp_path, chains, recipe, settings):
    arrays, notes = read_arrays(RELEASED / f"{recipe}.safetensors")
    write_arrays(tmp_path / "checkpoint.safetensors", arrays, notes | {"scaler": {}})
    tiny = {"layers_1d": 2, "width_1d": 4, "window_1d": 3, "width": 4, "epochs": 8, "batch_size": 2}
    run = cl.train(chains, (), tmp_path, recipe, learning_rate=0.03, progress=False, **tiny, **settings)
    assert run.history.to_dict("records") == notes["log"]["history"]


def test_a_prediction_opens_whole():
    prediction, stored = cl.read_prediction(RELEASED / "contacts.npz"), dict(np.load(RELEASED / "contacts.npz"))
    assert stored.pop("format_version") == 1 and len(stored) > 10
    for name, value in stored.items():
        np.testing.assert_array_equal(getattr(prediction, name), value)


def test_a_corpus_opens_whole(chains):
    for stored, chain in zip(cl.read_corpus("train", RELEASED), chains, strict=True):
        assert stored.alignment.rows == chain.alignment.subsample(5).rows
        assert (stored.secondary_structure, stored.first_residue) == (chain.secondary_structure, chain.first_residue)
        np.testing.assert_array_equal(stored.structure.coordinates, chain.structure.coordinates)
        np.testing.assert_array_equal(stored.accessibility, chain.accessibility)
