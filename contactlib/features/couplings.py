"""Direct couplings between alignment columns, scored as CCMpred scores them."""

from __future__ import annotations

from collections.abc import Callable
from itertools import combinations

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from contactlib.devices import Device, check_memory, pick_device
from contactlib.features.meff import ccmpred_weights, thin
from contactlib.features.onehot import OneHot
from contactlib.features.potts import fit_potts
from contactlib.types.alignment import Alignment
from contactlib.types.alphabet import GAP, N_STATES
from contactlib.types.limits import check_length

WINDOW = 1_000


def couplings(alignment: Alignment, device: Device = "auto") -> NDArray[np.float32]:
    """(L, L) CCMpred's score: the size of each pair's couplings, less the average product, least value 0."""
    codes, weights = weighted_rows(alignment, device)
    norms = by_windows(lambda x: coupling_norms(x, fit_potts(x).couplings)[None], codes, weights)[0]
    scores = apc(norms)
    if alignment.length > 1:
        scores -= scores.fill_diagonal_(torch.inf).min()
    return scores.fill_diagonal_(0).cpu().numpy()


def weighted_rows(alignment: Alignment, device: Device = "auto") -> tuple[Tensor, Tensor]:
    """The rows (N, L) that statistics are taken over, after thinning, and their weights (N,)."""
    check_length(alignment.length)
    codes = torch.tensor(thin(alignment, device=device).codes, device=pick_device(device))
    return codes, ccmpred_weights(codes)


def coupling_norms(x: OneHot, couplings: Tensor) -> Tensor:
    """(L, L) the Frobenius norm of each pair's 20 x 20 amino-acid couplings, less the mean of all 21 x 21."""
    residue = (x.symbol != GAP).float()
    mean = x.pair_sums(couplings) / N_STATES**2
    total = x.column_sums(x.column_sums(couplings, residue).T, residue)
    squares = [
        x.column_sums(couplings[:, b.states].square(), residue) @ (b.member * residue[b.states]).T for b in x.blocks
    ]
    norms = (torch.cat(squares, 1) - 2 * mean * total + GAP**2 * mean**2).clamp(min=0).sqrt()
    return (norms + norms.T) / 2


def apc(scores: Tensor) -> Tensor:
    """Average product correction: take out what is explained by each column's mean score."""
    means = scores.mean(0)
    return (scores - means[:, None] * means / means.mean().clamp(min=1e-12)).fill_diagonal_(0)


def by_windows(statistics: Callable[[OneHot], Tensor], codes: Tensor, weights: Tensor, window: int = WINDOW) -> Tensor:
    """(C, L, L) ``statistics`` of all pairs of columns, taking at most ``window`` columns at a time.

    A longer chain is cut into equal segments, and every two segments are analysed together, so that no pair of
    columns is missed however far apart they are.
    """
    length = codes.shape[1]
    columns = torch.arange(length, device=codes.device)
    segments = columns.tensor_split(2 if length <= window else -(-length // (window // 2)))
    total, times = torch.zeros((), device=codes.device), torch.zeros(length, length, device=codes.device)
    for pair in combinations(segments, 2):
        index = torch.cat(pair)
        x = OneHot(codes[:, index], weights)
        check_memory(2 * 4 * x.size**2, f"the couplings of {length:,} columns", codes.device)
        values = statistics(x)
        if len(index) == length:
            return values
        total = total.expand(len(values), length, length).contiguous()
        total[:, index[:, None], index] += values
        times[index[:, None], index] += 1
    return total / times
