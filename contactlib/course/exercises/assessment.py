"""Lesson 13: a submission to CASP, and how its assessors rank the groups."""

import numpy as np

from contactlib.course.exercises.exercise import exercise
from contactlib.course.exercises.samples import fair_scores, noise


@exercise(
    lambda: {"the best 4 pairs": (fair_scores() / 2, 4), "more pairs than there are": (fair_scores()[:8, :8], 10)},
    {
        "residues count from 1 in the file": (" + 1}", "}"),
        "the likeliest pair comes first": ("-probabilities[i, j]", "probabilities[i, j]"),
        "give the probability three decimals": (":.3f", ""),
        "leave out pairs that are fewer than 6 apart": ("len(probabilities), 6)", "len(probabilities), 1)"),
    },
    lambda answer, *arguments: "; ".join(answer(*arguments)),
)
def rr_rows(probabilities: np.ndarray, count: int) -> list[str]:
    """(L, L) -> up to `count` lines such as "3 47 0 8 0.912": the likeliest pairs with j - i >= 6, best first."""
    i, j = np.triu_indices(len(probabilities), 6)
    best = np.argsort(-probabilities[i, j])[:count]
    return [f"{a + 1} {b + 1} 0 8 {probabilities[a, b]:.3f}" for a, b in zip(i[best], j[best], strict=True)]


@exercise(
    lambda: {
        "four groups and three targets": (abs(noise(4, 3)),),
        "a target on which all groups tie": (np.array([[0.5, 0.25, 0.2], [0.5, 0.75, 0.1], [0.5, 0.0, 0.9]]),),
    },
    {
        "a negative z-score counts as 0": ("np.maximum(z, 0)", "z"),
        "where all groups tie, the spread is 0, and each z-score should be 0": (" + 1e-9", ""),
        "compare the groups within each target, which is a column": ("axis=0", "axis=1, keepdims=True"),
        "each target has its own mean and spread: use axis=0": ("axis=0", ""),
    },
)
def ranking_scores(precisions: np.ndarray) -> np.ndarray:
    """(groups, targets) -> (groups,) the sum of each group's z-scores, with negative ones counted as 0.

    A z-score compares a group with all the groups on one target, by np.mean and np.std. If they all tie, it is 0.
    """
    z = (precisions - precisions.mean(axis=0)) / (precisions.std(axis=0) + 1e-9)
    return np.maximum(z, 0).sum(axis=1)
