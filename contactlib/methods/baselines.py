"""What the paper's network is compared with: a shallow perceptron, and a network that labels one patch at a time."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from contactlib.methods.architecture import Architecture
from contactlib.methods.layers import masked
from contactlib.methods.network import ContactNetwork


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


def build_network(architecture: Architecture, seed: int = 0) -> ContactNetwork:
    """A new network of any kind. The caller's random state is left as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return ContactNetwork(architecture, TwoStagePerceptron(architecture) if architecture.kind == "shallow" else None)
