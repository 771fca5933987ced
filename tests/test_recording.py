"""`scripts/record.py`, on a copy of the recorded tables."""

import importlib
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

from contactlib.io.locations import RECORDED


@pytest.fixture
def record(tmp_path, small_chains, monkeypatch):
    """Runs the script, with two short chains for each split."""
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "scripts")
    script = importlib.import_module("record")
    monkeypatch.setattr("scoring_steps.chains", lambda split: small_chains[:2])
    monkeypatch.setattr(script, "RECORDED", tmp_path)
    for table in RECORDED.glob("*.csv"):
        shutil.copy(table, tmp_path)
    return lambda words: script.main([*shlex.split(words), "--work", str(tmp_path / "work")])


def test_one_model_is_renewed_and_the_others_keep_their_rows(record, tmp_path, small_chains):
    record("accuracy --model mi")
    for name in ("precision_by_meff", "accuracy"):
        old, new = (pd.read_csv(folder / f"{name}.csv") for folder in (RECORDED, tmp_path))
        pd.testing.assert_frame_equal(*(table.query("model != 'mi'").reset_index(drop=True) for table in (old, new)))
        assert set(new.query("model == 'mi'").command) == {"scripts/record.py accuracy --model mi"}
    assert list(new.query("model == 'mi'").id) == [protein.id for protein in small_chains[:2]] * 4


def test_seeds_are_added_to_those_that_are_kept(record, tmp_path, monkeypatch):
    monkeypatch.setattr("training_steps.experiments.scale_data", lambda scale: None)
    monkeypatch.setattr("training_steps.experiment", lambda *_, seeds: pd.DataFrame({"id": "new", "run": seeds}))
    record("depth --keep 2 --seeds 4")
    old, new = (pd.read_csv(folder / "depth.csv") for folder in (RECORDED, tmp_path))
    pd.testing.assert_frame_equal(old.query("run < 2"), new.query("run < 2"), check_dtype=False)
    assert new.query("run >= 2")[["id", "run"]].to_numpy().tolist() == [["new", 2], ["new", 3]]


def test_one_rung_gains_a_seed_and_the_others_lose_none(record, tmp_path, monkeypatch):
    def trained(work, name, arms, data, seeds):
        return pd.DataFrame({"model": arm, "run": seed} for seed in seeds for arm in arms)

    monkeypatch.setattr("training_steps.experiments.scale_data", lambda scale: None)
    monkeypatch.setattr("training_steps.experiment", trained)
    for rung in ("triangle blocks", "distance classes", "triangle blocks"):
        record(f"ladder --keep 8 --seeds 9 --model '{rung}'")
    old, new = (pd.read_csv(folder / "ladder.csv") for folder in (RECORDED, tmp_path))
    pd.testing.assert_frame_equal(old, new.query("run < 8"), check_dtype=False)
    assert list(new.query("run == 8").model) == ["distance classes", "triangle blocks"]


@pytest.mark.parametrize("step", ["depth", "ladder", "folding", "case_studies"])
def test_a_step_without_rows_for_the_model_is_refused(step, record, capsys):
    with pytest.raises(SystemExit):
        record(f"accuracy {step} --model mi")
    assert f"mi does not apply to {step}" in capsys.readouterr().err
