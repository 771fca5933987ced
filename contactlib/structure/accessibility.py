"""Relative solvent accessibility of a lone chain, from all its heavy atoms."""

from __future__ import annotations

from itertools import groupby

import numpy as np
from Bio.Data.PDBData import residue_sasa_scales
from Bio.PDB.Atom import Atom
from Bio.PDB.Chain import Chain
from Bio.PDB.Residue import Residue
from Bio.PDB.SASA import ShrakeRupley

from contactlib.io.atom_records import read_atoms
from contactlib.io.text import PathLike, read_text
from contactlib.types.geometry import Floats
from contactlib.types.structure import Structure


def relative_accessibility(path: PathLike, structure: Structure) -> Floats:
    """(L,) for a structure read from ``path``: NaN where unresolved, and all NaN if there are no side chains."""
    places = {ca.tobytes(): k for k, ca in enumerate(structure.atom("CA"))}
    chain = Chain("A")
    for _, group in groupby(read_atoms(read_text(path), names=None), key=lambda atom: atom[:3]):
        atoms = sorted(group, key=lambda atom: -atom.occupancy)
        keys = (np.array(atom.position, np.float32).tobytes() for atom in atoms if atom.name == "CA")
        if (place := next((places.pop(key) for key in keys if key in places), None)) is not None:
            chain.add(residue := Residue((" ", place, " "), atoms[0].residue, ""))
            for atom in atoms:
                if atom.name[:1] in ("C", "N", "O", "S") and atom.name not in residue:
                    residue.add(Atom(atom.name, np.array(atom.position), 0, 1, " ", atom.name, 0, atom.name[0]))
    shares = np.full(len(structure), np.nan)
    if any("CG" in residue for residue in chain):
        ShrakeRupley().compute(chain, level="R")
        for residue in chain:
            shares[residue.id[1]] = residue.sasa / residue_sasa_scales["Wilke"].get(residue.resname, np.nan)
    return shares
