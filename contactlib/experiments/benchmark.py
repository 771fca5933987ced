"""Score any model on any set of proteins."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from torch import nn
from tqdm.auto import tqdm

from contactlib.datasets.casp12 import domains
from contactlib.datasets.corpus import has_split, read_corpus
from contactlib.datasets.folders import read_folder
from contactlib.devices import Device
from contactlib.features.meff import meff
from contactlib.folding.folder import N_MODELS, fold
from contactlib.io.text import PathLike, naming
from contactlib.metrics import precisions
from contactlib.prediction.checkpoints import fingerprint
from contactlib.prediction.confidence import expected_precision
from contactlib.prediction.models import Model, predictor
from contactlib.structure.superposition import tm_score
from contactlib.types import Prediction, Protein

Proteins = PathLike | Sequence[Protein]


def benchmark(
    model: Model = "raptorx",
    proteins: Proteins = "validation",
    protocols: Sequence[str] = (),
    n_models: int = N_MODELS,
    seed: int = 0,
    device: Device = "auto",
    cache_dir: PathLike | None = None,
    progress: bool = True,
    network: nn.Module | None = None,
) -> pd.DataFrame:
    """One row a protein: its length and Meff, each precision (``long L/5`` and so on), Q3, and ``trained_on``.

    Parameters
    ----------
    model, network
        As for `predict`; any function from an `Alignment` to a `Prediction` or to (L, L) scores; or ``native``, the
        true contacts and secondary structure, to test folding alone.
    proteins
        A split of the corpus; ``casp12``, which needs none; a folder of structures; or the proteins themselves.
    protocols
        Also fold by each of these, for the TM-score of the first model and of the best of the first five.
    """
    run = None if model == "native" else predictor(model, device, cache_dir, network)
    rows = []
    for protein in tqdm(load_proteins(proteins), "proteins", disable=not progress):
        with naming(protein.id):
            prediction = run(protein.alignment) if run else native_prediction(protein)
            row = score(prediction, protein, device)
        row["trained_on"] = run is not None and fingerprint(protein.alignment.query) in run.trained_on
        for protocol in protocols:
            scores = [
                tm_score(one, protein.structure) for one in fold(prediction, n_models, protocol, seed, device)[:5]
            ]
            row |= {f"TM {protocol}": scores[0], f"TM {protocol}, best of 5": max(scores)}
        rows.append(row)
    if seen := sum(row["trained_on"] for row in rows):
        outcome = "these are no test of it" if seen == len(rows) else "summaries leave them out"
        logging.getLogger("contactlib").warning(
            "The model was trained on %d of %d chains: %s", seen, len(rows), outcome
        )
    return pd.DataFrame(rows)


def load_proteins(proteins: Proteins) -> Sequence[Protein]:
    """Whatever `benchmark` accepts, as proteins."""
    if isinstance(proteins, Sequence) and not isinstance(proteins, str):
        return proteins
    if proteins == "casp12" and not has_split("casp12"):
        return [domain.protein() for domain in domains().values()]
    is_folder = Path(proteins).is_dir() and not has_split(str(proteins))
    return read_folder(proteins) if is_folder else read_corpus(str(proteins))


def native_prediction(protein: Protein) -> Prediction:
    """What a perfect predictor would say."""
    contacts = protein.structure.contacts().astype(np.float32)
    states = protein.secondary_structure.replace("-", "C")
    return Prediction(
        protein.alignment.query, contacts, contacts, states, listed=contacts > 0, name=protein.id, model="native"
    )


def score(prediction: Prediction, protein: Protein, device: Device = "auto") -> dict[str, Any]:
    """One row of `benchmark`."""
    row: dict[str, Any] = {"id": protein.id, "model": prediction.model, "length": int(protein.structure.resolved.sum())}
    row["meff"] = meff(protein.alignment, device=device)
    table = precisions(prediction, protein.structure)
    row |= {f"{separation} {top}": value for separation in table for top, value in table[separation].items()}
    if prediction.probabilities is not None:
        row["expected long L"] = expected_precision(prediction)
    if prediction.secondary_structure and protein.secondary_structure.strip("-"):
        pairs = zip(prediction.secondary_structure, protein.secondary_structure, strict=True)
        row["Q3"] = np.mean([predicted == known for predicted, known in pairs if known != "-"])
    return row
