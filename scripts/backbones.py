"""What the corpus says of backbones, and how a model measures up to it.

    python scripts/backbones.py

writes the folder's table of torsion energies, ``contactlib/data/ramachandran.npy``, from the training chains in
``CONTACTLIB_DATA``. `model_quality` and `summarise_quality` are for ``record.py``.
"""

from __future__ import annotations

from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import contactlib as cl
from contactlib.folding.potentials import ANGLES, RAMACHANDRAN, torsion_bump, torsion_kinds
from contactlib.structure.superposition import lddt
from contactlib.types.geometry import Floats, distances
from contactlib.types.structure import ATOMS

ALLOWED = 0.99  # the share of a kind's loop residues that the folder's region holds
PREFERENCE = 0.04  # inside the region, the energy for each factor of e in rarity
NOT_OUTLIERS = 0.999
CLASH = 2.2  # Å


def least_common(density: Floats, share: float) -> float:
    """The density at the edge of the smallest region that holds this share of the whole."""
    ordered = np.sort(density, axis=None)[::-1]
    return ordered[np.searchsorted(ordered.cumsum(), share * ordered.sum())]


def torsion_energy(torsions: Floats) -> Floats:
    """(ANGLES, ANGLES) from (n, 2) degrees. Outside the allowed region it rises by 1 a radian, so it leads back."""
    phi, psi = (torsion_bump(np.radians(angles)[:, None], 7) for angles in torsions.T)
    density = phi.T @ psi
    edge = least_common(density, ALLOWED)
    turn = (ANGLES[:, None] - ANGLES + np.pi) % (2 * np.pi) - np.pi
    allowed_phi, allowed_psi = np.nonzero(density >= edge)
    outside = np.hypot(turn[:, None, allowed_phi], turn[None, :, allowed_psi]).min(2)
    return outside - PREFERENCE * np.log(density.clip(edge) / density.max())


def cell_counts(structures: list[cl.Structure]) -> Floats:
    """(36, 36) how many residues have their phi and psi in each cell of 10 by 10 degrees."""
    torsions = np.concatenate([structure.torsions() for structure in structures])
    return np.histogram2d(*torsions[np.isfinite(torsions).all(1)].T, bins=36, range=[(-180, 180)] * 2)[0]


@cache
def outlying_cells() -> NDArray[np.bool_]:
    """(36, 36) the cells outside the region that holds 99.9% of the training chains' torsions."""
    counts = cell_counts([protein.structure for protein in cl.read_corpus("train")])
    return counts < least_common(counts, NOT_OUTLIERS)


def clashes(model: cl.Structure) -> int:
    """How many pairs of atoms of different residues are too close, leaving out the peptide bonds."""
    residue, atom = np.divmod(np.arange(len(ATOMS) * len(model)), len(ATOMS))
    name, points = np.array(ATOMS)[atom], model.coordinates.reshape(-1, 3)
    real = (name != "CB") | (np.array(list(model.sequence))[residue] != "G")
    i, j = np.nonzero((distances(points, points) < CLASH) & (residue[:, None] < residue) & real[:, None] & real)
    return int(((residue[j] > residue[i] + 1) | (name[i] != "C") | (name[j] != "N")).sum())


def model_quality(model: cl.Structure, native: cl.Structure) -> dict[str, float]:
    """One row of a table: counts of faults, and the model's confidence beside the truth."""
    proline_phi = model.torsions()[[letter == "P" for letter in model.sequence], 0]
    counts = cell_counts([model])
    row = {
        "prolines": np.isfinite(proline_phi).sum(),
        "prolines with positive phi": (proline_phi > 0).sum(),
        "torsions": int(counts.sum()),
        "outliers": int(counts[outlying_cells()].sum()),
        "clashes": clashes(model),
    }
    if model.confidence is None:
        return row
    residues = pd.DataFrame({"confidence": model.confidence, "lDDT": lddt(model, native)}).dropna()
    return row | {
        "TM": cl.tm_score(model, native),
        "expected TM": model.expected_tm,
        "residues": len(residues),
        "correlation": residues.confidence.corr(residues.lDDT),
        **residues.mean(),
        **residues.std(ddof=0).add_suffix(" spread"),
    }


def summarise_quality(rows: pd.DataFrame) -> pd.Series:
    """The figures for a set of proteins, from their rows of `model_quality`."""
    summary = rows[["prolines", "prolines with positive phi", "clashes"]].sum().astype(float)
    summary["outliers, %"] = 100 * rows.outliers.sum() / rows.torsions.sum()
    if "confidence" not in rows:
        return summary
    rated = rows.dropna(subset="confidence")
    # The covariance over all residues is that between proteins plus the mean of that within them.
    between = np.cov(rated.confidence, rated.lDDT, aweights=rated.residues, ddof=0)
    x, y = rated["confidence spread"], rated["lDDT spread"]
    xy = rated.correlation * x * y
    total = between + np.average([[x * x, xy], [xy, y * y]], axis=2, weights=rated.residues)
    summary["correlation, all residues"] = total[0, 1] / np.sqrt(total[0, 0] * total[1, 1])
    summary["correlation within a protein"] = rated.correlation.mean()
    summary["error in TM-score"] = (rated["expected TM"] - rated.TM).abs().mean()
    summary["bias in TM-score"] = (rated["expected TM"] - rated.TM).mean()
    return summary


def main() -> None:
    proteins = cl.read_corpus("train")
    torsions = np.concatenate([protein.structure.torsions() for protein in proteins])
    kinds = np.concatenate([torsion_kinds(protein.structure.sequence) for protein in proteins])
    loops = np.array([state == "C" for protein in proteins for state in protein.secondary_structure])
    usable = loops & np.isfinite(torsions).all(1)
    tables = [torsion_energy(torsions[usable & (kinds == kind)]) for kind in np.unique(kinds)]
    np.save(RAMACHANDRAN, np.array(tables, np.float16))


if __name__ == "__main__":
    main()
