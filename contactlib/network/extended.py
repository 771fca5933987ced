"""The shipped ``raptorx``: the parts of ``paper.py``, with ideas that came after the paper.

Those are further features, dilations, half resolution, triangle blocks, classes of distance, geometry and ESM-2.
"""

from itertools import cycle

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from contactlib.features.inputs import PAIRWISE, SEQUENTIAL, channels
from contactlib.network.architecture import Architecture
from contactlib.network.interface import TORSION_BINS, Inputs, Network, Outputs
from contactlib.network.language_features import LanguageInputs
from contactlib.network.layers import HalfResolution, TriangleBlock, residual_block
from contactlib.network.paper import Stack, ToPairs, at, masked


class SequentialNetwork(nn.Module):
    """The 1D network. It also predicts secondary structure and accessibility, and passes those on as features."""

    def __init__(self, a: Architecture) -> None:
        super().__init__()
        self.channels = channels(SEQUENTIAL, a.features)
        window = 1 if a.layers_1d else a.window_1d
        self.project = nn.Conv1d(1 + len(self.channels), a.width_1d, window, padding=window // 2)
        self.blocks = Stack(residual_block(a, 1, a.width_1d) for _ in range(a.layers_1d // 2))
        self.properties = nn.Conv1d(a.width_1d, 6, 1)
        self.dropout = nn.Dropout(0)  # before each of the blocks' convolutions; the trainer sets its rate
        for layer in self.blocks.modules():
            if isinstance(layer, nn.Conv1d):
                layer.register_forward_pre_hook(self._dropped)

    def _dropped(self, _: nn.Module, inputs: tuple[Tensor]) -> Tensor:
        return self.dropout(*inputs)

    def forward(self, features: Tensor, mask: Tensor | None, extra: Tensor | float = 0) -> tuple[Tensor, Tensor]:
        x = F.pad(features[:, self.channels], (0, 0, 1, 0), value=1.0)  # a channel of ones shows where the chain ends
        x = self.blocks(self.project(masked(x, mask)) + extra, mask)  # (B, C, L)
        properties = self.properties(F.relu(x)).unflatten(1, (3, 2))
        return torch.cat([x, properties.softmax(1).flatten(1, 2)], 1), properties


def separation(residues: Tensor) -> Tensor:
    """(B, n) -> (B, 3, n, n) how far apart along the chain, in two ways, and which comes first."""
    offsets = (residues[:, None, :] - residues[:, :, None]).float()
    apart = offsets.abs()
    return torch.stack([(apart / 30).clamp(max=1) * 2, apart.clamp(max=255) ** (1 / 3) - 3, offsets.sign()], 1)


def residual_tower(a: Architecture) -> Stack:
    """The 2D residual network."""
    dilations = cycle(a.dilations)
    inner = Stack()
    for _ in range(a.coarse_layers // 2):
        inner.append(residual_block(a, 2, a.coarse_width, next(dilations), cell=2))
        if a.triangle_heads:
            inner.append(TriangleBlock(a))
    tower = Stack(residual_block(a, 2, a.width, 1 if inner else next(dilations)) for _ in range(a.layers // 2))
    if inner:
        tower.insert(len(tower) // 2, HalfResolution(a, inner))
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
        summary = [v, pair.diagonal(0, 2, 3), pair.max(3).values, pair.max(2).values]  # padding is 0, the least of all
        hidden = self.hidden(masked(torch.cat(summary, 1), mask)).mT  # (B, n, channels)
        local = self.local(F.relu(F.layer_norm(hidden, hidden.shape[-1:])).mT)  # the norm keeps the ReLUs alive
        return self.hydrogen_bonds(pair)[:, 0], local[:, :3], local[:, 3:].unflatten(1, (TORSION_BINS, 2))


class ContactNetwork(Network):
    """Features in; for every pair at once, the odds of each class of distance out."""

    def __init__(self, a: Architecture, tower: nn.Module | None = None) -> None:
        super().__init__(a)
        self.pairwise = channels(PAIRWISE, a.features)
        self.sequential = SequentialNetwork(a)
        self.to_pairs = ToPairs(a.width_1d + 6, len(self.pairwise) + 3, a.width)
        self.tower = residual_tower(a) if tower is None else tower
        self.output = nn.Conv2d(a.width, len(a.distance_edges) + 1, 1)
        self.geometry = GeometryHead(a) if a.geometry else None
        self.language = LanguageInputs(a) if a.language_model else None
        self.output.state_dict()["bias"][-1] += 3  # most pairs are far apart

    def forward(self, inputs: Inputs) -> Outputs:
        crop_mask = inputs.crop_mask
        mask = None if crop_mask is None else crop_mask[..., :, None] * crop_mask[..., None, :]  # (B, 1, n, n)
        embedding, attention = self.language(inputs.sequential, inputs.pairwise) if self.language else (0, None)
        v, properties = self.sequential(inputs.sequential, inputs.chain_mask, embedding)
        pairwise = torch.cat([inputs.pairwise[:, self.pairwise], separation(inputs.positions)], 1)
        pair = self.to_pairs(v, pairwise, inputs.positions)
        if attention is not None:
            pair = pair + attention
        pair = masked(F.relu(self.run_tower(pair, mask, inputs)), mask)
        logits = self.output(pair)
        geometry = () if self.geometry is None else self.geometry(at(v, inputs.positions), pair, crop_mask)
        return Outputs((logits + logits.mT) / 2, properties, *geometry)

    def run_tower(self, pair: Tensor, mask: Tensor | None, inputs: Inputs) -> Tensor:
        """Pixel-level labelling: the whole map goes through at once."""
        return self.tower(pair, mask)
