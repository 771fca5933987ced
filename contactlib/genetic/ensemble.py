"""The ensemble of genetic-algorithm classifiers: nearest centre under each evolved transformation, then a vote."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from tqdm.auto import tqdm

from contactlib.devices import Device, pick_device
from contactlib.genetic.evolution import Evolution, Genes, evolve, merge_matrix
from contactlib.genetic.profile_centres import (
    N_VARIABLES,
    LabelledChain,
    balanced_samples,
    mean_centres,
    profile_windows,
)
from contactlib.threads import torch_threads
from contactlib.types import Alignment, ContactlibError, Floats


@dataclass(frozen=True, eq=False, repr=False)
class Ensemble:
    """A trained ensemble, which `predict` takes as its ``model``.

    Attributes
    ----------
    centres
        (2, 460) of non-contacts and contacts, over the training chains.
    chromosomes
        (classifiers, 2, 460) each classifier's transformation for each of the two classes.
    voting
        A pair is called a contact by ``any`` classifier, or by the ``majority``. Those that are rank first.
    ranking
        Then pairs rank by ``distance`` to the contact centre, as in the paper, or by the ``margin`` by which it is
        nearer than the other centre.
    """

    centres: Floats
    chromosomes: Genes
    voting: str = "majority"
    ranking: str = "distance"

    def __post_init__(self) -> None:
        if self.voting not in ("any", "majority") or self.ranking not in ("distance", "margin"):
            raise ContactlibError("voting must be any or majority, and ranking distance or margin")

    def __repr__(self) -> str:
        return f"Ensemble({len(self.chromosomes)} classifiers, voting={self.voting!r}, ranking={self.ranking!r})"

    def without_evolution(self) -> Ensemble:
        """The control: one nearest-centre classifier on all 460 variables, which ``bcbc...`` leaves as they are."""
        return replace(self, chromosomes=np.resize(np.array([1, 2], np.int8), (1, 2, N_VARIABLES)))

    def scores(self, alignment: Alignment, device: Device = "auto") -> Floats:
        """(L, L) above 0 for the pairs voted contacts; higher is likelier."""
        return self.combine(*self.measure(profile_windows(alignment, device), device))

    @torch_threads(1)
    def measure(self, windows: Sequence[Floats], device: Device = "auto") -> tuple[Floats, Floats]:
        """(classifiers, L, L) each, for i < j: distance to the contact centre, and margin over the other centre."""
        where = pick_device(device)
        parts, centres = (
            [torch.as_tensor(w, device=where) for w in windows],
            torch.as_tensor(self.centres, device=where),
        )
        distances, margins = [], []
        for pair in torch.as_tensor(self.chromosomes, device=where):
            (other_0, contact_0), (other_1, contact_1) = (_squared_distances(parts, centres, genes) for genes in pair)
            distances.append(contact_1.clamp(min=0).sqrt().cpu().numpy())
            margins.append((other_0 - contact_0 + other_1 - contact_1).cpu().numpy())  # the surer of the two wins
        return np.array(distances), np.array(margins)

    def combine(self, distances: Floats, margins: Floats) -> Floats:
        """Vote, and rank."""
        share = (margins > 0).mean(0)
        called = share > (0.5 if self.voting == "majority" else 0)
        merit = 1 - distances.mean(0, float) / 2 if self.ranking == "distance" else 0.5 + margins.mean(0, float) / 8
        upper = np.triu(np.where(called, merit, merit - 1), 1)  # merit lies between 0 and 1
        return upper + upper.T


def _squared_distances(windows: Sequence[Tensor], centres: Tensor, chromosome: Tensor) -> Tensor:
    """(2, L, L) from each transformed pair to each transformed centre.

    A transformed pair is the sum of one vector from each window, so the pairs' own vectors never have to exist.
    """
    merge = merge_matrix(chromosome)
    a, b, c = (window @ rows for window, rows in zip(windows, merge.split([w.shape[1] for w in windows]), strict=True))
    targets = centres @ merge
    targets = targets / targets.sum(1, keepdim=True)  # (2, groups)
    j = torch.arange(len(a), device=a.device)
    middle = (j[:, None] + j) // 2
    terms = [torch.cat([v.sum(1)[None], v.square().sum(1)[None], targets @ v.T]) for v in (a, b, c)]  # (4, L) each
    sums = terms[0][:, :, None] + terms[1].index_select(1, middle.flatten()).view(4, *middle.shape) + terms[2][:, None]
    total, dots = sums[0].clamp(min=1e-12), sums[2:]
    squares = sums[1] + 2 * ((a @ b.T).gather(1, middle) + (b @ c.T).gather(0, middle) + a @ c.T)
    return squares / total**2 - 2 * dots / total + targets.square().sum(1)[:, None, None]


def train_ensemble(
    chains: Sequence[LabelledChain],
    n_classifiers: int = 20,
    sample_size: int = 4_000,
    evolution: Evolution | None = None,
    seed: int = 0,
    device: Device = "auto",
    progress: bool = True,
) -> Ensemble:
    """Evolve each classifier's two transformations, on ``sample_size`` contacts and as many non-contacts."""
    centres = mean_centres(chains)
    samples = balanced_samples(chains, n_classifiers, sample_size, seed)
    chromosomes = [
        [evolve(apart, touching, centres, evolution or Evolution(), [seed, k, label], device)[0] for label in (0, 1)]
        for k, (apart, touching) in enumerate(tqdm(samples, "classifiers", n_classifiers, disable=not progress))
    ]
    return Ensemble(centres, np.array(chromosomes))
