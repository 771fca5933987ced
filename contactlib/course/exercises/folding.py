"""Lessons 9 and 10: from a map to a chain of beads, how good that is, and maps that are spoilt on purpose."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

from contactlib.course.exercises.contacts import distance_matrix
from contactlib.course.exercises.exercise import Inputs, WrongAnswerError, exercise
from contactlib.course.exercises.samples import (
    drawn_pairs,
    fair_scores,
    noise,
    protein,
    sorted_pairs,
    symmetric,
    tensor,
)


def _maps() -> Inputs:
    few, many = fair_scores() ** 40, (symmetric(150) > 2.3) * 0.9 + abs(symmetric(150)) / 100
    return {
        "a map where between L and 3L pairs stand out": (fair_scores() ** 0.8,),
        "one where few do": (few,),
        "one where many do": (many,),
    }


@exercise(
    _maps,
    {
        "take no fewer than L pairs": (", length, 3 * length)", ", 0, 3 * length)"),
        "take no more than 3L pairs": ("3 * length)", "length**2)"),
        "np.argsort puts the smallest first": ("argsort(-p)", "argsort(p)"),
        "take the mean and the standard deviation over the pairs that are 6 or more apart": (
            "(p - p.mean()) / p.std()",
            "(p - probabilities.mean()) / probabilities.std()",
        ),
    },
    lambda answer, probabilities: sorted_pairs(answer(probabilities)),
)
def choose_contacts(probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(L, L) -> arrays i and j: of the pairs with j - i >= 6, those whose z-score among them is 3 or more.

    If those are fewer than L, take the best L. If they are more than 3L, take the best 3L.
    """
    length = len(probabilities)
    i, j = np.triu_indices(length, 6)
    p = probabilities[i, j]
    count = np.clip(((p - p.mean()) / p.std() >= 3).sum(), length, 3 * length)
    best = np.argsort(-p)[:count]
    return i[best], j[best]


def _limits(length: int, *contacts: tuple[int, int]) -> np.ndarray:
    upper = np.where(abs(np.subtract(*np.indices((length, length)))) == 1, 3.8, 999) * (1 - np.eye(length))
    for i, j in contacts:
        upper[i, j] = upper[j, i] = 8
    return upper


@exercise(
    lambda: {
        "a chain with no contacts": (_limits(5),),
        "one contact between the ends": (_limits(9, (0, 8)),),
        "three contacts": (_limits(20, (0, 12), (3, 19), (8, 15)),),
    },
    {
        "each pass must build on the paths found so far, not on the original bounds": (
            "paths[:, k, None] + paths",
            "upper[:, k, None] + upper",
        ),
        "the column needs shape (L, 1), so that it meets every entry of the row": (
            ", None] + paths[None, k, :]",
            "] + paths[k]",
        ),
        "keep the shorter of the two ways": ("np.minimum", "np.maximum"),
    },
)
def shortest_paths(upper: np.ndarray) -> np.ndarray:
    """(L, L) upper bounds on the distances -> (L, L) each lowered to the shortest path through other beads."""
    paths = upper
    for k in range(len(upper)):
        paths = np.minimum(paths, paths[:, k, None] + paths[None, k, :])
    return paths


def _embedded(answer: Callable[..., Any], distances: np.ndarray) -> dict[str, Any]:
    if np.shape(points := answer(distances)) != (len(distances), 3):
        raise WrongAnswerError(f"the result should have shape {(len(distances), 3)}, and yours has {np.shape(points)}")
    return {"the distances between your points": distance_matrix(points)}


