"""Lesson 14: a head that predicts distances, and an update that follows triangles."""

import torch
from torch import nn

from contactlib.course.exercises.exercise import exercise
from contactlib.course.exercises.samples import tensor


@exercise(
    lambda: {
        "a small map": (12 * tensor(1, 4, 4).detach().abs(), torch.tensor([6.0, 8, 12])),
        "distances exactly on an edge": (torch.tensor([[[0.0, 8], [5, 99]]]), torch.tensor([5.0, 8])),
    },
    {
        "a distance that is exactly on an edge belongs to the class above it": (">= edges", "> edges"),
        "the nearest class is number 0": (".sum(dim=-1)", ".sum(dim=-1) + 1"),
    },
)
def distance_classes(distances: torch.Tensor, edges: torch.Tensor) -> torch.Tensor:
    """(B, L, L) distances and (K - 1,) rising edges -> (B, L, L) classes from 0 to K - 1, as torch.int64.

    A distance's class is the number of edges that it reaches or passes.
    """
    passed = distances[..., None] >= edges  # (B, L, L, K - 1)
    return passed.sum(dim=-1)


@exercise(
    lambda: {f"{k} classes": (tensor(1, k, 5, 5), tensor(1, 5, 5, k).argmax(3), tensor(1, 5, 5) > 0) for k in (3, 5)},
    {
        "leave out the pairs that are not known": ("losses[known]", "losses"),
        "divide by the number of known pairs, not of all pairs": ("losses[known]", "(losses * known)"),
        "cross_entropy takes logits: do not apply a softmax first": ("entropy(logits", "entropy(logits.softmax(1)"),
    },
)
def distance_loss(logits: torch.Tensor, classes: torch.Tensor, known: torch.Tensor) -> torch.Tensor:
    """(B, K, L, L) logits, and (B, L, L) classes and known -> the mean over known pairs of -log P(the true class)."""
    losses = nn.functional.cross_entropy(logits, classes, reduction="none")
    return losses[known].mean()


@exercise(
    lambda: {
        "edges at 6, 8 and 12 Å": (tensor(1, 4, 4, 4), torch.tensor([6.0, 8, 12])),
        "edges at 4, 5, 7, 8 and 20 Å": (tensor(2, 6, 3, 3), torch.tensor([4.0, 5, 7, 8, 20])),
    },
    {
        "the class whose upper edge is 8 Å is a contact too": ("edges <= 8", "edges < 8"),
        "the softmax goes over the classes, which are axis 1": ("logits, dim=1", "logits, dim=-1"),
    },
)
def contact_probability(logits: torch.Tensor, edges: torch.Tensor) -> torch.Tensor:
    """(B, K, L, L) logits and (K - 1,) edges, one of which is 8 -> (B, L, L) the probability of under 8 Å."""
    n_near = int((edges <= 8).sum())
    return torch.softmax(logits, dim=1)[:, :n_near].sum(dim=1)


def _updated(answer: type, length: int) -> torch.Tensor:
    module = answer(3, 2)
    state = module.state_dict()
    module.load_state_dict({name: tensor(*w.shape, k + 1)[..., 0] for k, (name, w) in enumerate(state.items())})
    return module(tensor(2, 3, length, length).clone())


@exercise(
    lambda: {f"{length} residues": (length,) for length in (4, 7)},
    {
        "multiply the maps as matrices, with @, and not entry by entry": ("left @ right", "left * right"),
        "add the input: this is a residual update": ("x + self.mix", "self.mix"),
        "the softmax goes over k, which is the last axis of the left map": ("dim=3", "dim=2"),
        "the softmax goes over k, the last axis, and not over the heads": ("dim=3", "dim=1"),
        "add to x itself, not to its norm": ("x + self.mix", "z + self.mix"),
        "both maps are made from the normalised input": ("self.norm(x)", "x"),
    },
    _updated,
)
class TriangleUpdate(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.norm = nn.GroupNorm(width, width)
        self.left = nn.Conv2d(width, heads, 1)
        self.right = nn.Conv2d(width, heads, 1)
        self.mix = nn.Conv2d(heads, width, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        """(B, width, L, L) -> the same shape: x plus self.mix of the triangle sums t.

        With z = self.norm(x), a is the softmax over k of self.left(z) at (i, k), and b is self.right(z) at (k, j).
        """
        z = self.norm(x)
        left, right = torch.softmax(self.left(z), dim=3), self.right(z)  # (B, heads, L, L) each
        return x + self.mix(left @ right)
