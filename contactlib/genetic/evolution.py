"""The genetic algorithm that evolves a transformation of the pair vectors.

A chromosome has a letter for each variable: ``a`` drops it, and a run of ``b`` or of ``c`` is added up into one. What
is left is scaled to sum to 1. Chromosomes are stored as 0, 1 and 2.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from contactlib.devices import Device, pick_device
from contactlib.threads import torch_threads
from contactlib.types import Floats

Genes = NDArray[np.int8]


@dataclass(frozen=True)
class Evolution:
    """The paper's settings. It stops after ``patience`` generations without gain, or after ``max_generations``."""

    population: int = 150
    elite: float = 0.05
    crossover: float = 0.95
    mutation: float = 0.01
    patience: int = 120
    max_generations: int | None = None


def transform(vectors: Floats, chromosome: str | Genes) -> Floats:
    """Drop, merge and normalise the variables on the last axis.

    Examples
    --------
    >>> transform(np.array([1.0, 2, 3, 4, 5, 6, 3, 8]), "cbbabcca")
    array([0.05, 0.25, 0.25, 0.45])
    """
    genes = ["abc".index(letter) for letter in chromosome] if isinstance(chromosome, str) else chromosome
    merged = vectors @ merge_matrix(torch.tensor(genes)).numpy()
    return merged / merged.sum(-1, keepdims=True).clip(1e-12)


def merge_matrix(chromosome: Tensor) -> Tensor:
    """(variables, groups) 1 where a variable is added into a group."""
    groups = _groups(chromosome)
    return (groups[:, None] == torch.arange(1, int(groups.max()) + 1, device=groups.device)).float()


def _groups(chromosomes: Tensor) -> Tensor:
    """Each variable's group, counted from 1, or 0 if it is dropped."""
    kept = chromosomes != 0
    starts = chromosomes.diff(prepend=torch.zeros_like(chromosomes[..., :1])) != 0
    return (starts & kept).cumsum(-1) * kept


def fitness(population: Tensor, negatives: Tensor, positives: Tensor, centres: Tensor) -> Tensor:
    """(chromosomes,) how many samples are nearer to their own class's centre than to the other's, once transformed.

    With t = T(x) / sum(T(x)), the contact centre is nearer when t . (c1 - c0) > (|c1|^2 - |c0|^2) / 2. Multiplied by
    the sum, that is linear in x: so a chromosome is one weight vector, and the population one matrix product.
    """
    groups = _groups(population)  # (P, V)
    kept = groups != 0
    merged = centres.new_zeros(2, len(groups), groups.shape[1] + 1)
    merged.scatter_add_(2, groups.expand(2, -1, -1), centres[:, None] * kept)
    c0, c1 = merged / merged.sum(2, keepdim=True).clamp(min=1e-12)
    threshold = ((c1 - c0) * (c1 + c0)).sum(1, keepdim=True) / 2
    weights = ((c1 - c0).gather(1, groups) - threshold) * kept  # (P, V)
    return (positives @ weights.T).gt_(0).sum(0) + (negatives @ weights.T).le_(0).sum(0)


def fitness_of(population: Sequence[str], negatives: Floats, positives: Floats, centres: Floats) -> Floats:
    """`fitness`, for chromosomes that are written in letters."""
    genes = torch.tensor(np.array([list(chromosome.encode()) for chromosome in population]) - ord("a"))
    return fitness(genes, *(torch.as_tensor(x, dtype=torch.float32) for x in (negatives, positives, centres))).numpy()


@torch_threads()
def evolve(
    negatives: Floats,
    positives: Floats,
    centres: Floats,
    settings: Evolution,
    seed: int | list[int] = 0,
    device: Device = "auto",
) -> tuple[Genes, list[float]]:
    """The fittest chromosome, and each generation's best fitness as a share of the samples."""
    random, where = np.random.default_rng(seed), pick_device(device)
    data = [torch.as_tensor(array, dtype=torch.float32, device=where) for array in (negatives, positives, centres)]
    population = random.integers(3, size=(settings.population, centres.shape[1]), dtype=np.int8)
    history: list[float] = []
    while True:
        scores = fitness(torch.as_tensor(population, device=where), *data).cpu().numpy().astype(float)
        history.append(scores.max() / (len(negatives) + len(positives)))
        stalled = len(history) - 1 - int(np.argmax(history))
        if stalled >= settings.patience or len(history) == settings.max_generations:
            return population[scores.argmax()], history
        population = next_generation(population, scores, settings, random)


def next_generation(population: Genes, scores: Floats, settings: Evolution, random: np.random.Generator) -> Genes:
    """Keep the best; breed the rest by roulette selection, single-point crossover and mutation."""
    size, n_genes = population.shape
    elite = population[np.argsort(-scores, kind="stable")[: max(round(settings.elite * size), 1)]]
    n_couples = (size - len(elite) + 1) // 2
    wheel = scores - scores.min() + 1  # raw counts differ by a few percent, which would select almost at random
    mothers, fathers = population[random.choice(size, (2, n_couples), p=wheel / wheel.sum())]
    cuts = np.where(random.random(n_couples) < settings.crossover, random.integers(1, n_genes, n_couples), n_genes)
    before = np.arange(n_genes) < cuts[:, None]
    children = np.vstack([np.where(before, mothers, fathers), np.where(before, fathers, mothers)])
    mutated = random.random(children.shape, np.float32) < settings.mutation
    children[mutated] = (children[mutated] + random.integers(1, 3, mutated.sum())) % 3
    return np.vstack([elite, children])[:size]
