"""The inputs and labels of each training step. While a GPU works, other processes make the next ones ready."""

import shutil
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
from contactlib.network.interface import Inputs, make_inputs
from contactlib.network.language_features import Reduction
from contactlib.network.likelihood import Labels, make_labels
from contactlib.prediction.feature_cache import FeatureCache
from contactlib.threads import allowed_cores, end_with_parent
from contactlib.training.distributed import my_share, world_size
from contactlib.training.minibatches import collate, crops_at, total_steps
from contactlib.training.recipes import Recipe
from contactlib.training.spoiling import mutated, ragged, shallower
from contactlib.types import Alignment, ContactlibError, Protein

_MOST_WORKERS = 8
_BYTES_A_PAIR = 600  # of shared memory for a worker: features and labels, of the minibatches that are on their way


class Group(NamedTuple):
    """Crops that go through the network together. Their features are still in 16 bits."""

    inputs: Inputs
    labels: Labels
    seed: int  # of dropout, and of the choice of patches


class Minibatch(NamedTuple):
    """This process's share of a step."""

    groups: list[Group]
    sizes: list[int]  # of every process's crops
    progress: float  # how far through the schedule


@dataclass(frozen=True)
class Minibatches(Dataset):
    """The `Minibatch` of any step, which is the same after resuming and in whichever process.

    A CPU gains nothing from a ``padded`` batch, so unless they share statistics it takes the proteins in turn.
    """

    proteins: Sequence[Protein]
    recipe: Recipe
    features: FeatureCache
    reduction: Reduction | None = None
    padded: bool = False

    def __getitem__(self, step: int) -> Minibatch:
        total, singles = total_steps(self.recipe, len(self.proteins)), []
        crops = crops_at(step, total, self.proteins, self.recipe)
        for k, (protein, positions) in my_share(list(enumerate(crops))):
            key = [self.recipe.seed, int(step / total * 2**30), k]
            features = self._shown(protein.alignment, np.random.default_rng(key)).crop(positions)
            labels = make_labels(protein, positions, self.recipe.architecture)
            seed = int(np.random.default_rng(key).integers(2**62))
            singles.append(Group(make_inputs(features, positions, torch.float16), labels, seed))
        if self.padded or self.recipe.architecture.normalisation == "batch":
            singles = [Group(*collate([one[:2] for one in singles]), singles[0].seed)]
        return Minibatch(singles, [len(positions) for _, positions in crops], step / total)

    def _shown(self, alignment: Alignment, random: np.random.Generator) -> Features:
        """An example's features, less what the recipe withholds so that no input is relied on."""
        recipe, (draw, sample) = self.recipe, random.random(2)
        if draw < recipe.query_only:
            features = self.features[alignment.subsample(1)]
        elif sample < recipe.subsampled:
            features = self.features[shallower(alignment, int(recipe.samples * sample / recipe.subsampled))]
        elif 1 - sample < recipe.ragged:
            features = self.features[ragged(alignment)]
        else:
            features = self.features[alignment]
        if self.reduction is None:
            return features
        lost = 0 <= 1 - draw - recipe.language_dropout < recipe.language_lost
        reading = self.features.reading(self.reduction, mutated(alignment.query) if lost else alignment.query)
        if 1 - draw < recipe.language_dropout:
            reading = Features(np.zeros_like(reading.sequential), np.zeros_like(reading.pairwise))
        return features + reading

    def load(self, steps: range, device: torch.device) -> Generator[Minibatch, None, None]:
        """The minibatches of these steps. Where the CPU trains it has no core to spare, so each is made when due."""
        if device.type == "cpu" or not (workers := self._workers()):
            return (self[step] for step in steps)
        reduction = deepcopy(self.reduction).cpu() if self.reduction else None  # a worker may not touch the GPU
        loader = DataLoader(
            _IfReady(replace(self, features=FeatureCache(self.features.folder, None), reduction=reduction)),
            batch_size=None,
            sampler=steps,
            num_workers=workers,
            worker_init_fn=end_with_parent,
            collate_fn=lambda minibatch: minibatch,
            pin_memory=device.type == "cuda",
            multiprocessing_context="fork",
            generator=torch.Generator(),  # so that the caller's random numbers are left alone
        )
        return (ready or self[step] for step, ready in zip(steps, loader, strict=True))

    def _workers(self) -> int:
        """As many as there are cores and shared memory for: a container may have only 64 MB of that."""
        if sys.platform != "linux":  # elsewhere a new process would run the user's script again
            return 0
        pairs = self.recipe.batch_size * self.recipe.architecture.largest_crop**2
        room = shutil.disk_usage("/dev/shm").free // (_BYTES_A_PAIR * pairs)
        return min(max(allowed_cores() // world_size(), 1), _MOST_WORKERS, room)


@dataclass(frozen=True)
class _IfReady(Dataset):
    """None where features are yet to be computed, or are damaged: the main process sees to that."""

    minibatches: Minibatches

    def __getitem__(self, step: int) -> Minibatch | None:
        with suppress(ContactlibError):
            return self.minibatches[step]
        return None
