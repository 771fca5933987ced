"""What the networks see of an alignment: sequential features for each column, pairwise ones for each two."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from contactlib.devices import Device
from contactlib.features.amino_acids import CONTACT_POTENTIAL, PROPERTIES
from contactlib.features.couplings import apc, by_windows, coupling_norms, weighted_rows
from contactlib.features.onehot import Block, OneHot
from contactlib.features.potts import fit_potts
from contactlib.types.alignment import Alignment
from contactlib.types.alphabet import GAP, N_STATES

FEATURE_VERSION = 1

# Groups of channels, in order, with their sizes. The paper's are the first of SEQUENTIAL and three of PAIRWISE.
SEQUENTIAL = {"profile": 20, "log_profile": 20, "query": 21, "conservation": 3, "depth": 2}
PAIRWISE = {"couplings": 1, "mutual_information": 2, "potential": 1, "coupling_detail": 21, "covariance": 5}
PAPER_FEATURES = ("profile", "couplings", "mutual_information", "potential")
ALL_FEATURES = (*SEQUENTIAL, *PAIRWISE)


@dataclass(frozen=True, eq=False, repr=False)
class Features:
    """Network inputs, each scaled to about unit size. ``features["potential"]`` gives one group's channels."""

    sequential: NDArray[np.float16]  # (66, L)
    pairwise: NDArray[np.float16]  # (30, L, L)

    def __getitem__(self, group: str) -> NDArray[np.float32]:
        values, groups = (self.sequential, SEQUENTIAL) if group in SEQUENTIAL else (self.pairwise, PAIRWISE)
        if group not in groups:
            raise KeyError(f"{group!r} is not one of {ALL_FEATURES}")
        return values[channels(groups, [group])].astype(np.float32)

    def __add__(self, other: Features) -> Features:
        """The channels of both, one's after the other's."""
        return Features(np.vstack([self.sequential, other.sequential]), np.vstack([self.pairwise, other.pairwise]))

    def __repr__(self) -> str:
        return f"Features(sequential {self.sequential.shape}, pairwise {self.pairwise.shape})"


def channels(groups: dict[str, int], wanted: Iterable[str]) -> list[int]:
    """Which channels of `SEQUENTIAL` or `PAIRWISE` belong to the wanted groups."""
    owners = [group for group, size in groups.items() for _ in range(size)]
    return [channel for channel, owner in enumerate(owners) if owner in wanted]


def compute_features(alignment: Alignment, device: Device = "auto") -> Features:
    """Every feature of an alignment."""
    codes, weights = weighted_rows(alignment, device)
    norms, information, potential, energy, *detail = by_windows(_pair_statistics, codes, weights)
    pairwise = [
        z_score(apc(norms)),
        8 * information,
        z_score(apc(information)),
        4 * potential,
        norms / norms.mean().clamp(min=1e-9) - 1,
        z_score(apc(energy)),
        z_score(apc(detail[0])),
        *map(z_score, detail[1:]),
        *_covariances(codes, weights),
    ]
    squashed = torch.stack([squash(channel).half() for channel in pairwise])
    return Features(_sequential(codes, weights, norms).half().cpu().numpy(), squashed.cpu().numpy())


def profile(alignment: Alignment, device: Device = "auto") -> NDArray[np.float32]:
    """(L, 20) the weighted frequency of each amino acid in each column, gaps left out."""
    return _profile(OneHot(*weighted_rows(alignment, device)).counts).cpu().numpy()


def mutual_information(alignment: Alignment, correct: bool = True, device: Device = "auto") -> NDArray[np.float32]:
    """(L, L) in nats, over all 21 symbols, by default with the average product correction."""

    def statistics(x: OneHot) -> Tensor:
        return torch.cat([_information(x, block, _joint(x, block)) for block in x.blocks], 1)[None]

    information = by_windows(statistics, *weighted_rows(alignment, device))[0].fill_diagonal_(0)
    information = (information + information.T) / 2
    return (apc(information) if correct else information).cpu().numpy()


def squash(x: Tensor) -> Tensor:
    """2 asinh(x / 2), which keeps huge values, such as deep alignments' z-scores, in the range that training saw."""
    size = x.abs() / 2  # spelt out, since torch's own asinh is many times slower on a CPU
    return 2 * (size + (size * size + 1).sqrt()).log().copysign(x)


