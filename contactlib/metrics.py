"""How good a predicted contact map is: top L/k precision and coverage, by range of separation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from contactlib.types import Bools, Floats, Structure
from contactlib.types.prediction import Prediction, ranked_pairs
from contactlib.types.reference import Native, as_prediction, reference

if TYPE_CHECKING:
    import pandas as pd

RANGES = {"long": (24, np.inf), "medium": (12, 23), "short": (6, 11)}
TOP = {"L": 1.0, "L/2": 2.0, "L/5": 5.0, "L/10": 10.0}


def long_range_pairs(native: Structure) -> Bools:
    """(L, L) the long-range pairs of resolved residues, above the diagonal."""
    return np.triu(np.outer(native.resolved, native.resolved), int(RANGES["long"][0]))


def hits(scores: Prediction | Floats, native: Native, separation: str = "long", atom: str = "CB") -> Bools:
    """For each resolved pair of a range, best first, whether it is a native contact.

    A pair that the prediction does not list counts as wrong.
    """
    prediction, truth = as_prediction(scores, native), reference(native, *RANGES[separation], atom)
    i, j = ranked_pairs(prediction.ranking, *RANGES[separation], among=truth.resolved)
    return truth.contacts[i, j] & np.isfinite(prediction.ranking[i, j])


def precision(
    scores: Prediction | Floats, native: Native, k: float = 1, separation: str = "long", atom: str = "CB"
) -> float:
    """Top L/k precision: the share of the best floor(L/k) pairs that are contacts. L counts resolved residues."""
    return _top_share(hits(scores, native, separation, atom), native, k)


def precisions(scores: Prediction | Floats, native: Native, atom: str = "CB") -> dict[str, dict[str, float]]:
    """`precision_table` as ``{"long": {"L": 0.61, ...}, ...}``."""
    right = {separation: hits(scores, native, separation, atom) for separation in RANGES}
    return {name: {top: _top_share(right[name], native, k) for top, k in TOP.items()} for name in RANGES}


def precision_table(scores: Prediction | Floats, native: Native, atom: str = "CB") -> pd.DataFrame:
    """Precision in [0, 1]: rows long, medium and short; columns L, L/2, L/5 and L/10.

    Parameters
    ----------
    scores
        A prediction, or an (L, L) array in which higher is likelier.
    native
        A structure, or an (L, L) array of its contacts or distances. Or another prediction or array of scores, whose
        best L pairs of each range then count as the contacts.
    atom
        ``CB`` for CASP's contacts, ``CA`` for the genetic-algorithm paper's.
    """
    import pandas as pd  # slow to import, and the command line has no need of it

    return pd.DataFrame.from_dict(precisions(scores, native, atom), orient="index")


def coverage(
    scores: Prediction | Floats, native: Native, k: float = 1, separation: str = "long", atom: str = "CB"
) -> float:
    """The share of a range's native contacts that are among its best floor(L/k) pairs. NaN if it has none."""
    found = hits(scores, native, separation, atom)[: _top_count(native, k)].sum()
    total = hits(np.zeros((len(native), len(native))), native, separation, atom).sum()
    return float(found / total) if total else np.nan


def bootstrap_interval(values: Sequence[float] | Floats, seed: int = 0) -> tuple[float, float]:
    """A 95% interval for the mean of one value a protein, from 2,000 resamples of the proteins."""
    means = np.random.default_rng(seed).choice(np.asarray(values), (2_000, len(values))).mean(1)
    low, high = np.percentile(means, [2.5, 97.5])
    return float(low), float(high)


def _top_count(native: Native, k: float) -> int:
    resolved = native.resolved if isinstance(native, Structure) else reference(native, *RANGES["long"]).resolved
    return int(resolved.sum() / k)


def _top_share(right: Bools, native: Native, k: float) -> float:
    count = _top_count(native, k)
    return float(right[:count].sum() / count) if count else 0.0
