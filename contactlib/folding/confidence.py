"""How far to trust a model: logistic fits to how well it agrees with what it was folded from.

``scripts/fit_confidence.py`` fits the weights on the validation chains, once for predicted distances and once for
contacts alone. Contacts count only as named or not, since other predictors' probabilities need not be calibrated.
"""

from __future__ import annotations

import json
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from contactlib.io.locations import DATA
from contactlib.restraints import make_restraints
from contactlib.structure.secondary_structure import assign_secondary_structure
from contactlib.structure.superposition import LDDT_RADIUS, LDDT_TOLERANCES
from contactlib.types.geometry import Floats
from contactlib.types.prediction import MIN_SEPARATION, Prediction
from contactlib.types.restraints import Restraints
from contactlib.types.structure import CONTACT_DISTANCE, Structure

FITS = DATA / "confidence.json"
SHORTEST = 40  # residues; the fits have seen no shorter chain
Clues = dict[str, NDArray]  # (L,) by name


def rate_models(models: list[Structure], source: Prediction | Restraints) -> list[Structure]:
    """Fill in ``confidence`` and ``expected_tm``, unless the source is unlike all that the weights were fitted on."""
    if (evidence := find_evidence(source)) is None:
        return models
    fit, rated = json.loads(FITS.read_text())[kind_of(evidence)], []
    for model in models:
        residues, chain = features(model, evidence)
        lddt, tm = expect(residues, fit["lddt"]), expect(chain, fit["tm"])
        rated.append(replace(model, confidence=100 * lddt, expected_tm=float(tm[0])))
    return rated


def expect(values: Clues, weights: dict[str, float]) -> Floats:
    """The logistic function of a weighted sum."""
    return 1 / (1 + np.exp(-np.sum([weight * values[name] for name, weight in weights.items()], axis=0)))


def find_evidence(source: Prediction | Restraints) -> Prediction | Restraints | None:
    """What a model is judged by: a prediction that has distances, or else at least L / 2 contacts."""
    if isinstance(source, Prediction) and (source.distances is None or source.distance_edges is None):
        source = make_restraints(source)
    too_few = isinstance(source, Restraints) and len(source.contacts) < len(source.sequence) / 2
    return None if too_few or len(source.sequence) < SHORTEST else source


def kind_of(evidence: Prediction | Restraints) -> str:
    """The name of the fit for this evidence."""
    return "distances" if isinstance(evidence, Prediction) else "contacts"


def features(model: Structure, evidence: Prediction | Restraints) -> tuple[Clues, Clues]:
    """What the fits read: (L,) for the residues, and (1,) for the chain."""
    built, states = model.distances(), np.array(list(assign_secondary_structure(model)))
    apart = abs(np.subtract(*np.indices(built.shape)))
    own = _distances(evidence, built, apart) if isinstance(evidence, Prediction) else _contacts(evidence, built, apart)
    own |= {"buried": np.log((built < LDDT_RADIUS).sum(1)), "helix": states == "H", "strand": states == "E"}
    chain = {f"{name}, chain": values.mean(keepdims=True) for name, values in own.items()}
    chain |= {"constant": np.ones(1), "shortness": np.array([len(model) ** -0.5])}
    chain["spread"] = np.log([model.atom("CA").var(0).sum() / len(model) ** 0.76])  # size, against a globule's
    around = {f"{name}, around": _mean(values, np.exp(-apart / 3)) for name, values in own.items()}
    return own | around | {name: value.repeat(len(model)) for name, value in chain.items()}, chain


def _distances(prediction: Prediction, built: Floats, apart: NDArray) -> Clues:
    """Mostly ``right``: the lDDT that the prediction itself expects of each pair, high only where it is sharp."""
    assert prediction.distances is not None and prediction.distance_edges is not None
    limits = np.r_[prediction.distance_edges[0] - 1, prediction.distance_edges, prediction.distance_edges[-1] + 10]
    cumulative = np.pad(prediction.distances.cumsum(0, dtype=np.float32), ((1, 0), (0, 0), (0, 0)))  # (limits, L, L)

    def chance_nearer(distances: Floats) -> Floats:
        place = np.interp(distances, limits, np.arange(len(limits)))[None]
        below = place.astype(int).clip(max=len(limits) - 2)
        low, high = (np.take_along_axis(cumulative, index, 0) for index in (below, below + 1))
        return (low + (place - below) * (high - low))[0]

    right = np.mean([chance_nearer(built + t) - chance_nearer(built - t) for t in LDDT_TOLERANCES], axis=0)
    near, foreseen = built < LDDT_RADIUS, chance_nearer(np.full_like(built, LDDT_RADIUS))
    return {
        "right of own neighbours": _mean(right, near & (apart >= 3)),
        "right of foreseen neighbours": _mean(right, foreseen * (apart >= 1)),
        "right at long range": np.log1p((right * near * (apart >= 12)).sum(1)),
        "foreseen and near": _mean(near, foreseen * (apart >= MIN_SEPARATION)),
    }


def _contacts(restraints: Restraints, built: Floats, apart: NDArray) -> Clues:
    """How many contacts the model keeps and breaks, and the share of its own that nobody named."""
    named, close = np.zeros(built.shape, bool), built < CONTACT_DISTANCE
    for (i, _), (j, _) in (restraint.atoms for restraint in restraints.contacts):
        named[i, j] = named[j, i] = True
    return {
        "kept": np.log1p((named & close).sum(1)),
        "broken": np.log1p((named & ~close).sum(1)),
        "badly broken": np.log1p((named & (built > CONTACT_DISTANCE + 2)).sum(1)),
        "added": np.log(_mean(~named, close & (apart >= MIN_SEPARATION)) + 0.02),
    }


def _mean(values: NDArray, weights: NDArray) -> Floats:
    """(L,) the weighted mean of each row, and 0 where nothing has weight."""
    return (values * weights).sum(1) / (weights.sum(1) + 1e-6)
