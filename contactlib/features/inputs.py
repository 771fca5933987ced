"""What the networks see of an alignment: sequential features for each column, pairwise ones for each two."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from contactlib.devices import Device
from contactlib.features.further import column_detail, coupling_detail, covariances
from contactlib.features.onehot import OneHot
from contactlib.features.paper import apc, coupling_norms, information, mean_potential, residue_frequencies, z_score
from contactlib.features.potts import fit_potts
from contactlib.features.rows import by_windows, weighted_rows
from contactlib.threads import one_thread_a_piece
from contactlib.types import Alignment, Ints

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

    def crop(self, positions: Ints) -> Features:
        """With only the pairs among these residues. The sequential features stay whole."""
        if (np.diff(positions) == 1).all():
            run = slice(positions[0], positions[-1] + 1)
            return Features(self.sequential, np.ascontiguousarray(self.pairwise[:, run, run]))
        return Features(self.sequential, self.pairwise.take(positions, 1).take(positions, 2))

    def __repr__(self) -> str:
        return f"Features(sequential {self.sequential.shape}, pairwise {self.pairwise.shape})"


def channels(groups: dict[str, int], wanted: Iterable[str]) -> list[int]:
    """Which channels of `SEQUENTIAL` or `PAIRWISE` belong to the wanted groups."""
    owners = [group for group, size in groups.items() for _ in range(size)]
    return [channel for channel, owner in enumerate(owners) if owner in wanted]


@one_thread_a_piece()
def compute_features(alignment: Alignment, device: Device = "auto") -> Features:
    """Every feature of an alignment."""
    codes, weights = weighted_rows(alignment, device)
    norms, mi, potential, *detail = by_windows(_pair_statistics, codes, weights)
    counts = OneHot(codes, weights).counts  # (L, 21)
    sequential = torch.cat([4 * residue_frequencies(counts), column_detail(counts, codes[0], norms, weights.sum())], 1)
    papers = [z_score(apc(norms)), 8 * mi, z_score(apc(mi)), 4 * potential]
    further = [
        norms / norms.mean().clamp(min=1e-9) - 1,
        *(z_score(apc(values)) for values in detail[:2]),
        *map(z_score, detail[2:]),
        *covariances(codes, weights),
    ]
    pairwise = torch.stack([squash(channel).half() for channel in papers + further])
    return Features(sequential.T.contiguous().half().cpu().numpy(), pairwise.cpu().numpy())


def _pair_statistics(x: OneHot) -> Tensor:
    j = fit_potts(x).couplings
    return torch.stack([coupling_norms(x, j), information(x), mean_potential(x), *coupling_detail(x, j)])


def squash(x: Tensor) -> Tensor:
    """2 asinh(x / 2), which keeps huge values, such as deep alignments' z-scores, in the range that training saw."""
    size = x.abs() / 2  # spelt out, since torch's own asinh is many times slower on a CPU
    return 2 * (size + (size * size + 1).sqrt()).log().copysign(x)
