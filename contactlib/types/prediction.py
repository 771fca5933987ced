"""A predicted contact map."""

import html
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from contactlib.types.errors import ContactlibError
from contactlib.types.geometry import Bools, Floats, Ints

MIN_SEPARATION = 6
PAIR_FIELDS = ("scores", "probabilities", "distances", "hydrogen_bonds")  # what a `Prediction` foresees of each pair
RESIDUE_FIELDS = ("torsions", "secondary_structure", "accessibility")  # and of each residue
Pairs = tuple[Ints, Ints]


@dataclass(frozen=True, eq=False, repr=False)
class Prediction:
    """A score for every pair of residues, and whatever else the method foresees.

    Attributes
    ----------
    sequence
        The query. All X where a file did not say.
    scores
        (L, L) symmetric; higher is likelier. An array with one triangle filled in is mirrored.
    probabilities
        (L, L) the chance that the two CB atoms are within 8 Å, or None for a method that only ranks.
    secondary_structure
        H, E or C for each residue, or None.
    accessibility
        B (buried, under 10%), M or E (exposed, over 40%) for each residue, or None.
    distances, distance_edges
        (bins, L, L) the chance of each class of CB distance, and the (bins - 1,) limits between classes in Å.
    hydrogen_bonds
        (L, L) the chance of a bond from the O of residue i to the N of residue j.
    torsions
        (L, 2, bins) the chance of each class of phi and psi, in equal steps from -180 degrees.
    listed
        (L, L) which pairs a sparse file gave. The others score 0 and are never counted as predicted.
    expected_precision, advice
        The long-range top L precision to expect, and, where that is low, what would help.
    name, model
        The protein, and the method.
    numbers
        What models, tables of pairs and plots call each residue, such as ``"52A"``. None counts from 1.
    """

    sequence: str
    scores: Floats
    probabilities: Floats | None = None
    secondary_structure: str | None = None
    accessibility: str | None = None
    distances: Floats | None = None
    distance_edges: Floats | None = None
    hydrogen_bonds: Floats | None = None
    torsions: Floats | None = None
    listed: Bools | None = None
    expected_precision: float | None = None
    advice: str | None = None
    name: str = "query"
    model: str = ""
    numbers: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        scores, length = self.scores, len(self.sequence)
        if scores.shape != (length, length):
            raise ContactlibError(f"scores of shape {scores.shape} do not fit a sequence of {length} residues")
        if not np.isfinite(scores[~np.eye(length, dtype=bool)]).all():
            raise ContactlibError("some scores are not finite numbers")
        if self.secondary_structure is not None and len(self.secondary_structure) != length:
            raise ContactlibError(f"the secondary structure has {len(self.secondary_structure)} residues, not {length}")
        if self.numbers is not None:
            object.__setattr__(self, "numbers", tuple(map(str, self.numbers)))
            if len(self.numbers) != length:
                raise ContactlibError(f"there are {len(self.numbers)} residue numbers, not {length}")
        object.__setattr__(self, "scores", symmetric(scores))

    def __len__(self) -> int:
        return len(self.sequence)

    def __repr__(self) -> str:
        return f"Prediction({self.name!r}, {len(self)} residues, model={self.model!r})"

    def _repr_html_(self) -> str:
        numbers = self.numbers or range(1, len(self) + 1)
        names = [html.escape(f"{letter}{number}") for letter, number in zip(self.sequence, numbers, strict=True)]
        row = "<tr><td>{}</td><td>{}</td><td>{:.3f}</td></tr>"
        rows = "".join(row.format(names[i], names[j], self.scores[i, j]) for i, j in zip(*self.top(5, 24), strict=True))
        notes = [repr(self), self.advice or "", "The five best long-range pairs:"]
        head = "<tr><th>Residue</th><th>Residue</th><th>Score</th></tr>"
        return "".join(f"<p>{html.escape(note)}</p>" for note in notes if note) + f"<table>{head}{rows}</table>"

    @cached_property
    def ranking(self) -> Floats:
        """The scores, with minus infinity for pairs that are not `listed`."""
        return self.scores if self.listed is None else np.where(self.listed, self.scores, -np.inf)

    def top(self, count: int | None = None, min_separation: int = MIN_SEPARATION) -> Pairs:
        """The best pairs, as arrays i and j with i < j, counted from 0."""
        i, j = ranked_pairs(self.ranking, min_separation)
        keep = np.isfinite(self.ranking[i, j])
        return i[keep][:count], j[keep][:count]


def symmetric(scores: Floats) -> Floats:
    """The mean of a matrix and its transpose, or their sum where only one triangle is filled in."""
    scores = np.nan_to_num(scores if scores.dtype in (np.float32, np.float64) else scores.astype(np.float64))
    if not np.tril(scores, -1).any() or not np.triu(scores, 1).any():
        return scores + scores.T - np.diag(scores.diagonal())
    return (scores + scores.T) / 2


def ranked_pairs(scores: Floats, low: float, high: float = np.inf, among: Bools | None = None) -> Pairs:
    """Pairs from ``low`` to ``high`` apart, best first. Ties go to the lower i, then the lower j."""
    i, j = np.triu_indices(len(scores), int(low))
    keep = j - i <= high if among is None else (j - i <= high) & among[i] & among[j]
    i, j = i[keep], j[keep]
    order = np.argsort(-scores[i, j], kind="stable")
    return i[order], j[order]
