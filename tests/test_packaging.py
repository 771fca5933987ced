import importlib
from pathlib import Path

import pytest

import contactlib as cl
from contactlib.prediction.checkpoints import find_model, load_checkpoint


@pytest.fixture
def script(tmp_path, small_chains, monkeypatch):
    """`train_packaged.py` on one short chain, with runs of a few steps."""
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "scripts")
    module = importlib.import_module("train_packaged")
    splits = {"train": [small_chains[0].middle(16)], "validation": small_chains[1:2]}
    monkeypatch.setattr(module, "chains", splits.get)
    monkeypatch.setattr(module, "short_validation", list)
    monkeypatch.setattr(module, "share_out", lambda fit, *_: fit())  # a fork of a process that has trained cannot train
    monkeypatch.setattr(module, "WEIGHTS", tmp_path)
    monkeypatch.setattr(module, "RUNS", {name: recipe.changed(epochs=2) for name, recipe in module.RUNS.items()})
    return module


@pytest.mark.parametrize("model", ["paper", "raptorx", "esm-small"])
def test_the_script_caches_all_that_it_trains_on_and_packages_the_result(script, model, tmp_path, protein, request):
    if model == "esm-small":
        request.getfixturevalue("small_esm")
    script.main([model, "--work", str(tmp_path), "--only", "features"])
    assert not (tmp_path / model).exists()
    cached = set((tmp_path / "features").iterdir())
    script.main([model, "--work", str(tmp_path), "--only", "training"])
    assert set((tmp_path / "features").iterdir()) == cached
    network, notes, _ = load_checkpoint(path := tmp_path / f"{model}.safetensors")
    assert cl.Recipe.stored(notes["log"]["recipe"]) == script.RUNS[model] and notes["calibration"]["scale"] != 1
    assert path.stat().st_size < 0.6 * (tmp_path / model / "model.safetensors").stat().st_size
    assert cl.predict(protein.alignment, path, advise=False).probabilities.max() <= 1
    assert network.architecture == load_checkpoint(find_model(model))[0].architecture
