"""Relative solvent accessibility of a lone chain, from all its heavy atoms."""

import numpy as np
from Bio.Data.PDBData import residue_sasa_scales
from Bio.PDB.Atom import Atom
from Bio.PDB.Chain import Chain
from Bio.PDB.Residue import Residue
from Bio.PDB.SASA import ShrakeRupley

from contactlib.io.atom_records import read_residues
from contactlib.io.text import PathLike, read_text
from contactlib.types import Floats, Structure


def relative_accessibility(path: PathLike, structure: Structure) -> Floats:
    """(L,) for a structure read from ``path``: NaN where unresolved, and all NaN if there are no side chains."""
    places = {ca.tobytes(): k for k, ca in enumerate(structure.atom("CA"))}
    chain = Chain("A")
    for found in (one for residues in read_residues(read_text(path)).values() for one in residues):
        if (place := places.pop(found.atoms["CA"].astype(np.float32).tobytes(), None)) is not None:
            chain.add(residue := Residue((" ", place, " "), found.name, ""))
            for name, position in found.atoms.items():
                if name[:1] in ("C", "N", "O", "S"):
                    residue.add(Atom(name, position, 0, 1, " ", name, 0, name[0]))
    shares = np.full(len(structure), np.nan)
    if any("CG" in residue for residue in chain):
        ShrakeRupley().compute(chain, level="R")
        for residue in chain:
            shares[residue.id[1]] = residue.sasa / residue_sasa_scales["Wilke"].get(residue.resname, np.nan)
    return shares
