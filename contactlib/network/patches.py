"""Image-level classification, the paper's rival: each pair is the centre of a 41 x 41 image of its own."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from contactlib.network.architecture import Architecture
from contactlib.network.extended import ContactNetwork
from contactlib.network.interface import Inputs
from contactlib.network.layers import Unnormalised
from contactlib.network.likelihood import UNKNOWN
from contactlib.network.paper import ResidualBlock, Stack, masked
from contactlib.types import MIN_SEPARATION

PATCH = 41


class PatchNorm(nn.GroupNorm):
    """Standardises each patch as a whole, so that none depends on those that go through with it."""

    def forward(self, x: Tensor, mask: None = None) -> Tensor:
        return super().forward(x)


class StridedClassifier(nn.Module):
    """As for photographs: three stages of a stride and residual blocks, 21, 11 and 5 wide; then a dense layer."""

    def __init__(self, a: Architecture) -> None:
        super().__init__()
        self.strides = nn.ModuleList(nn.Conv2d(a.width, a.width, 3, 2, padding) for padding in (1, 1, 0))
        stages = [Stack() for _ in self.strides]
        for k in range(a.layers // 2 - 2):  # the strides and the dense layer are four of the layers
            stages[2 - k % 3].append(ResidualBlock(2, a.width, 3, [Unnormalised(), PatchNorm(1, a.width)]))
        self.stages = nn.ModuleList(stages)
        self.dense = nn.Conv2d(a.width, a.width, 5)

    def forward(self, patches: Tensor, mask: None) -> Tensor:
        x = patches
        for stride, stage in zip(self.strides, self.stages, strict=True):
            x = stage(stride(x), None)
        return self.dense(F.relu(x))  # (patches, C, 1, 1)


class PatchNetwork(ContactNetwork):
    """The same inputs and the same output as a pixel-level network, with the patches cut out between them."""

    def __init__(self, a: Architecture) -> None:
        super().__init__(a, StridedClassifier(a) if a.strided else None)

    def run_tower(self, pair: Tensor, mask: Tensor | None, inputs: Inputs) -> Tensor:
        wanted = inputs.centres
        if wanted is None:
            wanted = torch.ones_like(pair[:, 0], dtype=torch.bool).triu(MIN_SEPARATION)
        padded = F.pad(masked(pair, mask), [PATCH // 2] * 4).movedim(1, 3)  # (B, n + 40, n + 40, C)
        pixels, side, steps = padded.flatten(0, 2), padded.shape[1], torch.arange(PATCH, device=pair.device)
        result = pair.clone() if self.architecture.strided else torch.zeros_like(pair)
        for protein, i, j in (chunk.T for chunk in wanted.nonzero().split(256 if self.training else 32)):
            corners = (protein * side + i) * side + j
            index = corners[:, None, None] + steps[:, None] * side + steps  # (patches, 41, 41)
            patches = pixels.index_select(0, index.flatten()).unflatten(0, index.shape).movedim(3, 1)
            out = self.tower(patches, None)
            centres = out[:, :, out.shape[2] // 2, out.shape[3] // 2].to(result.dtype)
            result[protein, :, i, j] = result[protein, :, j, i] = centres + result[protein, :, i, j]
        return result


def choose_centres(distances: Tensor, contact_bins: int, count: int) -> tuple[Tensor, Tensor]:
    """About ``count`` pairs of each protein for a patch network to learn from, half of them contacts.

    Takes the (B, n, n) distance labels. Returns which pairs were drawn, and for each protein (B,) the log of how much
    the draw raised the odds of a contact, which training adds to the logits so that they stay calibrated.
    """
    known = (distances != UNKNOWN).triu(MIN_SEPARATION)
    classes = [known & (distances < contact_bins), known & (distances >= contact_bins)]
    rates = [(count / 2 / pairs.sum((1, 2), keepdim=True).clamp(min=1)).clamp(max=1) for pairs in classes]
    draws = torch.rand(distances.shape, device=distances.device)
    drawn = (classes[0] & (draws < rates[0])) | (classes[1] & (draws < rates[1]))
    return drawn, (rates[0] / rates[1]).log().flatten()
