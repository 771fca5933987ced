"""Fit the confidence of models on the validation chains, and write ``contactlib/data/confidence.json``.

    python scripts/fit_confidence.py [--work DIR]

Run it again after changing the folder or the packaged weights. It needs the corpus in ``CONTACTLIB_DATA``. The work
folder keeps only the alignments' features, which depend on neither.
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

import contactlib as cl
from contactlib.devices import pick_device
from contactlib.experiments.benchmark import native_prediction
from contactlib.folding.confidence import FITS, expect, features, find_evidence, kind_of
from contactlib.folding.folder import build_models
from contactlib.io.text import write_text
from contactlib.prediction.models import predictor
from contactlib.structure.superposition import lddt

SEED, N_MODELS, N_FOLDS, RIDGE = 0, 4, 5, 1e-5
# A chain is folded from raptorx's distances, and from the next of these, which span poor to perfect contacts.
CONTACTS = [
    ("raptorx", "z"),
    ("native", "best"),
    ("couplings", "best"),
    ("raptorx", "map"),
    ("shallow", "z"),
    ("raptorx", "top-l"),
    ("raptorx", "scores"),
]


def sources(proteins: list[cl.Protein], work: Path) -> Iterator[tuple[int, str, cl.Prediction | cl.Restraints]]:
    """Each protein's number, with the name and the content of what it is folded from."""
    predictors = {model: predictor(model, cache_dir=work / "features") for model in ("raptorx", "shallow", "couplings")}
    for k, protein in enumerate(tqdm(proteins, "proteins")):
        prediction = predictors["raptorx"](protein.alignment)
        yield k, "raptorx best", prediction
        model, form = CONTACTS[k % len(CONTACTS)]
        if model != "raptorx":
            prediction = native_prediction(protein) if model == "native" else predictors[model](protein.alignment)
        forms = {
            "best": prediction,
            "map": replace(prediction, distances=None, torsions=None, hydrogen_bonds=None),
            "scores": cl.Prediction(prediction.sequence, prediction.scores),
        }
        yield k, f"{model} {form}", forms[form] if form in forms else cl.make_restraints(prediction, form)


def examples(proteins: list[cl.Protein], work: Path) -> dict[str, pd.DataFrame]:
    """For lDDT a row a residue, and for the TM-score a row a first model: its features and the truth, from 0 to 1."""
    tables: dict[str, list[pd.DataFrame]] = {"lddt": [], "tm": []}
    for k, name, source in sources(proteins, work):
        if (evidence := find_evidence(source)) is None:
            continue
        model, native = build_models(source, N_MODELS, SEED, pick_device("auto"))[0], proteins[k].structure
        truths = lddt(model, native) / 100, cl.tm_score(model, native)
        for measure, values, truth in zip(tables, features(model, evidence), truths, strict=True):
            table = pd.DataFrame(values, dtype=float).assign(
                truth=truth, kind=kind_of(evidence), source=name, protein=k
            )
            tables[measure].append(table.dropna().set_index(["kind", "source", "protein"]))
    return {measure: pd.concat(parts) for measure, parts in tables.items()}


def logistic_fit(table: pd.DataFrame) -> dict[str, float]:
    """The weight of each column for predicting ``truth``, by Newton's method with a slight ridge."""
    inputs = table.drop(columns="truth")
    x, truth, weights = inputs.to_numpy(), table.truth.to_numpy(), np.zeros(inputs.shape[1])
    for _ in range(10):
        expected = 1 / (1 + np.exp(-x @ weights))
        curvature = x.T * expected * (1 - expected) @ x / len(x) + RIDGE * np.eye(len(weights))
        weights -= np.linalg.solve(curvature, x.T @ (expected - truth) / len(x) + RIDGE * weights)
    return dict(zip(inputs, weights.round(4).tolist(), strict=True))


def cross_validate(table: pd.DataFrame) -> pd.DataFrame:
    """For each source, how well the truth is foreseen by fits that never saw the protein."""
    folds = table.index.get_level_values("protein") % N_FOLDS
    parts = [
        part.assign(expected=expect(dict(part.items()), logistic_fit(table[folds != k])))
        for k, part in table.groupby(folds)
    ]
    rows = {}
    for source, part in pd.concat(parts).groupby("source"):
        proteins, error = part.groupby("protein"), part.expected - part.truth
        rows[source] = {"chains": len(proteins), "truth": part.truth.mean(), "bias": error.mean()}
        rows[source] |= {"mean error": error.abs().mean(), "correlation": part.expected.corr(part.truth)}
        if len(part) > len(proteins):
            rows[source]["within a protein"] = np.mean([one.expected.corr(one.truth) for _, one in proteins])
    return pd.DataFrame.from_dict(rows, orient="index")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--work", type=Path, default=Path("runs"), help="where features are kept")
    fits: dict[str, dict[str, dict[str, float]]] = {}
    for measure, table in examples(cl.read_corpus("validation"), parser.parse_args().work).items():
        for kind, part in table.groupby("kind"):
            part = part.dropna(axis=1)  # the other kind's features
            fits.setdefault(kind, {})[measure] = logistic_fit(part)
            print(f"\n{measure} from {kind}, cross-validated\n{cross_validate(part).round(3).to_string()}")
    write_text(FITS, json.dumps(fits, indent=1) + "\n")


if __name__ == "__main__":
    main()
