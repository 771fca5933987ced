"""What a network is asked to predict, and the loss that says how well it does."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from contactlib.network.architecture import Architecture
from contactlib.network.interface import STATES, TORSION_BINS, Outputs
from contactlib.structure.secondary_structure import hydrogen_bonds
from contactlib.types import Floats, Ints, Protein, Structure

UNKNOWN = -100  # the label that cross_entropy passes over: unresolved, or padding


class Labels(NamedTuple):
    """The right class for each of a network's `Outputs`. No feature is made from these."""

    distances: Tensor  # (B, n, n)
    properties: Tensor  # (B, 2, L)
    hydrogen_bonds: Tensor  # (B, n, n)
    secondary_structure: Tensor  # (B, n)
    torsions: Tensor  # (B, 2, n)


def make_labels(protein: Protein, positions: Ints, architecture: Architecture) -> Labels:
    """The labels of one crop, as a minibatch of one."""
    whole = protein.structure
    crop = Structure("".join(whole.sequence[i] for i in positions), whole.coordinates[positions])
    distances = _classes(crop.distances(), architecture.distance_edges)
    distances[abs(positions[:, None] - positions) < 3] = UNKNOWN
    states = np.array([STATES.index(state) if state in STATES else UNKNOWN for state in protein.secondary_structure])
    arrays = (
        distances,
        np.stack([states, _classes(protein.accessibility, (0.1, 0.4))]),
        np.where(distances == UNKNOWN, UNKNOWN, hydrogen_bonds(crop)),
        states[positions],
        _classes(whole.torsions()[positions].T, np.linspace(-180, 180, TORSION_BINS + 1)[1:-1]),
    )
    return Labels(*(torch.from_numpy(array).long()[None] for array in arrays))


def _classes(values: Floats, edges: Floats | tuple[float, ...]) -> Ints:
    return np.where(np.isnan(values), UNKNOWN, np.searchsorted(edges, values, side="right"))


def negative_log_likelihood(outputs: Outputs, labels: Labels, contact_bins: int) -> tuple[Tensor, Tensor]:
    """Summed over pairs, and summed over residues. Contacts are not up-weighted, so probabilities stay calibrated."""
    log_p = outputs.distances.float().log_softmax(1)
    p = log_p.exp()
    known, contact = labels.distances != UNKNOWN, labels.distances < contact_bins
    right = torch.where(contact, p[:, :contact_bins].sum(1), p[:, contact_bins:].sum(1))
    pairs = -((right + 1e-12).log() * known).sum()
    if p.shape[1] > 2:
        pairs = pairs + 0.5 * F.nll_loss(log_p, labels.distances, reduction="sum")
    residues = F.cross_entropy(outputs.properties, labels.properties, reduction="sum")
    if outputs.hydrogen_bonds is not None:
        assert outputs.secondary_structure is not None and outputs.torsions is not None
        bonded = (labels.hydrogen_bonds == 1).float()
        pairs = pairs + F.binary_cross_entropy_with_logits(
            outputs.hydrogen_bonds, bonded, known.float(), reduction="sum"
        )
        residues = residues + F.cross_entropy(outputs.secondary_structure, labels.secondary_structure, reduction="sum")
        residues = residues + 0.5 * F.cross_entropy(outputs.torsions, labels.torsions, reduction="sum")
    return pairs, residues
