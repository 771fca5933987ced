"""Restraints on a structure, in the terms that CNS takes."""

from dataclasses import dataclass
from typing import NamedTuple

AtomId = tuple[int, str]  # a residue, counted from 0, and an atom's name in capitals


class Distance(NamedTuple):
    """Two atoms lie between ``target - minus`` and ``target + plus`` Å apart."""

    atoms: tuple[AtomId, ...]
    target: float
    minus: float
    plus: float


class Dihedral(NamedTuple):
    """The torsion of four atoms lies within ``spread`` degrees of ``angle``."""

    atoms: tuple[AtomId, ...]
    constant: float
    angle: float
    spread: float
    exponent: float


@dataclass(frozen=True, repr=False)
class Restraints:
    """The content of ``contact.tbl``, ``dihedral.tbl`` and ``hbond.tbl``."""

    sequence: str
    contacts: tuple[Distance, ...]
    dihedrals: tuple[Dihedral, ...] = ()
    hydrogen_bonds: tuple[Distance, ...] = ()

    def __repr__(self) -> str:
        counts = len(self.contacts), len(self.dihedrals), len(self.hydrogen_bonds)
        return "Restraints({} contacts, {} dihedrals, {} hydrogen bonds)".format(*counts)
