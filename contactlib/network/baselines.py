"""What the paper's network is compared with: a shallow perceptron, and a network that labels one patch at a time."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from contactlib.devices import seeded
from contactlib.network.architecture import Architecture
from contactlib.network.extended import ContactNetwork, Inputs
from contactlib.network.layers import masked
from contactlib.network.likelihood import UNKNOWN
from contactlib.types.prediction import MIN_SEPARATION

PATCH = 41


class TwoStagePerceptron(nn.Module):
    """A stand-in for MetaPSICOV, on our features.

    Stage one scores each pair from its own features, through one hidden layer. Stage two has one hidden layer too,
    and also sees stage one's scores in an 11 x 11 window.
    """

    def __init__(self, a: Architecture) -> None:
        super().__init__()
        self.first = nn.Conv2d(a.width, 1, 1)
        self.window = nn.Conv2d(1, a.width, 11, padding=5)
        self.own = nn.Conv2d(a.width, a.width, 1)

    def forward(self, pair: Tensor, mask: Tensor | None) -> Tensor:
        score = self.first(F.relu(pair))
        return self.own(pair) + self.window(masked((score + score.mT).sigmoid(), mask))


class PatchNetwork(ContactNetwork):
    """Image-level classification: the same layers, but each pair is the centre of a 41 x 41 image of its own."""

    def run_tower(self, pair: Tensor, mask: Tensor | None, inputs: Inputs) -> Tensor:
        wanted = inputs.centres
        if wanted is None:
            wanted = torch.ones_like(pair[:, 0], dtype=torch.bool).triu(MIN_SEPARATION)
        padded = F.pad(masked(pair, mask), [PATCH // 2] * 4)
        result, offsets = torch.zeros_like(pair), torch.arange(PATCH, device=pair.device)
        for chunk in wanted.nonzero().split(64):
            protein, i, j = chunk.T
            rows, columns = i[:, None, None] + offsets[:, None], j[:, None, None] + offsets
            patches = padded[protein[:, None, None], :, rows, columns].permute(0, 3, 1, 2)  # (patches, C, 41, 41)
            centre = self.tower(patches, None)[:, :, PATCH // 2, PATCH // 2].to(result.dtype)
            result[protein, :, i, j] = result[protein, :, j, i] = centre
        return result


def choose_centres(distances: Tensor, contact_bins: int, random: torch.Generator) -> tuple[Tensor, Tensor]:
    """Pairs for a patch network to learn from: as many pixels in all as the crop has, and half of them contacts.

    Takes the (B, n, n) distance labels. Returns which pairs were drawn, and for each protein (B,) the log of how much
    the draw raised the odds of a contact, which training adds to the logits so that they stay calibrated.
    """
    known = (distances != UNKNOWN).triu(MIN_SEPARATION)
    classes = [known & (distances < contact_bins), known & (distances >= contact_bins)]
    each = (known.sum((1, 2), keepdim=True) / PATCH**2).clamp(min=1)
    rates = [(each / pairs.sum((1, 2), keepdim=True).clamp(min=1)).clamp(max=1) for pairs in classes]
    draws = torch.rand(distances.shape, generator=random).to(distances.device)
    drawn = (classes[0] & (draws < rates[0])) | (classes[1] & (draws < rates[1]))
    return drawn, (rates[0] / rates[1]).log().flatten()


def build_network(architecture: Architecture, seed: int = 0) -> ContactNetwork:
    """A new network of any kind. The caller's random state is left as it was."""
    with seeded(seed, torch.device("cpu")):
        if architecture.kind == "patch":
            return PatchNetwork(architecture)
        return ContactNetwork(
            architecture, TwoStagePerceptron(architecture) if architecture.kind == "shallow" else None
        )
