"""From a row for each protein to means, gains and their intervals."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from contactlib.metrics import bootstrap_interval, long_range_pairs
from contactlib.types import ContactlibError, Prediction, Structure


def held_out(scores: pd.DataFrame) -> pd.DataFrame:
    """Without the proteins that any of the models was trained on, unless that leaves none."""
    seen = scores.id.isin(scores.id[scores.trained_on.eq(True)]) if "trained_on" in scores else None
    return scores if seen is None or seen.all() else scores[~seen]


def summarise(scores: pd.DataFrame) -> pd.DataFrame:
    """The mean of each measure over the `held_out` proteins, with its 95% bootstrap interval."""
    measures = held_out(scores).drop(columns=["id", "length", "meff"], errors="ignore").select_dtypes("number")
    rows = {name: (values.mean(), *bootstrap_interval(values)) for name, values in measures.dropna(axis=1).items()}
    return pd.DataFrame.from_dict(rows, orient="index", columns=["mean", "low", "high"])


def compare(scores: pd.DataFrame, measure: str = "long L") -> pd.DataFrame:
    """Each model's mean, and its gain over the first, protein by protein, with a 95% bootstrap interval.

    Each resample draws the proteins, which are the same for all models, and then each model's runs, if it has several.
    A protein that a model lacks counts as 0, and as ``missing``. Of a learning curve, the end counts.
    """
    scores = held_out(scores[scores.trained.fillna(1) == 1] if "trained" in scores else scores)
    if scores.duplicated([name for name in ("id", "model", "run") if name in scores]).any():
        raise ContactlibError("a protein has two rows for one model: give each model its own name")
    ids, random = scores.id.unique(), np.random.default_rng(0)
    proteins = random.multinomial(len(ids), np.full(len(ids), 1 / len(ids)), 2_000) / len(ids)  # (resamples, ids)
    means, missing, resampled = {}, {}, []
    for model, rows in scores.assign(run=scores.get("run", 0)).groupby("model", sort=False):
        values = rows.pivot(index="id", columns="run", values=measure).reindex(ids)  # (ids, runs)
        missing[model], values = int(values.isna().any(axis=1).sum()), values.fillna(0).to_numpy()
        runs = random.integers(values.shape[1], size=(len(proteins), values.shape[1]))
        means[model] = values.mean()
        resampled.append(np.take_along_axis(proteins @ values, runs, 1).mean(1))
    low, high = np.percentile(np.subtract(resampled, resampled[0]), [2.5, 97.5], axis=1)
    table = pd.Series(means, name=measure).rename_axis("model").to_frame()
    table = table.assign(gain=table[measure] - table[measure].iloc[0], low=low, high=high)
    return table.assign(missing=pd.Series(missing)) if any(missing.values()) else table


def calibration(predictions: Sequence[Prediction], natives: Sequence[Structure]) -> pd.DataFrame:
    """Long-range pairs by tenths of probability: how many, their mean probability, and the share that are contacts."""
    frames = []
    for prediction, native in zip(predictions, natives, strict=True):
        pairs = long_range_pairs(native)
        frames.append(pd.DataFrame({"probability": prediction.scores[pairs], "contacts": native.contacts()[pairs]}))
    pooled = pd.concat(frames)
    groups = pooled.groupby(((pooled.probability * 10).astype(int).clip(upper=9) / 10).rename("from"))
    return groups.mean().assign(pairs=groups.size()).reset_index()
