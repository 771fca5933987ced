"""The features that we add to the paper's."""

import torch
from torch import Tensor

from contactlib.features.amino_acids import PROPERTIES
from contactlib.features.onehot import OneHot
from contactlib.features.paper import mean_potential, residue_frequencies, z_score
from contactlib.threads import side_by_side
from contactlib.types import GAP, N_STATES


def column_detail(counts: Tensor, query: Tensor, norms: Tensor, total: Tensor) -> Tensor:
    """(L, 46) the log profile, the query, conservation and depth. ``total`` is the sum of the weights."""
    log_profile = (residue_frequencies(counts + 0.25) + 0.002).log() / 2 + 1.75
    entropy = torch.special.entr(residue_frequencies(counts)).sum(1)
    strength = norms.mean(1) / norms.mean().clamp(min=1e-9)
    conservation = torch.stack([entropy - 1.5, 3 * counts[:, GAP] / total, strength - 1], 1)
    # Held at the most that a training alignment can have, so that deeper ones are no surprise.
    depth = torch.stack([counts[:, :GAP].sum(1), total.expand(len(counts))], 1).clamp(1, 1000).log() / 2 - 2
    return torch.cat([log_profile, torch.nn.functional.one_hot(query.long(), N_STATES), conservation, depth], 1)


def coupling_detail(x: OneHot, j: Tensor) -> list[Tensor]:
    """Twenty (L, L) views of the couplings, which tell more than their size does."""
    f, query = x.frequencies, x.states[0]
    properties = torch.as_tensor(PROPERTIES, device=f.device)[:, x.symbol]  # (4, S)
    halves = side_by_side(lambda values: x.column_sums(j, values).T.contiguous(), properties, f.device)
    return [
        x.pair_sums(lambda a: (x.joint[a] - f[a, None] * f) * j[a]),  # how much they favour the actual rows
        x.pair_sums(lambda a: j[a].square(), f * (x.symbol != GAP)).sqrt(),
        mean_potential(x, j),
        j[query[:, None], query],
        *(x.column_sums(half, values) for half in halves for values in properties),
    ]


def covariances(codes: Tensor, weights: Tensor) -> list[Tensor]:
    """How often two columns are both gaps, and how each amino-acid property covaries between them."""
    shares = (weights / weights.sum())[:, None]
    gaps = (codes == GAP).float()
    maps = [4 * (gaps * shares).T @ gaps]
    for values in torch.as_tensor(PROPERTIES, device=codes.device):
        centred = values[codes.int()]
        centred = centred - (shares * centred).sum(0)
        maps.append(z_score((centred * shares).T @ centred))
    return maps
