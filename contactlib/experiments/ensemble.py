"""The second paper's experiments: two-fold cross-validation of the ensemble, and what is in its contacts."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from contactlib.devices import Device
from contactlib.genetic.ensemble import Ensemble
from contactlib.genetic.profile_centres import LabelledChain, profile_windows
from contactlib.metrics import hits
from contactlib.types import AMINO_ACIDS, N_STATES, Floats, Protein

TOP = {"2L": 0.5, "L": 1, "L/2": 2, "L/5": 5, "L/10": 10, "L/20": 20}
SIZES = (1, 5, 10, 15, 20)


def two_folds(proteins: Sequence[Protein], n_chains: int = 480, seed: int = 0) -> tuple[list[Protein], list[Protein]]:
    """Chains from different clusters that have long-range contacts, those of known CATH class first, in two halves."""
    shuffled = [proteins[k] for k in np.random.default_rng(seed).permutation(len(proteins))]
    chosen: dict[str, Protein] = {}
    for protein in sorted(shuffled, key=lambda protein: protein.cath_class is None):
        if len(chosen) < n_chains and np.triu(protein.structure.contacts("CA"), 24).any():
            chosen.setdefault(protein.cluster or protein.id, protein)
    chains = list(chosen.values())
    return chains[::2], chains[1::2]


def score_variants(ensemble: Ensemble, proteins: Sequence[Protein], device: Device = "auto") -> pd.DataFrame:
    """Accuracy and coverage of chains that the ensemble was not trained on: one row for each chain and variant.

    The variants are each size of ensemble, voting rule and ranking. Size 0 is the control with no evolution.
    """
    rows, sizes = [], sorted({min(size, len(ensemble.chromosomes)) for size in SIZES})
    for protein in proteins:
        windows = profile_windows(protein.alignment, device)
        evolved, control = ensemble.measure(windows, device), ensemble.without_evolution().measure(windows, device)
        for size, voting, ranking in product((0, *sizes), ("majority", "any"), ("distance", "margin")):
            measures = [values[:size] for values in evolved] if size else control
            scores = replace(ensemble, voting=voting, ranking=ranking).combine(*measures)
            rows.append({"classifiers": size, "voting": voting, "ranking": ranking} | score_chain(scores, protein))
    return pd.DataFrame(rows)


def score_chain(scores: Floats, protein: Protein) -> dict[str, Any]:
    """The paper's measures of one map: long range, between CA atoms. ``chance`` is the accuracy of guessing."""
    right, length = hits(scores, protein.structure, "long", "CA"), int(protein.structure.resolved.sum())
    row: dict[str, Any] = {"id": protein.id, "cath_class": protein.cath_class, "length": length}
    row |= {"contacts": right.sum(), "chance": right.mean()}
    for top, k in TOP.items():
        best = right[: (count := max(int(length / k), 1))]
        row |= {f"accuracy {top}": best.sum() / count, f"coverage {top}": best.sum() / max(right.sum(), 1)}
    return row


def composition(proteins: Sequence[Protein]) -> pd.DataFrame:
    """Each amino acid's share of long-range contacts, and the log2 of that over its share of non-contacts."""
    counts = np.zeros((2, N_STATES))
    for protein in proteins:
        for label, pairs in enumerate(LabelledChain.of(protein.alignment.subsample(1), protein.structure).pairs):
            counts[label] += np.bincount(protein.alignment.codes[0][pairs].ravel(), minlength=N_STATES)
    apart, touching = counts[:, :20] / counts[:, :20].sum(1, keepdims=True)
    return pd.DataFrame(
        {"amino acid": list(AMINO_ACIDS), "composition": touching, "propensity": np.log2(touching / apart)}
    )
