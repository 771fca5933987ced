"""From one protein's features to a `Prediction`, with a network."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from contactlib.devices import check_memory
from contactlib.features.inputs import Features
from contactlib.network.interface import Inputs, Network
from contactlib.network.likelihood import STATES
from contactlib.types import Prediction


def make_inputs(features: Features, positions: NDArray[np.int64] | None = None) -> Inputs:
    """The features of one protein, or of a crop of it, as a minibatch of one."""
    pairwise = features.pairwise if positions is None else features.pairwise.take(positions, 1).take(positions, 2)
    index = torch.arange(pairwise.shape[1]) if positions is None else torch.from_numpy(positions)
    return Inputs(
        torch.from_numpy(features.sequential).float()[None], torch.from_numpy(pairwise).float()[None], index[None]
    )


def check_room(network: Network, length: int) -> None:
    """Refuse a chain whose maps would not fit in memory."""
    maps = 100 + 6 * network.architecture.width + (100 if network.language else 0)
    check_memory(4 * maps * length**2, f"the network, on {length:,} residues,", next(network.parameters()).device)


@torch.inference_mode()
def run_network(network: Network, features: Features, sequence: str) -> Prediction:
    """Everything that the network predicts."""
    a, device = network.architecture, next(network.parameters()).device
    outputs = network.eval()(Inputs(*(tensor.to(device) for tensor in make_inputs(features) if tensor is not None)))
    distances = outputs.distances[0].softmax(0).cpu().numpy()
    probabilities = distances[: a.contact_bins].sum(0).clip(0, 1)
    probabilities = (probabilities + probabilities.T) / 2
    apart = abs(np.subtract(*np.indices(probabilities.shape)))
    probabilities[apart < 3] = 1  # nearly always so, and never trained on
    states = outputs.properties[:, :, 0] if outputs.secondary_structure is None else outputs.secondary_structure
    binned = len(a.distance_edges) > 1
    return Prediction(
        sequence,
        scores=probabilities,
        probabilities=probabilities,
        secondary_structure=_letters(states[0], STATES),
        accessibility=_letters(outputs.properties[0, :, 1], "BME"),
        distances=distances.astype(np.float16) if binned else None,
        distance_edges=np.array(a.distance_edges) if binned else None,
        hydrogen_bonds=None
        if outputs.hydrogen_bonds is None
        else outputs.hydrogen_bonds[0].sigmoid().cpu().numpy() * (apart > 2),
        torsions=None if outputs.torsions is None else outputs.torsions[0].softmax(0).permute(2, 1, 0).cpu().numpy(),
    )


def _letters(logits: Tensor, alphabet: str) -> str:
    return "".join(alphabet[state] for state in logits.argmax(0).tolist())
