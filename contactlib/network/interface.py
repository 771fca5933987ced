"""What training and prediction give to any network, and what they get back."""

from typing import NamedTuple

from torch import Tensor, nn

from contactlib.network.architecture import Architecture
from contactlib.network.language_features import LanguageInputs

TORSION_BINS = 36


class Inputs(NamedTuple):
    """A minibatch. The 1D network reads all L residues; the 2D network reads a crop of n of them."""

    sequential: Tensor  # (B, channels, L)
    pairwise: Tensor  # (B, channels, n, n)
    positions: Tensor  # (B, n) which residues the crop holds
    chain_mask: Tensor | None = None  # (B, 1, L) 0 at padding
    crop_mask: Tensor | None = None  # (B, 1, n)
    centres: Tensor | None = None  # (B, n, n) the pairs that a patch network is asked about


class Outputs(NamedTuple):
    """Logits, with the classes on axis 1."""

    distances: Tensor  # (B, bins, n, n), symmetric
    properties: Tensor  # (B, 3, 2, L) secondary structure and accessibility, from the 1D network
    hydrogen_bonds: Tensor | None = None  # (B, n, n) from the O of i to the N of j
    secondary_structure: Tensor | None = None  # (B, 3, n) revised in the light of the 2D network
    torsions: Tensor | None = None  # (B, 36, 2, n) phi and psi


class Network(nn.Module):
    """From `Inputs` to `Outputs`."""

    language: LanguageInputs | None

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture, self.language = architecture, None
        self.trained_on: frozenset[str] = frozenset()  # a fingerprint of each sequence