def z_score(scores: Tensor) -> Tensor:
    """Standardised by the pairs that are 6 or more apart. All 0 where they do not vary."""
    far = torch.ones_like(scores).triu_(6)
    far = (far + far.T) / (2 * far.sum()).clamp(min=1)
    centred = scores - (far * scores).sum()
    spread = (far * centred.square()).sum().sqrt()
    return centred / spread if spread > 1e-7 else torch.zeros_like(scores)


def _profile(counts: Tensor) -> Tensor:
    return counts[:, :GAP] / counts[:, :GAP].sum(1, keepdim=True).clamp(min=1e-9)


def _sequential(codes: Tensor, weights: Tensor, norms: Tensor) -> Tensor:
    counts = OneHot(codes, weights).counts  # (L, 21)
    frequencies = _profile(counts)  # (L, 20)
    log_profile = (_profile(counts + 0.25) + 0.002).log() / 2 + 1.75
    query = torch.nn.functional.one_hot(codes[0].long(), N_STATES)
    entropy = torch.special.entr(frequencies).sum(1)
    strength = norms.mean(1) / norms.mean().clamp(min=1e-9)
    conservation = torch.stack([entropy - 1.5, 3 * counts[:, GAP] / weights.sum(), strength - 1], 1)
    # Held at the most that a training alignment can have, so that deeper ones are no surprise.
    depth = torch.stack([counts[:, :GAP].sum(1), weights.sum().expand(len(counts))], 1).clamp(1, 1000).log() / 2 - 2
    return torch.cat([4 * frequencies, log_profile, query, conservation, depth], 1).T.contiguous()


def _joint(x: OneHot, block: Block) -> Tensor:
    """(S, B) the weighted frequency with which two states occur together."""
    shares = (x.weights / x.weights.sum())[:, None].expand_as(block.observed)
    rows = shares.new_zeros(len(shares), block.member.shape[1]).scatter_(1, block.observed, shares)
    return x.transposed_times(rows).clamp_(min=1e-12)


def _information(x: OneHot, block: Block, joint: Tensor) -> Tensor:
    ratio = joint / torch.outer(x.frequencies, x.frequencies[block.states])
    return x.column_sums(ratio.log_().mul_(joint)) @ block.member.T


def _pair_statistics(x: OneHot) -> Tensor:
    """(23, L, L) sums over each pair's 21 x 21 block of joint frequencies and of couplings."""
    couplings, f = fit_potts(x).couplings, x.frequencies
    potential = torch.as_tensor(CONTACT_POTENTIAL, device=f.device)[x.symbol]  # (S, 21)
    residue_share = f * (x.symbol != GAP)
    parts = []
    for block in x.blocks:
        joint, j, energies = (
            _joint(x, block),
            couplings[:, block.states].contiguous(),
            potential[:, x.symbol[block.states]],
        )
        excess = torch.addr(joint, f, f[block.states], alpha=-1)
        sums = [
            _information(x, block, joint),
            x.column_sums(joint * energies) @ block.member.T,
            x.column_sums(excess * j) @ block.member.T,  # how much the pair's couplings favour the actual rows
            x.column_sums(j * j, residue_share) @ (block.member * residue_share[block.states]).T,
            x.column_sums(j * energies) @ block.member.T,
        ]
        parts.append(torch.stack(sums))
    information, mean_potential, energy, squares, along_potential = torch.cat(parts, 2)
    properties = torch.as_tensor(PROPERTIES, device=f.device)[:, x.symbol]  # (4, S)
    halves = [x.column_sums(couplings, values).T.contiguous() for values in properties]
    query = x.states[0]
    return torch.stack(
        [
            coupling_norms(x, couplings),
            information.fill_diagonal_(0),
            mean_potential,
            energy,
            squares.sqrt(),
            along_potential,
            couplings[query[:, None], query],
            *(x.column_sums(half, values) for half in halves for values in properties),
        ]
    )


def _covariances(codes: Tensor, weights: Tensor) -> list[Tensor]:
    """How often two columns are both gaps, and how each amino-acid property covaries between them."""
    shares = (weights / weights.sum())[:, None]
    gaps = (codes == GAP).float()
    maps = [4 * (gaps * shares).T @ gaps]
    for values in torch.as_tensor(PROPERTIES, device=codes.device):
        centred = values[codes.int()]
        centred = centred - (shares * centred).sum(0)
        maps.append(z_score((centred * shares).T @ centred))
    return maps
