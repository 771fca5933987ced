"""A protein whose answers are known, to train on or to test on."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from contactlib.types.alignment import Alignment
from contactlib.types.geometry import Floats
from contactlib.types.structure import Structure


@dataclass(frozen=True, eq=False, repr=False)
class Protein:
    """One chain with its known answers. `docs/formats.md` describes the fields."""

    alignment: Alignment
    structure: Structure
    secondary_structure: str
    accessibility: Floats
    first_residue: int = 1
    cluster: str = ""
    cath_class: str | None = None
    source: str = ""

    @classmethod
    def unlabelled(cls, alignment: Alignment, structure: Structure, first_residue: int = 1) -> Protein:
        """With no secondary structure or accessibility, which scoring contacts does not need."""
        return cls(alignment, structure, "-" * alignment.length, np.full(alignment.length, np.nan), first_residue)

    @property
    def id(self) -> str:
        """The PDB entry and chain, or the CASP domain."""
        return self.alignment.name

    def middle(self, length: int) -> Protein:
        """At most ``length`` residues from the middle of the chain."""
        start = max(self.alignment.length - length, 0) // 2
        keep = slice(start, start + length)
        alignment = self.alignment.take_columns(range(self.alignment.length)[keep])
        numbers = self.structure.numbers and self.structure.numbers[keep]
        return replace(
            self,
            alignment=alignment,
            structure=Structure(alignment.query, self.structure.coordinates[keep], self.id, numbers=numbers),
            secondary_structure=self.secondary_structure[keep],
            accessibility=self.accessibility[keep],
            first_residue=self.first_residue + start,
        )

    def __repr__(self) -> str:
        return f"Protein({self.id!r}, {self.alignment.length} residues, {len(self.alignment):,} rows)"
