import runpy
import sys
from pathlib import Path

import contactlib as cl
from contactlib.datasets.corpus import write_proteins
from contactlib.io import locations
from contactlib.prediction.checkpoints import find_model, load_checkpoint

SCRIPT = Path(__file__).parents[1] / "scripts/train_packaged.py"


def test_the_script_trains_by_the_recipe_that_the_packaged_weights_record(tmp_path, small_chains, monkeypatch):
    shipped = load_checkpoint(find_model("raptorx"))[1]["log"]["recipe"]
    write_proteins(tmp_path / "corpus/train.parquet", [small_chains[0].middle(16)], "train")
    write_proteins(tmp_path / "corpus/validation.parquet", small_chains[1:2], "validation")
    monkeypatch.setenv("CONTACTLIB_DATA", str(tmp_path))
    monkeypatch.setattr(locations, "WEIGHTS", tmp_path)
    monkeypatch.setattr(sys, "argv", [str(SCRIPT), "raptorx", "--work", str(tmp_path / "runs")])
    runpy.run_path(str(SCRIPT), run_name="__main__")
    notes = load_checkpoint(tmp_path / "raptorx.safetensors")[1]
    assert cl.Recipe.stored(notes["log"]["recipe"]) == cl.Recipe.stored(shipped) and notes["calibration"]["scale"] != 1
    assert cl.predict(small_chains[0].alignment, tmp_path / "raptorx.safetensors").probabilities is not None
