"""The backbone of one protein chain."""

from dataclasses import dataclass

import numpy as np

from contactlib.types.geometry import Bools, Floats, dihedral, distances

ATOMS = ("N", "CA", "C", "O", "CB")
N, CA, C, O, CB = range(5)  # noqa: E741
CONTACT_DISTANCE = 8.0


@dataclass(frozen=True, eq=False, repr=False)
class Structure:
    """Coordinates for each residue of a sequence.

    Attributes
    ----------
    sequence
        The residues, resolved or not.
    coordinates
        (L, 5, 3) in Å, for N, CA, C, O and CB. Glycine's CB is its CA. NaN where unresolved.
    energy
        For a folded model, what it was ranked by: lower is better.
    confidence, expected_tm
        For a folded model, (L,) the lDDT to expect of each residue's CA, from 0 to 100, and the TM-score to expect.
    numbers
        What files and plots call each residue, with any insertion code, such as ``"52A"``. None counts from 1.
    chain, copies
        For a structure that was read, its chain's id, and the ids of the other chains that match the sequence.
    """

    sequence: str
    coordinates: Floats
    name: str = "structure"
    energy: float | None = None
    confidence: Floats | None = None
    expected_tm: float | None = None
    numbers: tuple[str, ...] | None = None
    chain: str | None = None
    copies: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.sequence)

    def __repr__(self) -> str:
        return f"Structure({self.name!r}, {self.resolved.sum()} of {len(self)} residues resolved)"

    @property
    def resolved(self) -> Bools:
        """(L,) whether each residue has coordinates."""
        return np.isfinite(self.coordinates[:, CB, 0])

    def atom(self, name: str) -> Floats:
        """(L, 3) the positions of one of `ATOMS`."""
        return self.coordinates[:, ATOMS.index(name)]

    def distances(self, atom: str = "CB") -> Floats:
        """(L, L) in Å, NaN where a residue is unresolved."""
        return distances(self.atom(atom), self.atom(atom))

    def contacts(self, atom: str = "CB") -> Bools:
        """(L, L) whether two residues are within 8 Å."""
        return self.distances(atom) < CONTACT_DISTANCE

    def bonded(self) -> Bools:
        """(L - 1,) whether a peptide bond joins each residue to the next."""
        return np.linalg.norm(self.atom("C")[:-1] - self.atom("N")[1:], axis=1) < 2.0

    def torsions(self) -> Floats:
        """(L, 2) phi and psi in degrees, NaN at the ends and at breaks."""
        n, ca, c = self.atom("N"), self.atom("CA"), self.atom("C")
        angles = np.full((len(self), 2), np.nan)
        angles[1:, 0] = np.where(self.bonded(), dihedral(c[:-1], n[1:], ca[1:], c[1:]), np.nan)
        angles[:-1, 1] = np.where(self.bonded(), dihedral(n[:-1], ca[:-1], c[:-1], n[1:]), np.nan)
        return angles
