"""The layers that are not the paper's. Masks are as in ``paper.py``."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from contactlib.network.architecture import Architecture
from contactlib.network.paper import Norm, ResidualBlock, Stack, masked
from contactlib.threads import side_by_side


class CropNorm(Norm):
    """A `Norm` for a network that was trained on crops, whose map has ``cell`` residues to a position.

    The longer a chain, the more of its map is empty, so its statistics drift from those of training. To predict a
    map larger than a crop, the pairs near the diagonal are therefore given the share that they have in a crop.
    """

    def __init__(self, a: Architecture, width: int, cell: int = 1) -> None:
        super().__init__(width, a.normalisation == "batch")
        self.crop, self.cell = a.largest_crop, cell

    def forward(self, x: Tensor, mask: Tensor | None) -> Tensor:
        if not self.training and mask is None and self.cell * x.shape[-1] > self.crop:
            near = self.crop // 4  # a crop of two runs holds most pairs that are no further apart than this
            residues = self.cell * torch.arange(x.shape[-1], device=x.device)
            far = (self.crop - 2 * near) / (self.cell * len(residues) - 2 * near)
            mask = torch.where((residues[:, None] - residues).abs() <= near, 1.0, far).expand(len(x), 1, -1, -1)
        return super().forward(x, mask)


class Unnormalised(nn.Module):
    """In the place of a `Norm`, it leaves the residual stream its own scale."""

    def forward(self, x: Tensor, mask: Tensor | None) -> Tensor:
        return x


def stream_norm(a: Architecture, width: int, cell: int = 1) -> nn.Module:
    """What the residual stream of a map goes through before a layer reads it."""
    return Unnormalised() if a.normalisation == "inner" else CropNorm(a, width, cell)


def residual_block(a: Architecture, axes: int, width: int, dilation: int = 1, cell: int = 1) -> ResidualBlock:
    """The paper's block. The norm between its convolutions is always there: without it most ReLUs die in training."""
    norms: list[nn.Module] = [
        CropNorm(a, width, cell) if axes == 2 else Norm(width, a.normalisation == "batch") for _ in "12"
    ]
    if a.normalisation == "inner":
        norms[0] = Unnormalised()
    return ResidualBlock(axes, width, 3 if axes == 2 else a.window_1d, norms, dilation)


class TriangleBlock(nn.Module):
    """Pair (i, j) learns from third residues: if i touches k, what is known of (k, j) bears on (i, j).

    Each channel averages (k, j) over the k that i attends to, and likewise (i, k) over the k that j attends to.
    """

    def __init__(self, a: Architecture) -> None:
        super().__init__()
        self.norm = stream_norm(a, a.coarse_width, cell=2)
        self.project = nn.Conv2d(a.coarse_width, 4 * a.triangle_heads, 1)
        self.mix = nn.Conv2d(2 * a.triangle_heads, a.coarse_width, 1, bias=False)
        nn.init.zeros_(self.mix.weight)

    def forward(self, x: Tensor, mask: Tensor | None) -> Tensor:
        left, rows, columns, right = self.project(self.norm(x, mask)).contiguous().chunk(4, 1)  # (B, H, L, L) each
        right = right.mT
        if mask is not None:
            left, right = (scores.masked_fill(mask[:, :, :1] == 0, -1e4) for scores in (left, right))
        return x + self.mix(torch.cat([(2 * left).softmax(-1) @ rows, columns @ (2 * right).softmax(-1).mT], 1))


class HalfResolution(nn.Module):
    """Run blocks on a map whose cells are 2 x 2 pairs, for a quarter of the work, and add the result back.

    Crops put a pair anywhere in its cell during training. So to predict, two grids that lie one residue apart are
    averaged, which is much like averaging two networks.
    """

    def __init__(self, a: Architecture, blocks: Stack) -> None:
        super().__init__()
        self.down = nn.Conv2d(a.width, a.coarse_width, 2, stride=2)
        self.blocks = blocks
        self.norm = stream_norm(a, a.coarse_width, cell=2)
        self.up = nn.Conv2d(a.coarse_width, 4 * a.width, 1)

    def forward(self, x: Tensor, mask: Tensor | None) -> Tensor:
        if self.training:
            return x + self._on_grid(x, mask, 0)
        first, second = side_by_side(lambda shift: self._on_grid(x, mask, shift), (0, 1), x.device)
        return x + (first + second) / 2

    def _on_grid(self, x: Tensor, mask: Tensor | None, shift: int) -> Tensor:
        end = shift + x.shape[-1]
        padding = (shift, end % 2) * 2
        coarse_mask = None if mask is None else F.max_pool2d(F.pad(mask, padding), 2)
        y = self.down(F.pad(masked(x, mask), padding))
        y = self.up(self.norm(self.blocks(y, coarse_mask), coarse_mask))
        return F.pixel_shuffle(y, 2)[..., shift:end, shift:end]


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
