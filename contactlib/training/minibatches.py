"""Which proteins, crops and rows a training step sees. All follow from the seed and the step alone."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from contactlib.network.interface import Inputs
from contactlib.network.likelihood import UNKNOWN, Labels
from contactlib.training.recipes import Recipe
from contactlib.types import Ints, Protein

Crop = tuple[Protein, Ints]


def steps_per_epoch(recipe: Recipe, n_proteins: int) -> int:
    """The last minibatch of an epoch is filled up from its start."""
    return math.ceil(n_proteins / recipe.batch_size)


def total_steps(recipe: Recipe, n_proteins: int) -> int:
    """The length of the whole schedule."""
    return math.ceil(recipe.epochs * steps_per_epoch(recipe, n_proteins))


def crops_at(step: int, total: int, proteins: Sequence[Protein], recipe: Recipe) -> list[Crop]:
    """The minibatch of one step, largest crop first."""
    epoch, within = divmod(step, steps_per_epoch(recipe, len(proteins)))
    order = np.random.default_rng([recipe.seed, epoch]).permutation(len(proteins))
    chosen = order.take(within * recipe.batch_size + np.arange(recipe.batch_size), mode="wrap")
    size = round(np.interp(step / total, [2 / 3, 1], [recipe.crop, recipe.final_crop]))
    random = np.random.default_rng([recipe.seed, epoch, within])
    whole = recipe.architecture.plain
    crops = [(proteins[k], crop_positions(proteins[k].alignment.length, size, random, whole)) for k in chosen]
    return sorted(crops, key=lambda crop: -len(crop[1]))


def crop_positions(length: int, size: int, random: np.random.Generator, whole: bool) -> Ints:
    """``size`` residues in one ``whole`` run; or else half the time in two, so that far pairs are seen too."""
    if length <= size:
        return np.arange(length)
    before, after = np.sort(random.integers(0, length - size + 1, 2))
    if whole or random.random() < 0.5:
        before = after = random.choice([before, after])
    return np.arange(size) + np.where(np.arange(size) < size // 2, before, after)


def collate(examples: Sequence[tuple[Inputs, Labels]]) -> tuple[Inputs, Labels]:
    """Join minibatches of one, padded with zeros to the longest."""
    inputs, labels = zip(*examples, strict=True)
    columns = [[getattr(one, name) for one in inputs] for name in ("sequential", "pairwise", "positions")]
    if len(examples) > 1:
        columns.append([torch.ones_like(one.sequential[:, :1]) for one in inputs])
        columns.append([torch.ones_like(one.pairwise[:, :1, 0]) for one in inputs])
    return (
        Inputs(*(_padded(column, 0) for column in columns)),
        Labels(*(_padded(column, UNKNOWN) for column in zip(*labels, strict=True))),
    )


def _padded(tensors: Sequence[Tensor], value: int) -> Tensor:
    if len(tensors) == 1:
        return tensors[0]
    padded = tensors[0].new_full((len(tensors), *np.max([tensor.shape[1:] for tensor in tensors], axis=0)), value)
    for place, (tensor,) in zip(padded, tensors, strict=True):
        place[tuple(map(slice, tensor.shape))] = tensor
    return padded
