"""The pieces that the networks are made of.

A ``mask`` is 1 at real positions and 0 at padding, with a channel axis of size 1, or None where nothing is padded.
No layer lets padding reach a real position.
"""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional as F

CROP = 192  # residues: the largest map that the packaged networks were trained on
NEAR = CROP // 4  # a crop of two runs holds most pairs that are no further apart than this


def masked(x: Tensor, mask: Tensor | None) -> Tensor:
    """Zero at the padding."""
    return x if mask is None else x * mask


def crop_shares(size: int, cell: int, device: torch.device) -> Tensor:
    """(size, size) weights that add up to 1, and give the pairs near the diagonal the share they have in a crop."""
    residues = cell * torch.arange(size, device=device)
    far = (CROP - 2 * NEAR) / (cell * size - 2 * NEAR)
    weights = torch.where((residues[:, None] - residues).abs() <= NEAR, 1.0, far)
    return weights / weights.sum()


class Norm(nn.Module):
    """Standardise each channel over real positions, with no running averages.

    The longer a chain, the more of its map is empty, so its statistics drift from those of training. To predict, a
    map larger than `CROP` is therefore weighted by `crop_shares`.

    Parameters
    ----------
    over
        ``batch`` pools the minibatch's proteins, as in the paper; ``protein`` keeps them apart. The two agree when
        predicting one protein. ``inner`` does nothing here, which leaves the residual stream its own scale:
        only the middle of each `ResidualBlock` is then normalised, by protein.
    """

    def __init__(self, width: int, over: str) -> None:
        super().__init__()
        self.over = over
        self.cell = 1  # the residues along the side of one position
        if over != "inner":
            self.weight = nn.Parameter(torch.ones(width))
            self.bias = nn.Parameter(torch.zeros(width))

    def forward(self, x: Tensor, mask: Tensor | None) -> Tensor:
        if self.over == "inner":
            return x
        if not self.training and mask is None and len(x) == 1 and x.ndim == 4 and self.cell * x.shape[-1] > CROP:
            shares, values = crop_shares(x.shape[-1], self.cell, x.device).flatten(), x[0].flatten(1)
            mean = values @ shares
            scale = self.weight * ((values - mean[:, None]).square() @ shares + 1e-5).rsqrt()
            return torch.addcmul((self.bias - mean * scale)[:, None, None], x, scale[:, None, None])
        if mask is None and (len(x) == 1 or self.over == "protein"):
            return torch.group_norm(x, x.shape[1], self.weight, self.bias)
        mask = torch.ones_like(x[:, :1]) if mask is None else mask
        axes = [0] * (self.over == "batch") + list(range(2, x.ndim))
        shares = mask.float() / mask.float().sum(axes, keepdim=True)
        centred = x - (x * shares).sum(axes, keepdim=True)
        scaled = centred * ((centred.square() * shares).sum(axes, keepdim=True) + 1e-5).rsqrt()
        return (scaled.movedim(1, -1) * self.weight + self.bias).movedim(-1, 1)


class ResidualBlock(nn.Module):
    """Figure 1B of the paper: norm, ReLU, convolution, twice, plus the input."""

    def __init__(self, axes: int, width: int, window: int, normalisation: str, dilation: int = 1) -> None:
        super().__init__()
        convolution = {1: nn.Conv1d, 2: nn.Conv2d}[axes]
        # Without a norm between the convolutions, most of the ReLUs there die in training.
        self.norms = nn.ModuleList(
            [Norm(width, normalisation), Norm(width, "protein" if normalisation == "inner" else normalisation)]
        )
        self.convolutions = nn.ModuleList(
            convolution(width, width, window, padding=spread * (window // 2), dilation=spread)
            for spread in (dilation, 1)
        )
        self.dropout = nn.Dropout(0) if axes == 1 else nn.Identity()  # the trainer sets its rate
        for weight in self.convolutions[1].parameters():
            nn.init.zeros_(weight)  # a new block changes nothing, so depth costs no stability

    def forward(self, x: Tensor, mask: Tensor | None) -> Tensor:
        y = x
        for norm, convolution in zip(self.norms, self.convolutions, strict=True):
            y = convolution(self.dropout(masked(F.relu(norm(y, mask)), mask)))
        return x + y


class TriangleBlock(nn.Module):
    """Pair (i, j) learns from third residues: if i touches k, what is known of (k, j) bears on (i, j).

    Each channel averages (k, j) over the k that i attends to, and likewise (i, k) over the k that j attends to.
    """

    def __init__(self, width: int, heads: int, normalisation: str) -> None:
        super().__init__()
        self.norm = Norm(width, normalisation)
        self.project = nn.Conv2d(width, 4 * heads, 1)
        self.mix = nn.Conv2d(2 * heads, width, 1, bias=False)
        nn.init.zeros_(self.mix.weight)

    def forward(self, x: Tensor, mask: Tensor | None) -> Tensor:
        left, rows, columns, right = self.project(self.norm(x, mask)).chunk(4, 1)  # (B, H, L, L) each
        right = right.mT
        if mask is not None:
            left, right = (scores.masked_fill(mask[:, :, :1] == 0, -1e4) for scores in (left, right))
        return x + self.mix(torch.cat([(2 * left).softmax(-1) @ rows, columns @ (2 * right).softmax(-1).mT], 1))


class Stack(nn.ModuleList):
    """Blocks one after the other, each given the mask."""

    def forward(self, x: Tensor, mask: Tensor | None) -> Tensor:
        for block in self:
            x = block(x, mask)
        return x


class HalfResolution(nn.Module):
    """Run blocks on a map whose cells are 2 x 2 pairs, for a quarter of the work, and add the result back.

    Crops put a pair anywhere in its cell during training. So to predict, two grids that lie one residue apart are
    averaged, which is much like averaging two networks.
    """

    def __init__(self, width: int, inner_width: int, blocks: Stack, normalisation: str) -> None:
        super().__init__()
        self.down = nn.Conv2d(width, inner_width, 2, stride=2)
        self.blocks = blocks
        self.norm = Norm(inner_width, normalisation)
        self.up = nn.Conv2d(inner_width, 4 * width, 1)
        for module in self.modules():
            if isinstance(module, Norm):
                module.cell = 2

    def forward(self, x: Tensor, mask: Tensor | None) -> Tensor:
        if self.training:
            return x + self._on_grid(x, mask, 0)
        return x + (self._on_grid(x, mask, 0) + self._on_grid(x, mask, 1)) / 2

    def _on_grid(self, x: Tensor, mask: Tensor | None, shift: int) -> Tensor:
        end = shift + x.shape[-1]
        padding = (shift, end % 2) * 2
        coarse_mask = None if mask is None else F.max_pool2d(F.pad(mask, padding), 2)
        y = self.down(F.pad(masked(x, mask), padding))
        y = self.up(self.norm(self.blocks(y, coarse_mask), coarse_mask))
        return F.pixel_shuffle(y, 2)[..., shift:end, shift:end]
