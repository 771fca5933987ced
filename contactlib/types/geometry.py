"""Distances, angles and the ideal beta carbon."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Ints = NDArray[np.int_]
Bools = NDArray[np.bool_]

# CB - CA as a mix of b x c, b and c, where b = CA - N and c = C - CA, for an L-amino acid.
BETA_CARBON = (-0.5827, 0.5680, -0.5407)


def distances(first: Floats, second: Floats) -> Floats:
    """(A, 3), (B, 3) -> (A, B)."""
    return np.sqrt(sum((first[:, None, axis] - second[None, :, axis]) ** 2 for axis in range(3)))


def dihedral(a: Floats, b: Floats, c: Floats, d: Floats) -> Floats:
    """The torsion angle about b-c, in degrees, for arrays of points (..., 3)."""
    first, axis, last = b - a, c - b, d - c
    normal = np.cross(axis, last)
    sine = np.linalg.norm(axis, axis=-1) * (first * normal).sum(-1)
    return np.degrees(np.arctan2(sine, (np.cross(first, axis) * normal).sum(-1)))


def beta_carbon(n: Floats, ca: Floats, c: Floats) -> Floats:
    """Where CB lies, given the backbone."""
    across, back, forward = BETA_CARBON
    return ca + across * np.cross(ca - n, c - ca) + back * (ca - n) + forward * (c - ca)


def unit(vectors: Floats) -> Floats:
    """Vectors (..., 3) scaled to length 1."""
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)


def carbonyl_oxygen(ca: Floats, c: Floats, next_n: Floats) -> Floats:
    """Where O lies: in the peptide plane, pointing away from C's two neighbours."""
    return c + 1.231 * unit(unit(c - ca) + unit(c - next_n))
