"""Figure 1A of the paper: a 1D residual network, a step from 1D to 2D, a 2D residual network, and the output."""

from __future__ import annotations

from itertools import cycle
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from contactlib.features.inputs import PAIRWISE, SEQUENTIAL, channels
from contactlib.network.architecture import Architecture
from contactlib.network.language_features import PAIR_CHANNELS, Reduction
from contactlib.network.layers import HalfResolution, ResidualBlock, Stack, TriangleBlock, masked

TORSION_BINS = 36


class Inputs(NamedTuple):
    """A minibatch. The 1D network reads all L residues; the 2D network reads a crop of n of them."""

    sequential: Tensor  # (B, channels, L)
    pairwise: Tensor  # (B, channels, n, n)
    positions: Tensor  # (B, n) which residues the crop holds
    chain_mask: Tensor | None = None  # (B, 1, L) 0 at padding
    crop_mask: Tensor | None = None  # (B, 1, n)
    centres: Tensor | None = None  # (B, n, n) the pairs that a patch network is asked about


class Outputs(NamedTuple):
    """Logits, with the classes on axis 1."""

    distances: Tensor  # (B, bins, n, n), symmetric
    properties: Tensor  # (B, 3, 2, L) secondary structure and accessibility, from the 1D network
    hydrogen_bonds: Tensor | None = None  # (B, n, n) from the O of i to the N of j
    secondary_structure: Tensor | None = None  # (B, 3, n) revised in the light of the 2D network
    torsions: Tensor | None = None  # (B, 36, 2, n) phi and psi


