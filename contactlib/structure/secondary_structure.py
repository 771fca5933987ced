"""Hydrogen bonds and three-state secondary structure from a backbone, by Kabsch and Sander's rules."""

import numpy as np

from contactlib.types import Bools, Structure
from contactlib.types.geometry import distances, unit


def hydrogen_bonds(structure: Structure) -> Bools:
    """(L, L) whether the C=O of residue i accepts a bond from the N-H of residue j."""
    n, c, o = structure.atom("N"), structure.atom("C"), structure.atom("O")
    h = np.full_like(n, np.nan)
    h[1:] = np.where(structure.bonded()[:, None], n[1:] + unit(c - o)[:-1], np.nan)
    h[[letter == "P" for letter in structure.sequence]] = np.nan
    with np.errstate(divide="ignore", invalid="ignore"):
        energy = 27.888 * (1 / distances(o, n) + 1 / distances(c, h) - 1 / distances(o, h) - 1 / distances(c, n))
    i, j = np.indices(energy.shape)
    return (energy < -0.5) & (abs(i - j) > 2)  # kcal/mol


def assign_secondary_structure(structure: Structure) -> str:
    """H for alpha helix, E for a residue in a beta bridge, C for the rest, and - where unresolved."""
    length = len(structure)
    padded = np.pad(hydrogen_bonds(structure), 1)

    def bond(di: int, dj: int) -> Bools:
        return padded[1 + di : 1 + di + length, 1 + dj : 1 + dj + length]  # from i + di to j + dj

    parallel = bond(-1, 0) & bond(0, 1).T
    antiparallel = (bond(0, 0) & bond(0, 0).T) | (bond(-1, 1) & bond(-1, 1).T)
    states = np.where((parallel | parallel.T | antiparallel).any(1), "E", "C")
    turn = bond(0, 0).diagonal(4)
    for i in np.flatnonzero(turn[:-1] & turn[1:]):
        states[i + 1 : i + 5] = "H"
    return "".join(np.where(structure.resolved, states, "-"))
