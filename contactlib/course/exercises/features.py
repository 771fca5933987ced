"""Lesson 4: frequencies, mutual information, and a Potts model fitted by pseudo-likelihood."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from contactlib.course.exercises.exercise import Inputs, exercise
from contactlib.course.exercises.samples import noise, protein, symmetric, tensor


def _families() -> Inputs:
    codes = protein().alignment.codes
    return {
        "30 rows of equal weight": (np.eye(21)[codes[:30, 10:16]], np.ones(30)),
        "rows of unequal weight": (np.eye(21)[codes[100:150, :5]], abs(noise(50))),
    }


_WEIGHT_SLIPS = {
    "scale the weights so that they add up to 1": ("weights / weights.sum()", "weights"),
    "divide by the sum of the weights, not by the number of rows": ("weights.sum()", "len(weights)"),
    "you have not used the weights": ("weights / weights.sum()", "np.ones(len(weights)) / len(weights)"),
}


@exercise(_families, _WEIGHT_SLIPS)
def column_frequencies(x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(N, L, 21) one-hot rows and (N,) weights -> (L, 21) f_i(a). Each column's add up to 1."""
    shares = weights / weights.sum()
    return (shares[:, None, None] * x).sum(axis=0)


@exercise(_families, _WEIGHT_SLIPS | {"the axes should be i, j, a, b": ("->ijab", "->iajb")})
def pair_frequencies(x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(N, L, 21) one-hot rows and (N,) weights -> (L, L, 21, 21) f_ij(a, b), on the axes i, j, a, b."""
    shares = weights / weights.sum()
    return np.einsum("n,nia,njb->ijab", shares, x, x, optimize=True)


@exercise(
    lambda: {name: (column_frequencies(*one), pair_frequencies(*one)) for name, one in _families().items()},
    {
        "letters that never occur together give 0 × log 0, which must count as 0": (" + 1e-12", ""),
        "use the natural logarithm": ("np.log(", "np.log2("),
        "set the diagonal to 0": ("np.fill_diagonal(scores, 0)", "pass"),
    },
    tolerance=1e-3,
)
def mutual_information(single: np.ndarray, pair: np.ndarray) -> np.ndarray:
    """(L, 21) and (L, L, 21, 21) frequencies -> (L, L) mutual information in nats, with 0 on the diagonal."""
    independent = single[:, None, :, None] * single[None, :, None, :]  # (L, L, 21, 21)
    scores = (pair * np.log((pair + 1e-12) / (independent + 1e-12))).sum(axis=(2, 3))
    np.fill_diagonal(scores, 0)
    return scores


@exercise(
    lambda: {f"{n} columns": (abs(symmetric(n)) * (1 - np.eye(n)),) for n in (3, 8)},
    {
        "divide the product by the mean of the whole matrix": (" / scores.mean()", ""),
        "that is the background: subtract it from the scores": ("scores - np.outer", "np.outer"),
        "set the diagonal to 0 afterwards": ("np.fill_diagonal(corrected, 0)", "pass"),
    },
)
def apc(scores: np.ndarray) -> np.ndarray:
    """(L, L) scores -> (L, L) less their average product, with 0 on the diagonal. Means include the diagonal."""
    means = scores.mean(axis=1)
    corrected = scores - np.outer(means, means) / scores.mean()
    np.fill_diagonal(corrected, 0)
    return corrected


def _models(weighted: bool = False) -> Inputs:
    inputs = {}
    for rows, length in ((7, 4), (12, 3)):
        x = torch.eye(21)[protein().alignment.codes[100 : 100 + rows, 20 : 20 + length].astype(int)]
        weights = (tensor(rows).detach().abs(),) * weighted
        inputs[f"{rows} rows of {length}"] = (x, *weights, tensor(length, 21), tensor(length, 21, length, 21) / 4)
    return inputs


@exercise(
    lambda: {f"{n} columns": (tensor(n, 21, n, 21),) for n in (2, 5)},
    {
        "take the mean of J_ij(a, b) and J_ji(b, a), not their sum": (" / 2", ""),
        "swap the letters along with the columns": ("(2, 3, 0, 1)", "(2, 1, 0, 3)"),
        "a column must have no coupling to itself": (" * others[:, None, :, None]", ""),
        "the columns are axes 0 and 2, so the mask has shape (L, 1, L, 1)": (
            "[:, None, :, None]",
            "[:, :, None, None]",
        ),
    },
)
def tied(raw: torch.Tensor) -> torch.Tensor:
    """(L, 21, L, 21) on the axes i, a, j, b -> the mean of [i, a, j, b] and [j, b, i, a], and 0 where i = j."""
    symmetric = (raw + raw.permute(2, 3, 0, 1)) / 2
    others = 1 - torch.eye(len(raw))  # (L, L)
    return symmetric * others[:, None, :, None]


@exercise(
    lambda: {name: (x, fields, tied(raw)) for name, (x, fields, raw) in _models().items()},
    {
        "add the fields": ("fields + ", ""),
        "return the logits, before the softmax": ("fields + pull", "(fields + pull).softmax(2)"),
    },
)
def potts_logits(x: torch.Tensor, fields: torch.Tensor, couplings: torch.Tensor) -> torch.Tensor:
    """(N, L, 21) rows, (L, 21) h and (L, 21, L, 21) J -> (N, L, 21) the logit of each letter a at each column i."""
    pull = torch.einsum("iajb,njb->nia", couplings, x)
    return fields + pull


@exercise(
    lambda: {name: (3 * potts_logits(x, h, raw), x, weights) for name, (x, weights, h, raw) in _models(True).items()},
    {
        "the loss is minus the log-probability": ("-(weights", "(weights"),
        "the softmax goes over the 21 letters, which are the last axis": ("logits, dim=2", "logits, dim=1"),
        "you have not used the weights": ("weights * ", ""),
        "add the rows up, and do not average them": ("by_row).sum()", "by_row).mean()"),
    },
)
def pseudolikelihood_loss(logits: torch.Tensor, x: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """(N, L, 21) logits and one-hot rows, (N,) weights -> one number: the weighted sum of -log P(the true letter)."""
    log_probabilities = torch.log_softmax(logits, dim=2)
    by_row = (x * log_probabilities).sum(dim=(1, 2))  # (N,)
    return -(weights * by_row).sum()


def _descent(answer: Callable[..., Any], steps: int, rate: float) -> dict[str, Any]:
    a, b = tensor(3), tensor(2, 2)
    history = answer(lambda: (a - 1).square().sum() + (a[0] * b).square().sum(), [a, b], steps, rate)
    return {"the losses": history, "the first parameter afterwards": a.detach(), "the second": b.detach()}


@exercise(
    lambda: {"one step": (1, 0.1), "five steps": (5, 0.05)},
    {
        "gradients add up unless you clear them after each step": ("parameter.grad = None", "pass"),
        "step against the gradient, downhill": ("-= rate", "+= rate"),
        "`p = p - ...` makes a new tensor: change the old one, with -=": (
            "parameter -= rate",
            "moved = parameter - rate",
        ),
        "keep each loss as a plain number, with .item()": ("loss.item()", "loss"),
        "there is no gradient until you call loss.backward()": ("loss.backward()", "pass"),
        "change the parameters inside `with torch.no_grad():`": ("torch.no_grad()", "torch.enable_grad()"),
    },
    _descent,
)
def descend(loss_now: Callable, parameters: list, steps: int, rate: float) -> list[float]:
    """Take steps of gradient descent on loss_now(), changing the tensors in place. Returns the loss before each."""
    history = []
    for _ in range(steps):
        loss = loss_now()
        history.append(loss.item())
        loss.backward()
        with torch.no_grad():
            for parameter in parameters:
                parameter -= rate * parameter.grad
                parameter.grad = None
    return history


@exercise(
    lambda: {f"{n} columns": (tied(tensor(n, 21, n, 21)).detach().numpy(),) for n in (3, 6)},
    {
        "leave out the gap, which is letter 20": ("couplings[:, :20, :, :20]", "couplings"),
        "you left out the square root": ("np.sqrt", ""),
        "finish with your apc": ("apc(sizes)", "sizes"),
    },
)
def coupling_scores(couplings: np.ndarray) -> np.ndarray:
    """(L, 21, L, 21) J -> (L, L) the root of the sum of squares of each 20 x 20 block of amino acids, after apc."""
    blocks = couplings[:, :20, :, :20]
    sizes = np.sqrt((blocks**2).sum(axis=(1, 3)))
    return apc(sizes)
