"""Lesson 11: how surprised a language model is, its attention, and contacts from that."""

import torch

from contactlib.course.exercises.exercise import exercise
from contactlib.course.exercises.samples import tensor


@exercise(
    lambda: {
        "blind guessing": (torch.zeros(4, 20), torch.tensor([0, 5, 5, 19])),
        "uneven guesses": (2 * tensor(6, 20).detach(), torch.tensor([3, 1, 4, 1, 5, 9])),
    },
    {
        "that is the mean loss: raise e to its power": (".exp()", ""),
        "the loss is minus the log-probability": ("= -log_probabilities", "= log_probabilities"),
        "take the mean over the positions, not the sum": (".mean()", ".sum()"),
        "turn the logits into log-probabilities first": ("torch.log_softmax(logits, dim=1)", "logits"),
    },
)
def perplexity(logits: torch.Tensor, truth: torch.Tensor) -> float:
    """(n, 20) logits and (n,) true codes -> e to the power of the mean of -log P(the true letter), as a float."""
    log_probabilities = torch.log_softmax(logits, dim=1)
    losses = -log_probabilities[torch.arange(len(truth)), truth]
    return losses.mean().exp().item()


@exercise(
    lambda: {f"{n} residues": tuple(tensor(2, heads, n, 4)) for heads, n in ((1, 4), (3, 7))},
    {
        "divide by the square root of d, the last axis's size": (" / queries.shape[2] ** 0.5", ""),
        "each row should add up to 1: the softmax goes over the keys, the last axis": ("dim=2", "dim=1"),
        "rows are queries and columns are keys": ("queries @ keys.", "keys @ queries."),
    },
)
def attention(queries: torch.Tensor, keys: torch.Tensor) -> torch.Tensor:
    """(heads, L, d) and (heads, L, d) -> (heads, L, L) how much residue i, the row, attends to each residue j."""
    scores = queries @ keys.transpose(1, 2) / queries.shape[2] ** 0.5
    return torch.softmax(scores, dim=2)


@exercise(
    lambda: {f"{n} residues": (tensor(heads, n, n).softmax(2),) for heads, n in ((1, 4), (5, 5))},
    {
        "add the transpose, and do not halve the sum": ("maps + maps.transpose(1, 2)", "(maps + maps.mT) / 2"),
        "make each map symmetric first": (" + maps.transpose(1, 2)", ""),
        "subtract the average product": ("both - background", "both"),
        "take the means after adding the transpose": ("both.mean(", "maps.mean("),
    },
)
def corrected_maps(maps: torch.Tensor) -> torch.Tensor:
    """(heads, L, L) -> (heads, L, L) each map plus its transpose, less its own average product. Keep the diagonal."""
    both = maps + maps.transpose(1, 2)
    means = both.mean(dim=2)  # (heads, L)
    background = means[:, :, None] * means[:, None, :] / means.mean(dim=1)[:, None, None]
    return both - background


@exercise(
    lambda: {f"{heads} heads": (tensor(heads, 5, 5).softmax(2), 4 * tensor(heads), -1.5) for heads in (3, 5)},
    {
        "correct the maps first": (", corrected_maps(maps))", ", maps)"),
        "add the bias": (" + bias", ""),
        "return probabilities: apply the sigmoid": ("torch.sigmoid(logits)", "logits"),
    },
)
def contact_head(maps: torch.Tensor, weights: torch.Tensor, bias: float) -> torch.Tensor:
    """(heads, L, L) raw attention, (heads,) weights and a bias -> (L, L) the probability of each contact."""
    logits = torch.einsum("h,hij->ij", weights, corrected_maps(maps)) + bias
    return torch.sigmoid(logits)
