"""The inputs and labels of each training step. While a GPU works, other processes make the next ones ready."""

import sys
from collections.abc import Generator, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from contactlib.features.inputs import Features
from contactlib.network.language_features import Reduction
from contactlib.network.likelihood import Labels, make_labels
from contactlib.prediction.feature_cache import FeatureCache
from contactlib.threads import allowed_cores
from contactlib.training.distributed import my_share
from contactlib.training.minibatches import crops_at, shallower, total_steps
from contactlib.training.recipes import Recipe
from contactlib.types import Alignment, ContactlibError, Ints, Protein

SAMPLES = 2  # shallower alignments of each protein: the features of each cost about as much as a pass over it
_MOST_WORKERS = 4


class Example(NamedTuple):
    """One crop. Its features stay in NumPy, since tensors travel through shared memory, which containers lack."""

    features: Features  # the pairwise ones are the crop's
    positions: Ints
    labels: Labels
    seed: int  # of dropout, and of the choice of patches


class Minibatch(NamedTuple):
    """This process's share of a step."""

    examples: list[Example]
    sizes: list[int]  # of every process's crops
    progress: float  # how far through the schedule


@dataclass(frozen=True)
class Minibatches(Dataset):
    """The `Minibatch` of any step, which is the same after resuming and in whichever process."""

    proteins: Sequence[Protein]
    recipe: Recipe
    features: FeatureCache
    reduction: Reduction | None = None

    def __getitem__(self, step: int) -> Minibatch:
        total, examples = total_steps(self.recipe, len(self.proteins)), []
        crops = crops_at(step, total, self.proteins, self.recipe)
        for k, (protein, positions) in my_share(list(enumerate(crops))):
            key = [self.recipe.seed, int(step / total * 2**30), k]
            features = self._shown(protein.alignment, np.random.default_rng(key)).crop(positions)
            labels = make_labels(protein, positions, self.recipe.architecture)
            examples.append(Example(features, positions, labels, int(np.random.default_rng(key).integers(2**62))))
        return Minibatch(examples, [len(positions) for _, positions in crops], step / total)

    def _shown(self, alignment: Alignment, random: np.random.Generator) -> Features:
        """An example's features, less what the recipe withholds so that no input is relied on."""
        recipe, (draw, sample) = self.recipe, random.random(2)
        if draw < recipe.query_only:
            features = self.features[alignment.subsample(1)]
        elif sample < recipe.subsampled:
            features = self.features[shallower(alignment, int(SAMPLES * sample / recipe.subsampled))]
        else:
            features = self.features[alignment]
        if self.reduction is None:
            return features
        reading = self.features.reading(self.reduction, alignment.query)
        if 1 - draw < recipe.language_dropout:
            reading = Features(np.zeros_like(reading.sequential), np.zeros_like(reading.pairwise))
        return features + reading

    def load(self, steps: range, device: torch.device) -> Generator[Minibatch, None, None]:
        """The minibatches of these steps. Where the CPU trains it has no core to spare, so each is made when due."""
        if device.type == "cpu" or sys.platform != "linux":  # elsewhere a new process would run the user's script again
            return (self[step] for step in steps)
        reduction = deepcopy(self.reduction).cpu() if self.reduction else None  # a worker may not touch the GPU
        loader = DataLoader(
            _IfReady(replace(self, features=FeatureCache(self.features.folder, None), reduction=reduction)),
            batch_size=None,
            sampler=steps,
            num_workers=min(allowed_cores(), _MOST_WORKERS),
            collate_fn=lambda minibatch: minibatch,
            multiprocessing_context="fork",
            generator=torch.Generator(),  # so that the caller's random numbers are left alone
        )
        return (ready or self[step] for step, ready in zip(steps, loader, strict=True))


@dataclass(frozen=True)
class _IfReady(Dataset):
    """None where features are yet to be computed, or are damaged: the main process sees to that."""

    minibatches: Minibatches

    def __getitem__(self, step: int) -> Minibatch | None:
        with suppress(ContactlibError):
            return self.minibatches[step]
        return None
