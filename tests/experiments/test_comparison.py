from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import contactlib as cl
from contactlib.experiments import arms as experiments, comparison
from contactlib.experiments.comparison import run_arms


@pytest.fixture(scope="module")
def data(small_chains):
    return experiments.Data(small_chains[:2], small_chains[2:5])


@pytest.mark.parametrize("scale", experiments.SCALES)
@pytest.mark.parametrize("arms", [experiments.depth_arms, experiments.formulation_arms, experiments.feature_arms])
def test_every_experiment_runs_at_every_scale(tmp_path, small_chains, arms, scale):
    name, recipe = list(arms(scale).items())[-1]
    pieces = [small_chains[0].middle(10), small_chains[1].middle(9)]
    one = {name: recipe.changed(epochs=1, batch_size=2)}
    scores = run_arms(one, experiments.Data(pieces, pieces[1:]), tmp_path, progress=False)
    assert list(scores.model) == [name] and scores["training seconds"].item() > 0


def test_the_mean_of_the_arms_is_scored_too(data):
    scores = run_arms(experiments.averaging_arms("quick"), data, progress=False, mean="mean")
    table, means = cl.compare(scores), scores.groupby("model", sort=False)["long L"].mean()
    assert list(table.index) == ["network 1", "network 2", "network 3", "mean"]
    np.testing.assert_allclose(table.gain, means - means.iloc[0], atol=1e-9)
    assert (table.low <= table.high).all() and table.gain.any()


def test_learning_curves_count_labels_and_outlast_a_restart(tmp_path, data, monkeypatch):
    arms = {"quick": experiments.scale_recipe("quick").changed(crop=30, final_crop=30)}
    scores = run_arms(arms, data, tmp_path, (0, 1), progress=False, stops=(0.25, 1))
    labels = scores.groupby(["run", "trained"])["labels seen"].first()
    assert list(labels) == [2 * 300, 8 * 300] * 2  # 30 residues have 300 pairs that are 6 or more apart
    monkeypatch.setattr(comparison, "benchmark", None)
    assert run_arms(arms, data, tmp_path, (0, 1), progress=False, stops=(0.25, 1)).equals(scores)


def test_intervals_are_paired_and_include_the_seeds():
    def table(gains):
        rows = [
            {"id": k, "model": model, "run": run, "long L": k / 100 + gain * (model == "second")}
            for k in range(50)
            for model in ("first", "second")
            for run, gain in enumerate(gains)
        ]
        return cl.compare(pd.DataFrame(rows)).loc["second", ["gain", "low", "high"]].to_list()

    assert table([0.02, 0.02, 0.02]) == pytest.approx([0.02] * 3)
    assert table([-0.03, 0.02, 0.07]) == pytest.approx([0.02, -0.03, 0.07], abs=0.02)


def test_each_rung_of_the_ladder_keeps_what_the_last_added(data):
    rungs = experiments.ladder_arms()
    shapes = [vars(recipe.architecture) for recipe in rungs.values()]
    changed = [name for low, high in pairwise(shapes) for name in low if low[name] != high[name]]
    assert len(changed) == len(set(changed)) and all(low != high for low, high in pairwise(shapes))
    top = {"triangles": rungs["triangle blocks"].changed(epochs=1)}
    assert len(run_arms(top, data, progress=False)) == len(data.validation)


def test_a_packaged_model_is_compared_beside_trained_arms():
    ids = ["a", "b", "c"]
    curve = [pd.DataFrame({"id": ids, "model": "arm", "run": 2, "trained": x, "long L": x / 2}) for x in (0.5, 1)]
    packaged = pd.DataFrame({"id": ids, "model": "shallow", "long L": 0.25})  # as from `benchmark`
    table = cl.compare(pd.concat([*curve, packaged]))
    assert table.loc["shallow"].to_dict() == pytest.approx({"long L": 0.25, "gain": -0.25, "low": -0.25, "high": -0.25})
