"""What a prediction is compared with: a structure, a bare map or another prediction."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from contactlib.types.distance_maps import as_distances
from contactlib.types.errors import ContactlibError
from contactlib.types.geometry import Bools
from contactlib.types.prediction import Prediction, ranked_pairs
from contactlib.types.structure import CONTACT_DISTANCE, Structure

Native = Structure | Prediction | NDArray[Any]


class Reference(NamedTuple):
    """The pairs that count as right."""

    contacts: Bools  # (L, L)
    resolved: Bools  # (L,)
    predicted: bool = False


def reference(native: Native, low: float, high: float = np.inf, atom: str = "CB") -> Reference:
    """The contacts of a structure, or of a map of true and false or of distances.

    A prediction, or a map of scores, stands for its best L pairs that are from ``low`` to ``high`` apart.
    """
    if isinstance(native, Structure):
        return Reference(native.contacts(atom), native.resolved)
    if not isinstance(native, Prediction):
        values = _square(native)
        known, resolved = values[np.isfinite(values)], np.isfinite(values).any(1)
        if np.isin(known, (0, 1)).all():  # `Structure.contacts` has each resolved residue touch itself
            contacts = (values == 1) | (values.T == 1)
            return Reference(contacts, contacts.diagonal() if contacts.diagonal().any() else resolved)
        if (distances := as_distances(values)) is not None:  # a map that leaves out neighbours is only sparse
            resolved = np.isfinite(distances).any(axis=1) | np.full(len(values), np.isinf(distances.diagonal(1)).all())
            return Reference((distances < CONTACT_DISTANCE) | np.diag(resolved), resolved)
    other = as_prediction(native)
    i, j = (index[: len(other)] for index in ranked_pairs(other.ranking, low, high))
    contacts = np.zeros(other.scores.shape, bool)
    contacts[i, j] = contacts[j, i] = np.isfinite(other.ranking[i, j])
    return Reference(contacts, np.ones(len(other), bool), predicted=True)


def as_prediction(scores: Prediction | NDArray[Any], native: Native | None = None) -> Prediction:
    """The scores as a `Prediction`, once they are known to be about the residues of any native."""
    prediction = scores if isinstance(scores, Prediction) else Prediction("X" * len(values := _square(scores)), values)
    if native is None:
        return prediction
    name, sequence = getattr(native, "name", "the map"), getattr(native, "sequence", "") or "X" * len(_square(native))
    if len(prediction) != len(sequence):
        hint = ": read the structure with sequence=prediction.sequence" if isinstance(native, Structure) else ""
        raise ContactlibError(f"the prediction has {len(prediction)} residues and {name} {len(sequence)}{hint}")
    same = [a == b for a, b in zip(prediction.sequence, sequence, strict=True) if "X" not in (a, b)]
    if same and np.mean(same) < 0.8:
        raise ContactlibError(f"{prediction.name} and {name} are different proteins")
    return prediction


def _square(values: object) -> NDArray[Any]:
    array = np.asarray(values) if not isinstance(values, Structure) else np.empty(0)
    if array.ndim != 2 or len(array) != array.shape[1] or array.dtype.kind not in "fiub":
        raise ContactlibError(f"this {type(values).__name__} is not a prediction or an (L, L) array of numbers")
    return array
