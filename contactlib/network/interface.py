"""What any network takes and gives, and the way through one from a protein's features to a `Prediction`."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from contactlib.devices import check_memory
from contactlib.features.inputs import Features
from contactlib.network.architecture import Architecture
from contactlib.network.language_features import LanguageInputs
from contactlib.threads import one_thread_a_piece
from contactlib.types import Ints, Prediction

STATES = "HEC"
TORSION_BINS = 36


class Inputs(NamedTuple):
    """A minibatch. The 1D network reads all L residues; the 2D network reads a crop of n of them."""

    sequential: Tensor  # (B, channels, L)
    pairwise: Tensor  # (B, channels, n, n)
    positions: Tensor  # (B, n) which residues the crop holds
    chain_mask: Tensor | None = None  # (B, 1, L) 0 at padding
    crop_mask: Tensor | None = None  # (B, 1, n)
    centres: Tensor | None = None  # (B, n, n) the pairs that a patch network is asked about

    def to(self, device: torch.device) -> "Inputs":
        """On that device, with the features in 32 bits."""
        there = {name: one.to(device) for name, one in self._asdict().items() if one is not None}
        return Inputs(**{name: one.float() if one.is_floating_point() else one for name, one in there.items()})


class Outputs(NamedTuple):
    """Logits, with the classes on axis 1."""

    distances: Tensor  # (B, bins, n, n), symmetric
    properties: Tensor  # (B, 3, 2, L) secondary structure and accessibility, from the 1D network
    hydrogen_bonds: Tensor | None = None  # (B, n, n) from the O of i to the N of j
    secondary_structure: Tensor | None = None  # (B, 3, n) revised in the light of the 2D network
    torsions: Tensor | None = None  # (B, 36, 2, n) phi and psi


class Network(nn.Module):
    """From `Inputs` to `Outputs`."""

    language: LanguageInputs | None

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture, self.language = architecture, None
        self.trained_on: frozenset[str] = frozenset()  # a fingerprint of each sequence


def make_inputs(features: Features, positions: Ints | None = None, dtype: torch.dtype = torch.float32) -> Inputs:
    """The features of one protein, or those of its `Features.crop` to ``positions``, as a minibatch of one."""
    sequential, pairwise = (torch.from_numpy(array).to(dtype) for array in (features.sequential, features.pairwise))
    index = torch.arange(pairwise.shape[1]) if positions is None else torch.from_numpy(positions)
    return Inputs(sequential[None], pairwise[None], index[None])


def check_room(network: Network, length: int) -> None:
    """Refuse a chain whose maps would not fit in memory."""
    maps = 100 + 6 * network.architecture.width + (100 if network.language else 0)
    check_memory(4 * maps * length**2, f"the network, on {length:,} residues,", next(network.parameters()).device)


@torch.inference_mode()
@one_thread_a_piece()
def run_network(network: Network, features: Features, sequence: str) -> Prediction:
    """Everything that the network predicts."""
    a, device = network.architecture, next(network.parameters()).device
    outputs = network.eval()(make_inputs(features, dtype=torch.float16).to(device))
    distances = outputs.distances[0].softmax(0).cpu().numpy()
    probabilities = distances[: a.contact_bins].sum(0).clip(0, 1)
    probabilities = (probabilities + probabilities.T) / 2
    apart = abs(np.subtract(*np.indices(probabilities.shape)))
    probabilities[apart < 3] = 1  # nearly always so, and never trained on
    states = outputs.properties[:, :, 0] if outputs.secondary_structure is None else outputs.secondary_structure
    bonds = outputs.hydrogen_bonds
    binned = len(a.distance_edges) > 1
    return Prediction(
        sequence,
        scores=probabilities,
        probabilities=probabilities,
        secondary_structure=_letters(states[0], STATES),
        accessibility=_letters(outputs.properties[0, :, 1], "BME"),
        distances=distances.astype(np.float16) if binned else None,
        distance_edges=np.array(a.distance_edges) if binned else None,
        hydrogen_bonds=None if bonds is None else bonds[0].sigmoid().cpu().numpy() * (apart > 2),
        torsions=None if outputs.torsions is None else outputs.torsions[0].softmax(0).permute(2, 1, 0).cpu().numpy(),
    )


def _letters(logits: Tensor, alphabet: str) -> str:
    return "".join(alphabet[state] for state in logits.argmax(0).tolist())
