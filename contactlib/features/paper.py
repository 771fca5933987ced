"""The paper's features of an alignment: the profile, and for each two columns, three measures.

Each comes twice: for users, from an `Alignment`; and as its formula, on the weighted one-hot matrix ``x``.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from contactlib.devices import Device
from contactlib.features.amino_acids import CONTACT_POTENTIAL
from contactlib.features.onehot import OneHot
from contactlib.features.potts import fit_potts
from contactlib.features.rows import by_windows, weighted_rows
from contactlib.threads import one_thread_a_piece
from contactlib.types import GAP, N_STATES, Alignment


@one_thread_a_piece()
def profile(alignment: Alignment, device: Device = "auto") -> NDArray[np.float32]:
    """(L, 20) the weighted frequency of each amino acid in each column, gaps left out."""
    return residue_frequencies(OneHot(*weighted_rows(alignment, device)).counts).cpu().numpy()


def residue_frequencies(counts: Tensor) -> Tensor:
    """(L, 21) -> (L, 20)."""
    return counts[:, :GAP] / counts[:, :GAP].sum(1, keepdim=True).clamp(min=1e-9)


@one_thread_a_piece()
def mutual_information(alignment: Alignment, correct: bool = True, device: Device = "auto") -> NDArray[np.float32]:
    """(L, L) in nats, over all 21 symbols, by default with the average product correction."""
    values = by_windows(information, *weighted_rows(alignment, device))
    return (apc(values) if correct else values).cpu().numpy()


def information(x: OneHot) -> Tensor:
    """The sum over symbols a and b of f_ij(a, b) log(f_ij(a, b) / f_i(a) f_j(b))."""
    f, joint = x.frequencies, x.joint
    return x.pair_sums(lambda a: joint[a] * (joint[a] / (f[a, None] * f)).log()).fill_diagonal_(0)


@one_thread_a_piece()
def contact_potential(alignment: Alignment, device: Device = "auto") -> NDArray[np.float32]:
    """(L, L) how well two columns' amino acids like to touch, averaged over the rows. Lower is better."""
    return by_windows(mean_potential, *weighted_rows(alignment, device)).cpu().numpy()


def mean_potential(x: OneHot, table: Tensor | None = None) -> Tensor:
    """The sum over a and b of f_ij(a, b) E(a, b), or with any other (S, S) ``table`` in the place of f_ij."""
    table = x.joint if table is None else table
    energies = torch.as_tensor(CONTACT_POTENTIAL, device=table.device)[:, x.symbol]  # (21, S)
    return x.pair_sums(lambda a: table[a] * energies.index_select(0, x.symbol[a]))


@one_thread_a_piece()
def couplings(alignment: Alignment, device: Device = "auto") -> NDArray[np.float32]:
    """(L, L) CCMpred's score: the size of each pair's couplings, less the average product, least value 0."""
    norms = by_windows(lambda x: coupling_norms(x, fit_potts(x).couplings), *weighted_rows(alignment, device))
    scores = apc(norms)
    if alignment.length > 1:
        scores -= scores.fill_diagonal_(torch.inf).min()
    return scores.fill_diagonal_(0).cpu().numpy()


def coupling_norms(x: OneHot, j: Tensor) -> Tensor:
    """The root of the sum over amino acids a and b of (J_ij(a, b) - m)², where m is the mean of all 21 x 21."""
    residue = (x.symbol != GAP).float()
    m = x.pair_sums(lambda a: j[a]) / N_STATES**2
    total, squares = x.pair_sums(lambda a: j[a], residue), x.pair_sums(lambda a: j[a].square(), residue)
    return (squares - 2 * m * total + 20 * 20 * m**2).clamp(min=0).sqrt()


def apc(scores: Tensor) -> Tensor:
    """Average product correction: take out what is explained by each column's mean score."""
    means = scores.mean(0)
    return (scores - means[:, None] * means / means.mean().clamp(min=1e-12)).fill_diagonal_(0)


def z_score(scores: Tensor) -> Tensor:
    """Standardised by the pairs that are 6 or more apart. All 0 where they do not vary."""
    far = torch.ones_like(scores).triu_(6)
    far = (far + far.T) / (2 * far.sum()).clamp(min=1)
    centred = scores - (far * scores).sum()
    spread = (far * centred.square()).sum().sqrt()
    return centred / spread if spread > 1e-7 else torch.zeros_like(scores)
