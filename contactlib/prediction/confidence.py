"""How far to trust a prediction, and what would help."""

import csv
from dataclasses import replace

import numpy as np

from contactlib.devices import Device
from contactlib.features.coverage import family_columns
from contactlib.features.meff import meff
from contactlib.features.rows import thin
from contactlib.io.locations import RECORDED
from contactlib.prediction.checkpoints import MODELS
from contactlib.prediction.domains import as_ranges
from contactlib.types import Alignment, Prediction
from contactlib.types.prediction import ranked_pairs

DOUBTFUL = 0.4  # long-range top L precision
SHALLOW = 100  # Meff


def expected_precision(prediction: Prediction, depth: float | None = None) -> float | None:
    """The long-range top L precision to expect, or None where nothing is known.

    It is the mean of the top L probabilities. For a packaged method that only ranks, it is that method's recorded
    precision on the validation chains of about this Meff (``depth``).
    """
    if prediction.probabilities is not None:
        return float(prediction.probabilities[prediction.top(len(prediction), 24)].sum() / len(prediction))
    with (RECORDED / "precision_by_meff.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["model"] == prediction.model]
    if not rows or depth is None:
        return None
    depths, values = ([float(row[column]) for row in rows] for column in ("meff", "long L"))
    return float(np.interp(np.log(depth), np.log(depths), values))


def with_confidence(prediction: Prediction, alignment: Alignment, device: Device = "auto") -> Prediction:
    """Fill in ``expected_precision`` and ``advice``."""
    expected = expected_precision(prediction)
    if expected is not None and expected >= DOUBTFUL:
        return replace(prediction, expected_precision=expected)
    if note := _bare_part(prediction, alignment):
        return replace(prediction, expected_precision=expected, advice=note)
    depth = meff(thin(alignment, device=device), device=device)
    if (expected := expected_precision(prediction, depth)) is not None and expected >= DOUBTFUL:
        return replace(prediction, expected_precision=expected)
    deeper = f"a deeper alignment (Meff is {depth:.0f}), from a larger database, E-value 1 or the ColabFold server"
    help_with = {
        deeper: depth < SHALLOW,
        "the raptorx model": prediction.model in ("paper", "pixel", "patch", "shallow", "couplings", "mi", "ga"),
        "the esm model, which needs fewer homologues": prediction.model in MODELS and prediction.model != "esm",
        "predicting each domain alone": len(prediction) > 250,
    }
    remedies = "; ".join(remedy for remedy, applies in help_with.items() if applies)
    advice = "Low confidence"
    if expected is not None:
        advice += f": expect about {expected:.0%} of the top L long-range pairs to be right"
    advice += f". What would help: {remedies}." if remedies else ". The chain may have few long-range contacts."
    return replace(prediction, expected_precision=expected, advice=advice)


def _bare_part(prediction: Prediction, alignment: Alignment) -> str | None:
    """What to say where the family's part is well predicted, and only a tag or a fusion partner is in doubt."""
    family = family_columns(alignment)
    if prediction.probabilities is None or family.all():
        return None
    best = prediction.probabilities[ranked_pairs(prediction.scores, 24, among=family)][: family.sum()]
    if (expected := best.sum() / family.sum()) < DOUBTFUL:
        return None
    return (
        f"Low confidence in positions {as_ranges(np.flatnonzero(~family))}, which hardly any homologue has. "
        f"In the rest, expect about {expected:.0%} of its top L long-range pairs to be right."
    )