@exercise(
    lambda: {
        "the distances of six points": (distance_matrix(noise(6, 3)),),
        "distances that no points in 3D have": (shortest_paths(_limits(20, (0, 12), (3, 19), (8, 15))),),
    },
    {
        "a root of a negative number: eigh puts the largest eigenvalues last, and the squares are distances**2": (
            "[:, -3:] * np.sqrt(values[-3:])",
            "[:, :3] * np.sqrt(values[:3])",
        ),
        "scale each eigenvector by the square root of its eigenvalue": ("np.sqrt(values[-3:])", "values[-3:]"),
        "these are matrix products: use @": (
            "centring @ distances**2 @ centring",
            "centring * distances**2 * centring",
        ),
        "square the distances, entry by entry": ("distances**2", "distances"),
    },
    _embedded,
)
def classical_scaling(distances: np.ndarray) -> np.ndarray:
    """(L, L) distances -> (L, 3) points that have them, as nearly as three dimensions allow."""
    centring = np.eye(len(distances)) - 1 / len(distances)
    values, vectors = np.linalg.eigh(-centring @ distances**2 @ centring / 2)
    return vectors[:, -3:] * np.sqrt(values[-3:])


def _energy(answer: Callable[..., Any], scale: float) -> dict[str, Any]:
    points, upper = tensor(9, 3), torch.tensor(_limits(9, (0, 7), (1, 8)), dtype=torch.float32)
    energy = answer(scale * points, upper.clamp(max=5), upper)
    if not getattr(energy, "requires_grad", False):
        raise WrongAnswerError("the energy should be a tensor that has a gradient: use torch throughout")
    return {"the energy": energy, "its gradient": torch.autograd.grad(energy, points)[0]}


@exercise(
    lambda: {"a loose chain": (6,), "a crowded one": (1.5,)},
    {
        "you counted each pair twice": (" / 2", ""),
        "beads can also be too close": (" + too_close**2", ""),
        "square each violation": ("too_far**2 + too_close**2", "too_far + too_close"),
        "the square root of 0, on the diagonal, has no gradient: use torch.cdist": (
            "torch.cdist(points, points)",
            "((points[:, None] - points) ** 2).sum(2).sqrt()",
        ),
    },
    _energy,
    tolerance=1e-3,
)
def bead_energy(points: torch.Tensor, lower: torch.Tensor, upper: torch.Tensor) -> torch.Tensor:
    """(L, 3) beads and two (L, L) bounds -> one number: the sum over pairs i < j of their squared violations."""
    distances = torch.cdist(points, points)
    too_far, too_close = torch.relu(distances - upper), torch.relu(lower - distances)
    return (too_far**2 + too_close**2).sum() / 2


@exercise(
    lambda: {
        f"{steps} steps": (3 * noise(6, 3), lambda x: (x**2).sum() + x[0, 0] * x[1, 1], steps) for steps in (1, 25)
    },
    {
        "gradients add up unless you clear them": ("optimizer.zero_grad()", "pass"),
        "give Adam a learning rate of 0.3": (", lr=0.3", ""),
    },
    tolerance=1e-3,
)
def relax(start: np.ndarray, energy: Callable, steps: int) -> np.ndarray:
    """(L, 3) -> (L, 3) the points after so many steps of Adam, with lr=0.3, on energy(points as a tensor)."""
    points = torch.tensor(start, requires_grad=True)
    optimizer = torch.optim.Adam([points], lr=0.3)
    for _ in range(steps):
        optimizer.zero_grad()
        energy(points).backward()
        optimizer.step()
    return points.detach().numpy()


def _poses() -> Inputs:
    native = protein().structure.atom("CA").astype(float)
    turned = native[:, [1, 2, 0]] + 20
    return {
        "a turned and moved copy": (turned, native),
        "a noisy copy": (turned[:30] + 2 * noise(30, 3), native[:30]),
        "a mirror image": (-turned, native),
    }


@exercise(
    _poses,
    {
        "a mirror image must not be reflected onto the native: test whether the determinant is < 0": (
            "u[:, -1] *= -1",
            "pass",
        ),
        "negate the last column of u, not its last row": ("u[:, -1]", "u[-1]"),
        "move the result to the native's centre": (" + native.mean(axis=0)", ""),
        "your rotation turns the wrong way: it is the transpose of the right one": ("@ u @ vt +", "@ (u @ vt).T +"),
    },
    tolerance=1e-3,
)
def superimposed(model: np.ndarray, native: np.ndarray) -> np.ndarray:
    """(L, 3) and (L, 3) -> (L, 3) the model, turned and moved to lie on the native, and never reflected."""
    moving, fixed = model - model.mean(axis=0), native - native.mean(axis=0)
    u, _, vt = np.linalg.svd(moving.T @ fixed)
    if np.linalg.det(u @ vt) < 0:
        u[:, -1] *= -1
    return moving @ u @ vt + native.mean(axis=0)


