"""Lesson 7: how far a network sees, and what it costs to label one patch at a time."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn

from contactlib.course.exercises.exercise import exercise
from contactlib.course.exercises.samples import drawn_pairs, protein, tensor


def _stack(*dilations: int) -> nn.Module:
    return nn.Sequential(*[nn.Conv2d(1, 1, 3, padding=step, dilation=step) for step in dilations])


@exercise(
    lambda: {"two layers": (_stack(1, 1), 9), "dilated layers": (_stack(1, 2, 4), 21)},
    {
        "take the gradient's absolute value": (".abs()", ""),
        "call backward() on the centre pixel alone": ("[0, 0, size // 2, size // 2]", ".sum()"),
        "return a (size, size) tensor, without the first two axes": ("grad[0, 0]", "grad"),
    },
)
def influence(network: nn.Module, size: int) -> torch.Tensor:
    """(size, size) the absolute gradient of the output's centre pixel with respect to each pixel of the input.

    The network takes and returns (1, 1, size, size). Give it an image of ones. The centre is at size // 2.
    """
    image = torch.ones(1, 1, size, size, requires_grad=True)
    network(image)[0, 0, size // 2, size // 2].backward()
    assert image.grad is not None
    return image.grad[0, 0].abs()


@exercise(
    lambda: {
        "pairs in the middle": (tensor(2, 9, 9).detach(), np.array([3, 4]), np.array([6, 4]), 3),
        "pairs at the edge": (tensor(3, 8, 8).detach(), np.array([0, 1, 7]), np.array([7, 6, 2]), 5),
    },
    {
        "i is the row and j the column": ("zip(i, j,", "zip(j, i,"),
        "each pair goes at the centre of its patch, not at its corner": (
            "(half, half, half, half)",
            "(0, 2 * half) * 2",
        ),
        "padding moves each pixel by half a patch, so the patch of (i, j) now starts at (i, j)": (
            "zip(i, j,",
            "zip(i - half, j - half,",
        ),
    },
)
def cut_patches(image: torch.Tensor, i: np.ndarray, j: np.ndarray, size: int) -> torch.Tensor:
    """(C, L, L) and n pairs -> (n, C, size, size) the square centred on each pair, with 0 beyond the edge."""
    half = size // 2
    padded = nn.functional.pad(image, (half, half, half, half))
    patches = [padded[:, row : row + size, column : column + size] for row, column in zip(i, j, strict=True)]
    return torch.stack(patches)


def _drawn(answer: Callable[..., Any], count: int) -> dict[str, Any]:
    contacts = protein().structure.contacts()
    i, j = drawn_pairs(partial(answer, contacts, count), contacts, 6)
    return {"the number of contacts": contacts[i, j].sum(), "the number of other pairs": (~contacts[i, j]).sum()}


@exercise(
    lambda: {"a count of 100": (100,), "a count of 20": (20,), "more than twice the protein's contacts": (1_000,)},
    {
        "half of `count` are contacts, and half are not": ("count // 2", "count"),
        "draw both the contacts and the other pairs at random": (
            "random.choice(kind, half, replace=False)",
            "kind[:half]",
        ),
        "draw without replacement": ("replace=False", "replace=True"),
        "when there are too few contacts, take them all, and as many other pairs": (
            "min(count // 2, len(touching))",
            "count // 2",
        ),
    },
    _drawn,
)
def balanced_pairs(contacts: np.ndarray, count: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Arrays i and j of different random pairs with j - i >= 6: count // 2 contacts, and as many that are not.

    If there are fewer contacts than that, take them all, and still as many that are not.
    """
    i, j = np.triu_indices(len(contacts), 6)
    touching, apart = np.flatnonzero(contacts[i, j]), np.flatnonzero(~contacts[i, j])
    half = min(count // 2, len(touching))
    chosen = np.concatenate([random.choice(kind, half, replace=False) for kind in (touching, apart)])
    return i[chosen], j[chosen]


@exercise(
    lambda: {"L = 100 and patches of 41": (100, 41), "L = 8 and patches of 3": (8, 3)},
    {
        "you counted each pair twice": (" / 2", ""),
        "pairs that are exactly 6 apart count": ("(length - 6) * (length - 5)", "(length - 7) * (length - 6)"),
        "a patch has size × size pixels": ("size**2", "size"),
    },
)
def patch_cost(length: int, size: int) -> float:
    """The pixels in the patches of all pairs with j - i >= 6, over the pixels of the whole map."""
    pairs = (length - 6) * (length - 5) / 2
    return pairs * size**2 / length**2
