"""A backbone made of flat, rigid, trans peptide groups strung between CA atoms.

Each peptide group can only turn about the line between its two CA atoms, and CB is built from N, CA and C. So
planarity, trans peptides and L-amino acids hold by construction. Points are (3, models, n): the axis comes first.
"""

from __future__ import annotations

import cmath
import math

import torch
from torch import Tensor

from contactlib.types.geometry import BETA_CARBON

ATOMS = ("N", "CA", "C", "O", "CB", "H")
N_CA_C = math.radians(111.2)


def _peptide() -> tuple[float, list[complex]]:
    """The CA-CA distance, and C, O, N and H in the group's plane about its middle (Engh and Huber's geometry)."""
    c = 1.525 + 0j
    o = c + cmath.rect(1.231, math.radians(180 - 120.8))
    n = c + cmath.rect(1.329, math.radians(116.2 - 180))
    ca = n + cmath.rect(1.458, math.radians(116.2 - 121.7))
    h = n + cmath.rect(1.0, math.radians(116.2 - 180 - 60.5))
    return abs(ca), [(atom - ca / 2) * abs(ca) / ca for atom in (c, o, n, h)]


CA_CA, _PLANE = _peptide()


def dot(a: Tensor, b: Tensor) -> Tensor:
    """Along the first axis."""
    return (a * b).sum(0)


def cross(a: Tensor, b: Tensor) -> Tensor:
    """Along the first axis."""
    return (a * b.roll(-1, 0) - a.roll(-1, 0) * b).roll(-1, 0)  # on a CPU, faster than torch.linalg.cross on this axis


def length_of(a: Tensor) -> Tensor:
    """Along the first axis, and never quite 0."""
    return (dot(a, a) + 1e-8).sqrt()


def perpendicular(a: Tensor, axis: Tensor) -> Tensor:
    """The unit vector along the part of ``a`` that is at right angles to ``axis``."""
    rest = a - axis * (dot(a, axis) / (dot(axis, axis) + 1e-8))
    return rest / length_of(rest)


def build_atoms(trace: Tensor, sides: Tensor, has_cb: Tensor) -> Tensor:
    """(3, 6, models, L) the `ATOMS` of each residue.

    Parameters
    ----------
    trace
        (3, models, L + 2) the CA atoms, with a spare one at each end.
    sides
        (3, models, L + 1) for each peptide group, roughly the direction of its O.
    has_cb
        (L,) 0 for glycine, whose CB is its CA.
    """
    along = trace.diff()
    along = along / length_of(along)
    across = perpendicular(sides, along)
    middle = (trace[..., 1:] + trace[..., :-1]) / 2
    c, o, n, h = (middle.add(along, alpha=atom.real).add(across, alpha=atom.imag) for atom in _PLANE)
    n, h, ca, c, o = n[..., :-1], h[..., :-1], trace[..., 1:-1], c[..., 1:], o[..., 1:]
    back, forward = ca - n, c - ca
    side_chain = (
        (BETA_CARBON[0] * cross(back, forward)).add(back, alpha=BETA_CARBON[1]).add(forward, alpha=BETA_CARBON[2])
    )
    return torch.stack([n, ca, c, o, ca + has_cb * side_chain, h], 1)


def angles(atoms: Tensor) -> tuple[Tensor, Tensor]:
    """The cosine of each N-CA-C angle (models, L), and phi and psi in radians (2, models, L)."""
    n, ca, c, o, _, h = atoms.unbind(1)
    back, forward = ca - n, c - ca
    normal = cross(back, forward)
    # H and O lie in the peptide planes, opposite the previous C and the next N.
    phi = torch.atan2(length_of(back) * dot(h - n, normal), dot(cross(h - n, back), normal))
    psi = torch.atan2(-length_of(forward) * dot(o - c, normal), dot(cross(o - c, forward), normal))
    return -dot(back, forward) / (length_of(back) * length_of(forward)), torch.stack([phi, psi])
