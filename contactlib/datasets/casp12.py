"""The 22 CASP12 free-modelling domains that we have, of the paper's 38."""

import csv
from dataclasses import replace
from typing import NamedTuple

from contactlib.datasets.corpus import has_split, read_corpus
from contactlib.io.downloads import fetch
from contactlib.io.locations import DATA, PROTEINS
from contactlib.io.structures import read_structure
from contactlib.types import Alignment, ContactlibError, Protein, Structure


class Domain(NamedTuple):
    """Residues ``first`` to ``last`` of a target, counted from 1."""

    name: str
    first: int
    last: int
    target_sequence: str

    @property
    def sequence(self) -> str:
        """The domain's span of the target."""
        return self.target_sequence[self.first - 1 : self.last]

    def native(self) -> Structure:
        """The experimental structure, downloaded on first use."""
        return read_structure(fetch(f"casp12/{self.name}.pdb"), self.sequence)

    def alignment(self) -> Alignment:
        """From the corpus where it has one, else the package's, from Swiss-Prot alone."""
        return read_corpus("casp12", None if has_split("casp12") else PROTEINS, [self.name])[0].alignment

    def protein(self) -> Protein:
        """The alignment with the native, for `benchmark`."""
        return Protein.unlabelled(self.alignment(), self.native(), self.first)

    def cut(self, alignment: Alignment) -> Alignment:
        """The domain's columns of an alignment of it, or of its whole target."""
        if (start := alignment.query.find(self.sequence)) < 0:
            raise ContactlibError(f"{alignment.name}: the query does not hold the sequence of {self.name}")
        return replace(alignment.take_columns(range(start, start + len(self.sequence))), name=self.name)


def domains() -> dict[str, Domain]:
    """Every domain, by name."""
    with (DATA / "casp12.csv").open() as file:
        rows = list(csv.reader(file))[1:]
    return {name: Domain(name, int(first), int(last), sequence) for name, first, last, sequence in rows}


def casp12_domain(name: str) -> Domain:
    """One domain, such as ``T0864-D1``."""
    if name not in (known := domains()):
        raise ContactlibError(f"unknown CASP12 domain {name!r}: choose from {', '.join(known)}")
    return known[name]
