"""The second paper's view of a residue pair: three windows of the sequence profile, and the mean of each class."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from contactlib.devices import Device
from contactlib.features.paper import profile
from contactlib.types import CONTACT_DISTANCE, Alignment, ContactlibError, Floats, Ints, Structure

WINDOWS = (9, 5, 9)  # residues around i, around (i + j) / 2, and around j
N_VARIABLES = 20 * sum(WINDOWS)
MIN_SEPARATION = 24


def profile_windows(alignment: Alignment, device: Device = "auto") -> list[Floats]:
    """For each of the three windows, (L, 20 x width) the profile around each residue, 0 past the ends."""
    columns = profile(alignment, device)
    padded = [np.pad(columns, ((width // 2, width // 2), (0, 0))) for width in WINDOWS]
    return [
        np.hstack([p[k : k + len(columns)] for k in range(width)]) for p, width in zip(padded, WINDOWS, strict=True)
    ]


def pair_vectors(windows: Sequence[Floats], i: Ints, j: Ints) -> Floats:
    """(pairs, 460) the three windows side by side."""
    return np.hstack([window[at] for window, at in zip(windows, (i, (i + j) // 2, j), strict=True)])


@dataclass(frozen=True, eq=False)
class LabelledChain:
    """A training chain's windows, and its resolved long-range pairs as (2, n) arrays: not in contact, in contact."""

    windows: list[Floats]
    pairs: tuple[Ints, Ints]

    @classmethod
    def of(cls, alignment: Alignment, structure: Structure, device: Device = "auto") -> LabelledChain:
        """Contacts are CA atoms at most 8 Å apart."""
        pairs = np.array(np.triu_indices(len(structure), MIN_SEPARATION))
        distances = structure.distances("CA")[tuple(pairs)]
        return cls(
            profile_windows(alignment, device),
            (pairs[:, distances > CONTACT_DISTANCE], pairs[:, distances <= CONTACT_DISTANCE]),
        )

    def centres(self) -> Floats:
        """(2, 460) the mean vector of this chain's non-contacts, and of its contacts."""
        length, means = len(self.windows[0]), []
        for i, j in self.pairs:
            shares = [np.bincount(at, minlength=length) / len(at) for at in (i, (i + j) // 2, j)]
            means.append(np.concatenate([share @ window for share, window in zip(shares, self.windows, strict=True)]))
        return np.array(means, np.float32)


def mean_centres(chains: Sequence[LabelledChain]) -> Floats:
    """(2, 460) the centres that test chains are measured against: the mean of the training chains' own."""
    centres = [chain.centres() for chain in chains if all(pairs.size for pairs in chain.pairs)]
    if not centres:
        raise ContactlibError("no training chain has both contacts and non-contacts at long range")
    return np.mean(centres, axis=0)


def balanced_samples(
    chains: Sequence[LabelledChain], n_samples: int, size: int, seed: int
) -> Iterator[tuple[Floats, Floats]]:
    """For each classifier, up to ``size`` non-contacts and as many contacts. No non-contact is used twice."""
    random = np.random.default_rng(seed)
    starts = np.cumsum([0, *(len(chain.windows[0]) for chain in chains)])
    windows = [np.vstack([chain.windows[k] for chain in chains]) for k in range(len(WINDOWS))]
    apart, touching = (
        np.hstack([c.pairs[label] + start for c, start in zip(chains, starts, strict=False)]) for label in (0, 1)
    )
    size = min(size, touching.shape[1], apart.shape[1] // n_samples)
    negatives = random.choice(apart, n_samples * size, replace=False, axis=1)
    for part in np.split(negatives, n_samples, axis=1):
        yield pair_vectors(windows, *part), pair_vectors(windows, *random.choice(touching, size, replace=False, axis=1))
