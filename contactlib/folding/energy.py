"""The energy of many models at once: a `Potential`, and the stereochemistry of any protein."""

from __future__ import annotations

import math

import numpy as np
import torch
from torch import Tensor

from contactlib.folding.potentials import ANGLES, GRID, RAMACHANDRAN, STEP, Potential, torsion_kinds
from contactlib.structure.backbone import ATOMS, CA_CA, N_CA_C, angles, build_atoms, length_of

ANGLE_WEIGHT, CLASH_WEIGHT, HYDROGEN_BOND_WEIGHT, RING_WEIGHT = 4.0, 3.0, 2.0, 20.0
N, CA, C, O, CB, H = range(6)  # noqa: E741
_RADII = (1.4, 1.95, 1.7, 1.42, 1.9)  # Å, of N, CA, C, O and CB
_NEIGHBOURHOOD = 4.6  # Å


class Energy:
    """Call it with a trace and its sides (see `build_atoms`) for each model's energy, ready for ``backward``."""

    def __init__(self, potential: Potential, device: torch.device) -> None:
        def tensor(values: object, dtype: torch.dtype = torch.float32) -> Tensor:
            return torch.as_tensor(np.array(values), dtype=dtype, device=device)

        self.length = length = len(potential.sequence)
        self.has_cb = tensor([letter != "G" for letter in potential.sequence])
        self.has_h = tensor([letter != "P" for letter in potential.sequence], torch.bool)
        self.pairs = torch.as_tensor(potential.pairs, device=device)
        self.slopes = (self.pairs.diff() / STEP).flatten()
        self.pair_starts = (len(GRID) - 1) * torch.arange(length**2, device=device, dtype=torch.int32).view(
            length, length
        )
        # Proline's ring holds its phi between -100 and -40 degrees, whatever else is asked of it.
        ring = RING_WEIGHT * (np.arccos(np.cos(ANGLES - math.radians(-70))) - math.radians(30)).clip(0)
        phi, psi = tensor(potential.torsions)
        asked = (phi + ~self.has_h[:, None] * tensor(ring))[:, :, None] + psi[:, None]
        usual = tensor(np.load(RAMACHANDRAN)[torsion_kinds(potential.sequence)])
        self.torsions = torch.stack([asked, usual]).flatten(2)  # (2, L, phi by psi)
        ends = [[(ATOMS.index(name), residue) for residue, name in bond.atoms] for bond in potential.bonds]
        self.bond_ends = tensor(ends, torch.long).view(-1, 2, 2)  # (bonds, end, atom and residue)
        self.bond_bounds = tensor([(b.target - b.minus, b.target + b.plus) for b in potential.bonds]).view(-1, 2)
        self.bond_weights = tensor(potential.bond_weights)
        self.radii = tensor(_RADII)
        self.neighbours: tuple[Tensor, Tensor, Tensor, Tensor] | None = None

    def __call__(self, trace: Tensor, sides: Tensor, stiffness: float, packing: float, ramachandran: float) -> Tensor:
        """(models,) with these weights for the chain's own geometry, for clashes, and for unusual torsions."""
        atoms = build_atoms(trace, sides, self.has_cb)
        cosines, torsions = angles(atoms)
        stretch, bend = length_of(trace.diff()) - CA_CA, cosines - math.cos(N_CA_C)
        # Angles are never left soft: a residue that has been pulled straight cannot buckle back.
        energy = stiffness * stretch.square().sum(1) + ANGLE_WEIGHT * (stiffness + 6) * bend.square().sum(1)
        asked, usual = self._torsion_energies(torsions)
        energy = energy + asked + ramachandran * usual + self._pair_energy(atoms[:, CB]) + self._bond_energy(atoms)
        return energy + self._packing_energy(atoms, packing) if packing else energy

    def _pair_energy(self, cb: Tensor) -> Tensor:
        """This is most of the work, so while optimising it is a stand-in that has only the right gradient."""
        points = cb.detach().permute(1, 2, 0).contiguous()  # (models, L, 3)
        distances = torch.cdist(points, points, compute_mode="use_mm_for_euclid_dist").clamp_(min=0.1)
        cells = (distances / STEP).clamp_(max=len(GRID) - 2).int()
        slopes = self.slopes.index_select(0, (cells + self.pair_starts).flatten()).view_as(cells)
        if not cb.requires_grad:
            at_cell = self.pairs.gather(2, cells.permute(1, 2, 0).long()).permute(2, 0, 1)
            return (at_cell + slopes * (distances - STEP * cells)).sum((1, 2)) / 2
        pull = slopes.div_(distances)
        gradient = pull.sum(2) * cb.detach() - (points.mT @ pull).transpose(0, 1)
        return (gradient * cb).sum((0, 2))

    def _torsion_energies(self, torsions: Tensor) -> Tensor:
        """(2, models) each residue's two tables, interpolated at its phi and psi."""
        n, place = len(ANGLES), (torsions.mT + math.pi) / (ANGLES[1] - ANGLES[0])  # (2, L, models)
        cell = place.detach().clamp(0, n - 2).long()
        (along_phi, along_psi), corner = place - cell, (n * cell[0] + cell[1]).expand(2, -1, -1)
        a, b, c, d = (self.torsions.gather(2, corner + offset) for offset in (0, 1, n, n + 1))
        return a.lerp(b, along_psi).lerp(c.lerp(d, along_psi), along_phi).sum(1)

    def _bond_energy(self, atoms: Tensor) -> Tensor:
        flat = atoms.transpose(1, 2).flatten(2)  # (3, models, 6 L)
        index = self.bond_ends[..., 0] * self.length + self.bond_ends[..., 1]
        first, second = (flat.gather(2, end.expand(3, flat.shape[1], -1)) for end in index.T)
        distances = length_of(first - second)
        outside = distances - distances.detach().clamp(*self.bond_bounds.T)
        return outside.square().log1p() @ self.bond_weights

    def find_neighbours(self, trace: Tensor, sides: Tensor) -> None:
        """List the atoms that are close enough to clash, or to form a hydrogen bond, in the next few steps."""
        atoms = build_atoms(trace.detach(), sides.detach(), self.has_cb).permute(2, 3, 1, 0)  # (models, L, 6, 3)
        near = (torch.cdist(atoms[:, :, CA], atoms[:, :, CA]) < _NEIGHBOURHOOD + 4).triu(1)
        model, i, j = near.nonzero(as_tuple=True)
        distances = torch.cdist(atoms[model, i, :H], atoms[model, j, :H])
        pair, a, b = (distances < _NEIGHBOURHOOD).nonzero(as_tuple=True)
        model, i, j = model[pair], i[pair], j[pair]
        adjacent = j - i == 1
        real = ((a != CB) | (self.has_cb[i] > 0)) & ((b != CB) | (self.has_cb[j] > 0))
        turnable = (
            (a != CA) & (a != C) & (b != N) & (b != CA)
        )  # other atoms of adjacent residues are too few bonds apart
        clash = real & (~adjacent | turnable)

        def index(atom: Tensor | int, residue: Tensor) -> Tensor:
            return (atom * len(atoms) + model) * self.length + residue

        acceptor, donor = torch.where(a == O, i, j), torch.where(a == O, j, i)
        bond = (((a == O) & (b == N)) | ((a == N) & (b == O))) & (j - i >= 3) & self.has_h[donor]
        self.neighbours = (
            torch.stack([index(a, i), index(b, j)])[:, clash],
            (self.radii[a] + self.radii[b] - 0.3 * adjacent)[clash],
            torch.stack([index(O, acceptor), index(H, donor), index(N, donor)])[:, bond],
            torch.cat([model[clash], model[bond]]),
        )

    def _packing_energy(self, atoms: Tensor, weight: float) -> Tensor:
        assert self.neighbours is not None
        clashes, closest, bonds, model = self.neighbours
        first, second, o, h, n = (atoms.flatten(1).gather(1, index.expand(3, -1)) for index in (*clashes, *bonds))
        overlap = (closest - length_of(first - second)).relu()
        misfit = (length_of(o - h) - 1.95).square() + (length_of(o - n) - 2.95).square()  # 0 for a straight N-H...O
        terms = torch.cat(
            [CLASH_WEIGHT * weight * overlap.square(), -HYDROGEN_BOND_WEIGHT * min(weight, 1) * (-misfit).exp()]
        )
        return atoms.new_zeros(atoms.shape[2]).index_add(0, model, terms)
