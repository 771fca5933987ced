"""Sequence weights, and the effective number of sequences."""

import warnings
import zlib

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from contactlib.devices import Device, pick_device
from contactlib.features.coverage import family_columns, homologues_by_column
from contactlib.features.neighbours import count_neighbours, matches_needed
from contactlib.threads import torch_threads
from contactlib.types import Alignment

EXACT_ROWS = 100_000


def meff(alignment: Alignment, identity: float = 0.7, device: Device = "auto") -> float:
    """Effective number of sequences: each counts 1 / (size of its neighbourhood).

    Above 100,000 rows it is estimated from the neighbourhoods of 4,000 of them, with a warning.

    Parameters
    ----------
    identity
        Two rows are neighbours when at least this share of their columns match. A gap matches a gap, so columns
        that only the query has are left out, as are long stretches that only stray rows share with it.

    Examples
    --------
    >>> meff(Alignment.from_rows(["MKVLW", "MKVLY", "GHSTE"]))
    2.0
    """
    if len(alignment) > EXACT_ROWS:
        return _estimate(alignment, identity, device)
    return float(sequence_weights(alignment, identity, device).sum())


def sequence_weights(alignment: Alignment, identity: float = 0.7, device: Device = "auto") -> NDArray[np.float64]:
    """(N,) one over each row's number of neighbours, itself included."""
    rows = _compared(alignment, device)  # (N, columns)
    neighbours = count_neighbours(rows, matches_needed(identity, rows.shape[1]))
    return 1 / neighbours.cpu().double().numpy()


@torch_threads(1)
def _compared(alignment: Alignment, device: Device) -> Tensor:
    shared = (homologues_by_column(alignment) > 0) & family_columns(alignment, share=0)
    return torch.tensor(alignment.codes.compress(shared | ~shared.any(), 1), device=pick_device(device))


def _estimate(alignment: Alignment, identity: float, device: Device) -> float:
    warnings.warn(f"Meff is estimated from 4,000 of the {len(alignment):,} rows", stacklevel=3)
    rows = _compared(alignment, device)
    draws = list(map(zlib.crc32, rows.cpu().numpy()))  # so that the order of the rows does not matter
    sample = rows[np.argsort(draws)[:: len(rows) // 4_000]]
    return len(rows) * float((1 / count_neighbours(sample, matches_needed(identity, rows.shape[1]), rows)).mean())