class SequentialNetwork(nn.Module):
    """The 1D network. It also predicts secondary structure and accessibility, and passes those on as features."""

    def __init__(self, a: Architecture) -> None:
        super().__init__()
        self.channels = channels(SEQUENTIAL, a.features)
        window = 1 if a.layers_1d else a.window_1d
        self.project = nn.Conv1d(1 + len(self.channels), a.width_1d, window, padding=window // 2)
        self.blocks = Stack(ResidualBlock(1, a.width_1d, a.window_1d, a.normalisation) for _ in range(a.layers_1d // 2))
        self.properties = nn.Conv1d(a.width_1d, 6, 1)

    def forward(self, features: Tensor, mask: Tensor | None, extra: Tensor | float = 0) -> tuple[Tensor, Tensor]:
        x = F.pad(features[:, self.channels], (0, 0, 1, 0), value=1.0)  # a channel of ones shows where the chain ends
        x = self.blocks(self.project(masked(x, mask)) + extra, mask)  # (B, C, L)
        properties = self.properties(F.relu(x)).unflatten(1, (3, 2))
        return torch.cat([x, properties.softmax(1).flatten(1, 2)], 1), properties


class ToPairs(nn.Module):
    """From 1D to 2D: a 1 x 1 convolution of v_i, v_(i+j)/2, v_j and the pairwise features side by side.

    It is worked out as a sum of projections, so the side-by-side tensor never exists.
    """

    def __init__(self, a: Architecture) -> None:
        super().__init__()
        self.channels = channels(PAIRWISE, a.features)
        self.sequential = nn.Conv1d(a.width_1d + 6, 3 * a.width, 1)
        self.pairwise = nn.Conv2d(len(self.channels) + 3, a.width, 1)

    def forward(self, v: Tensor, pairwise: Tensor, positions: Tensor) -> Tensor:
        first, middle, last = self.sequential(v).chunk(3, 1)  # (B, C, L) each
        i, j = positions[:, :, None], positions[:, None, :]
        apart = (i - j).abs().float()
        separation = [(apart / 30).clamp(max=1) * 2, apart.clamp(max=255) ** (1 / 3) - 3, (j - i).sign().float()]
        pair = self.pairwise(torch.cat([pairwise[:, self.channels], torch.stack(separation, 1)], 1))
        return pair + at(middle, (i + j) // 2) + at(first, i) + at(last, j)  # (B, C, n, n)


class LanguageInputs(nn.Module):
    """Projects a language model's channels, which come last, to be added to the first layer of each network.

    It starts at zero, so a network that was trained on alignments alone can take it on without harm.
    """

    def __init__(self, a: Architecture) -> None:
        super().__init__()
        self.reduction = Reduction(a.language_model)
        self.embedding = nn.Conv1d(len(self.reduction.centre), a.width_1d, 1, bias=False)
        self.attention = nn.Conv2d(PAIR_CHANNELS, a.width, 1, bias=False)
        self.dropout = nn.Dropout(0)
        for weight in self.parameters():
            nn.init.zeros_(weight)

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        width = self.embedding.in_channels
        embedding = self.dropout(inputs.sequential[:, -width:]) * (8 / width**0.5)  # so many would learn too fast
        return self.embedding(embedding), self.attention(inputs.pairwise[:, -PAIR_CHANNELS:])


def at(v: Tensor, positions: Tensor) -> Tensor:
    """Look up residues: (B, C, L) and (B, ...) -> (B, C, ...)."""
    index = positions.flatten(1)[:, None].expand(-1, v.shape[1], -1)
    return v.gather(2, index).unflatten(2, positions.shape[1:])


def residual_tower(a: Architecture) -> Stack:
    """The 2D residual network."""
    dilations = cycle(a.dilations)
    inner = Stack()
    for _ in range(a.coarse_layers // 2):
        inner.append(ResidualBlock(2, a.coarse_width, 3, a.normalisation, next(dilations)))
        if a.triangle_heads:
            inner.append(TriangleBlock(a.coarse_width, a.triangle_heads, a.normalisation))
    tower = Stack(
        ResidualBlock(2, a.width, 3, a.normalisation, 1 if inner else next(dilations)) for _ in range(a.layers // 2)
    )
    if inner:
        tower.insert(len(tower) // 2, HalfResolution(a.width, a.coarse_width, inner, a.normalisation))
    return tower


class GeometryHead(nn.Module):
    """Hydrogen bonds for each pair, and secondary structure and torsions for each residue."""

    def __init__(self, a: Architecture) -> None:
        super().__init__()
        self.hydrogen_bonds = nn.Conv2d(a.width, 1, 1)
        self.hydrogen_bonds.state_dict()["bias"].fill_(-5.0)  # few pairs are bonded
        self.hidden = nn.Conv1d(a.width_1d + 6 + 3 * a.width, 2 * a.width_1d, 5, padding=2)
        self.local = nn.Conv1d(2 * a.width_1d, 3 + 2 * TORSION_BINS, 1)

    def forward(self, v: Tensor, pair: Tensor, mask: Tensor | None) -> tuple[Tensor, Tensor, Tensor]:
        summary = [
            v,
            pair.diagonal(0, 2, 3),
            pair.max(3).values,
            pair.max(2).values,
        ]  # padding is 0, the least there is
        hidden = self.hidden(masked(torch.cat(summary, 1), mask)).mT  # (B, n, channels)
        local = self.local(F.relu(F.layer_norm(hidden, hidden.shape[-1:])).mT)  # the norm keeps the ReLUs alive
        return self.hydrogen_bonds(pair)[:, 0], local[:, :3], local[:, 3:].unflatten(1, (TORSION_BINS, 2))


class ContactNetwork(nn.Module):
    """Features in; for every pair at once, the odds of each class of distance out."""

    def __init__(self, architecture: Architecture, tower: nn.Module | None = None) -> None:
        super().__init__()
        a = self.architecture = architecture
        self.sequential = SequentialNetwork(a)
        self.to_pairs = ToPairs(a)
        self.tower = residual_tower(a) if tower is None else tower
        self.output = nn.Conv2d(a.width, len(a.distance_edges) + 1, 1)
        self.geometry = GeometryHead(a) if a.geometry else None
        self.language = LanguageInputs(a) if a.language_model else None
        self.output.state_dict()["bias"][-1] += 3  # most pairs are far apart

    def forward(self, inputs: Inputs) -> Outputs:
        crop_mask = inputs.crop_mask
        mask = None if crop_mask is None else crop_mask[..., :, None] * crop_mask[..., None, :]  # (B, 1, n, n)
        embedding, attention = self.language(inputs) if self.language else (0, None)
        v, properties = self.sequential(inputs.sequential, inputs.chain_mask, embedding)
        pair = self.to_pairs(v, inputs.pairwise, inputs.positions)
        if attention is not None:
            pair = pair + attention
        pair = masked(F.relu(self.run_tower(pair, mask, inputs)), mask)
        logits = self.output(pair)
        geometry = () if self.geometry is None else self.geometry(at(v, inputs.positions), pair, crop_mask)
        return Outputs((logits + logits.mT) / 2, properties, *geometry)

    def run_tower(self, pair: Tensor, mask: Tensor | None, inputs: Inputs) -> Tensor:
        """Pixel-level labelling: the whole map goes through at once."""
        return self.tower(pair, mask)
