"""Score any model on any set of proteins."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from contactlib.datasets.corpus import read_corpus
from contactlib.devices import Device
from contactlib.features.meff import meff
from contactlib.folding.folder import N_MODELS, fold
from contactlib.io.text import PathLike
from contactlib.metrics import bootstrap_interval, long_range_pairs, precisions
from contactlib.prediction.confidence import expected_precision
from contactlib.prediction.models import Model, predictor
from contactlib.structure.superposition import tm_score
from contactlib.types.prediction import Prediction
from contactlib.types.protein import Protein
from contactlib.types.structure import Structure

_DESCRIPTIONS = ("id", "model", "length", "meff")


def benchmark(
    model: Model = "raptorx",
    proteins: str | Sequence[Protein] = "validation",
    protocols: Sequence[str] = (),
    n_models: int = N_MODELS,
    seed: int = 0,
    device: Device = "auto",
    cache_dir: PathLike | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """One row a protein: its length and Meff, each precision (``long L/5`` and so on), and Q3.

    Parameters
    ----------
    model
        As for `predict`; or ``native``, the true contacts and secondary structure, to test folding alone.
    proteins
        A split of the corpus, or the proteins themselves.
    protocols
        Also fold by each of these, for the TM-score of the first model and of the best of the first five.
    """
    run = None if model == "native" else predictor(model, device, cache_dir)
    rows = []
    for protein in tqdm(
        read_corpus(proteins) if isinstance(proteins, str) else proteins, "proteins", disable=not progress
    ):
        prediction = run(protein.alignment) if run else native_prediction(protein)
        row = score(prediction, protein, device)
        for protocol in protocols:
            scores = [
                tm_score(one, protein.structure) for one in fold(prediction, n_models, protocol, seed, device)[:5]
            ]
            row |= {f"TM {protocol}": scores[0], f"TM {protocol}, best of 5": max(scores)}
        rows.append(row)
    return pd.DataFrame(rows)


def native_prediction(protein: Protein) -> Prediction:
    """What a perfect predictor would say."""
    contacts = protein.structure.contacts().astype(np.float32)
    states = protein.secondary_structure.replace("-", "C")
    return Prediction(
        protein.alignment.query, contacts, contacts, states, listed=contacts > 0, name=protein.id, model="native"
    )


def score(prediction: Prediction, protein: Protein, device: Device = "auto") -> dict[str, Any]:
    """One row of `benchmark`."""
    description = (
        protein.id,
        prediction.model,
        int(protein.structure.resolved.sum()),
        meff(protein.alignment, device=device),
    )
    row: dict[str, Any] = dict(zip(_DESCRIPTIONS, description, strict=True))
    table = precisions(prediction, protein.structure)
    row |= {f"{separation} {top}": value for separation in table for top, value in table[separation].items()}
    if prediction.probabilities is not None:
        row["expected long L"] = expected_precision(prediction)
    if prediction.secondary_structure and protein.secondary_structure.strip("-"):
        pairs = zip(prediction.secondary_structure, protein.secondary_structure, strict=True)
        row["Q3"] = np.mean([predicted == known for predicted, known in pairs if known != "-"])
    return row


def summarise(scores: pd.DataFrame) -> pd.DataFrame:
    """The mean of each measure over the proteins, with its 95% bootstrap interval."""
    measures = scores.drop(columns=list(_DESCRIPTIONS), errors="ignore").select_dtypes("number").dropna(axis=1)
    rows = {name: (values.mean(), *bootstrap_interval(values.to_numpy())) for name, values in measures.items()}
    return pd.DataFrame.from_dict(rows, orient="index", columns=["mean", "low", "high"])


def calibration(predictions: Sequence[Prediction], natives: Sequence[Structure]) -> pd.DataFrame:
    """Long-range pairs by tenths of probability: how many, their mean probability, and the share that are contacts."""
    frames = []
    for prediction, native in zip(predictions, natives, strict=True):
        pairs = long_range_pairs(native)
        frames.append(pd.DataFrame({"probability": prediction.scores[pairs], "contacts": native.contacts()[pairs]}))
    pooled = pd.concat(frames)
    groups = pooled.groupby(((pooled.probability * 10).astype(int).clip(upper=9) / 10).rename("from"))
    return groups.mean().assign(pairs=groups.size()).reset_index()
