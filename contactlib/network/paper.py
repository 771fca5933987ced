"""Figure 1 of the paper: a 1D residual network, a step to 2D, a 2D residual network and a logistic output.

B proteins of L residues go through together. Inside, a ``mask`` is 1 at real positions and 0 at padding, with a
channel axis of size 1, or None where nothing is padded. No layer lets padding reach a real position.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def masked(x: Tensor, mask: Tensor | None) -> Tensor:
    """Zero at the padding."""
    return x if mask is None else x * mask


class Norm(nn.Module):
    """Standardise each channel over a protein's positions, or over the ``pooled`` batch's. No averages are kept."""

    def __init__(self, width: int, pooled: bool = False) -> None:
        super().__init__()
        self.weight, self.bias, self.pooled = nn.Parameter(torch.ones(width)), nn.Parameter(torch.zeros(width)), pooled

    def forward(self, x: Tensor, mask: Tensor | None) -> Tensor:
        if mask is None and (len(x) == 1 or self.pooled) and x[0, 0].numel() > 1:
            return F.batch_norm(x, None, None, self.weight, self.bias, training=True)  # what follows, but faster
        axes = [0] * self.pooled + list(range(2, x.ndim))
        counted = (torch.ones_like(x[:, :1]) if mask is None else mask).float()
        shares = counted / counted.sum(axes, keepdim=True)
        centred = x - (shares * x).sum(axes, keepdim=True)
        variance = (shares * centred.square()).sum(axes, keepdim=True)
        weight, bias = (values.view(-1, *[1] * (x.ndim - 2)) for values in (self.weight, self.bias))
        return torch.addcmul(bias, centred, weight / (variance + 1e-5).sqrt())


class ResidualBlock(nn.Module):
    """Figure 1B, in 1 or 2 ``axes``: X_(l+1) is X_l plus X_l after norm, ReLU and convolution, twice."""

    def __init__(self, axes: int, width: int, window: int, norms: Sequence[nn.Module], dilation: int = 1) -> None:
        super().__init__()
        convolution = {1: nn.Conv1d, 2: nn.Conv2d}[axes]
        self.norms = nn.ModuleList(norms)
        self.convolutions = nn.ModuleList(
            convolution(width, width, window, padding=step * (window // 2), dilation=step) for step in (dilation, 1)
        )
        for weight in self.convolutions[1].parameters():
            nn.init.zeros_(weight)  # a new block changes nothing, so depth costs no stability

    def forward(self, x: Tensor, mask: Tensor | None) -> Tensor:
        y = x
        for norm, convolution in zip(self.norms, self.convolutions, strict=True):
            y = convolution(masked(F.relu(norm(y, mask)), mask))
        return x + y


class Stack(nn.ModuleList):
    """Blocks one after the other."""

    def forward(self, x: Tensor, mask: Tensor | None) -> Tensor:
        for block in self:
            x = block(x, mask)
        return x


def residual_network(axes: int, layers: int, width: int, window: int, pooled: bool = False) -> Stack:
    """``layers`` convolutions, two to a block."""
    return Stack(ResidualBlock(axes, width, window, [Norm(width, pooled) for _ in "12"]) for _ in range(layers // 2))


def at(v: Tensor, residues: Tensor) -> Tensor:
    """Look up residues: (B, n, L) and (B, ...) -> (B, n, ...)."""
    return v.gather(2, residues.flatten(1)[:, None].expand(-1, v.shape[1], -1)).unflatten(2, residues.shape[1:])


class ToPairs(nn.Module):
    """From 1D to 2D: pair (i, j) gets v_i, v_(i+j)/2, v_j and its pairwise features, through a 1 x 1 convolution.

    That is a sum of four projections, so the 3n x L x L tensor of the three vectors side by side never exists.
    """

    def __init__(self, n: int, n_pairwise: int, width: int) -> None:
        super().__init__()
        self.sequential, self.pairwise = nn.Conv1d(n, 3 * width, 1), nn.Conv2d(n_pairwise, width, 1)

    def forward(self, v: Tensor, pairwise: Tensor, residues: Tensor) -> Tensor:
        first, middle, last = self.sequential(v).chunk(3, 1)  # (B, width, L) each
        i, j = residues[:, :, None], residues[:, None, :]
        pair = self.pairwise(pairwise) + at(middle, (i + j) // 2) + at(first, i) + at(last, j)
        return pair.contiguous(memory_format=torch.channels_last)  # the layout that convolves fastest


class PaperNetwork(nn.Module):
    """Figure 1A. Each pair of numbers is for the 1D and the 2D network, and the defaults are the paper's."""

    def __init__(
        self,
        channels: tuple[int, int] = (26, 4),
        layers: tuple[int, int] = (6, 60),
        widths: tuple[int, int] = (50, 60),
        window: int = 17,
        pooled: bool = False,
    ) -> None:
        super().__init__()
        self.project = nn.Conv1d(channels[0], widths[0], 1)
        self.blocks_1d = residual_network(1, layers[0], widths[0], window, pooled)
        self.to_pairs = ToPairs(widths[0], channels[1], widths[1])
        self.blocks_2d = residual_network(2, layers[1], widths[1], 3, pooled)
        self.output = nn.Conv2d(widths[1], 1, 1)
        self.output.state_dict()["bias"].fill_(-3)  # most pairs are no contact

    def forward(self, sequential: Tensor, pairwise: Tensor, mask: Tensor | None = None) -> Tensor:
        """(B, 26, L) and (B, 4, L, L), with a (B, L) mask that is 0 at padding -> (B, L, L) logits of a contact."""
        mask_1d = None if mask is None else mask[:, None]  # (B, 1, L)
        mask_2d = None if mask is None else mask[:, None, :, None] * mask[:, None, None, :]  # (B, 1, L, L)
        v = self.blocks_1d(self.project(sequential), mask_1d)  # (B, n, L)
        residues = torch.arange(v.shape[2], device=v.device).expand(len(v), -1)
        pair = self.blocks_2d(self.to_pairs(v, pairwise, residues), mask_2d)  # (B, width, L, L)
        logits = self.output(F.relu(pair))[:, 0]  # logistic regression: their sigmoid is the probability
        return (logits + logits.mT) / 2