@exercise(
    _poses,
    {
        "superimpose the model first": ("superimposed(model, native) -", "model -"),
        "square d / d0": ("(apart / d0) ** 2", "apart / d0"),
        "divide by L": (".mean()", ".sum()"),
    },
    tolerance=1e-3,
)
def tm_score(model: np.ndarray, native: np.ndarray) -> float:
    """(L, 3) and (L, 3) in any pose -> the TM-score of the model once it is superimposed."""
    apart = np.linalg.norm(superimposed(model, native) - native, axis=1)
    d0 = 1.24 * (len(native) - 15) ** (1 / 3) - 1.8
    return (1 / (1 + (apart / d0) ** 2)).mean()


def _pairs() -> Inputs:
    distances = protein().structure.distances()
    i, j = np.nonzero(np.triu(fair_scores() > 0.3, 6))
    unresolved = distances.copy()
    unresolved[:9] = unresolved[:, :9] = np.nan
    return {"a fair prediction": (distances, i, j), "a native with unresolved residues": (unresolved, i, j)}


@exercise(
    _pairs,
    {
        "leave out the pairs whose distance is NaN before you take shares": ("d[~np.isnan(d)]", "d"),
        "a near miss is 8 Å or more: do not count the right pairs again": ("(d >= 8) & ", ""),
    },
)
def error_shares(distances: np.ndarray, i: np.ndarray, j: np.ndarray) -> tuple[float, float, float]:
    """The shares of the pairs that are right (under 8 Å), near misses (8 to under 12) and far off, in the native.

    The (L, L) distances are NaN where a residue is unresolved. Such pairs do not count at all.
    """
    d = distances[i, j]
    d = d[~np.isnan(d)]
    return (d < 8).mean(), ((d >= 8) & (d < 12)).mean(), (d >= 12).mean()


def _spoilt(answer: Callable[..., Any], distances: np.ndarray, *settings: float) -> dict[str, Any]:
    d = distances[drawn_pairs(partial(answer, distances, *settings), distances < 8, 24)]
    if settings[-1] > 12 and (d < 12).all():
        raise WrongAnswerError("all your wrong pairs are near misses")
    return {
        "the number of contacts": (d < 8).sum(),
        "the number of wrong pairs under the limit": ((d >= 8) & (d < settings[-1])).sum(),
        "the number of all pairs": len(d),
    }


@exercise(
    lambda: {
        "near misses": (_pairs()["a fair prediction"][0], 38, 0.6, 12),
        "a native with unresolved residues": (_pairs()["a native with unresolved residues"][0], 41, 0.3, 999),
    },
    {
        "NaN is neither a contact nor a wrong pair": ("(d >= 8) & (d < limit)", "~(d < 8) & ~(d >= limit)"),
        "the wrong pairs must be under the limit": (" & (d < limit)", ""),
        "use the limit that you are given": ("d < limit", "d < 12"),
        "round to the nearest whole number": ("round(", "int("),
    },
    _spoilt,
)
def degraded(distances: np.ndarray, count: int, precision: float, limit: float, random: np.random.Generator) -> tuple:
    """From the native's (L, L) distances, arrays i and j of `count` different random pairs with j - i >= 24.

    round(precision * count) of them are contacts. The rest are from 8 Å to under `limit` apart.
    """
    i, j = np.triu_indices(len(distances), 24)
    d, n_right = distances[i, j], round(precision * count)
    right = random.choice(np.flatnonzero(d < 8), n_right, replace=False)
    wrong = random.choice(np.flatnonzero((d >= 8) & (d < limit)), count - n_right, replace=False)
    chosen = np.concatenate([right, wrong])
    return i[chosen], j[chosen]
