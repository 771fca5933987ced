"""Sequence weights, the effective number of sequences, and the thinning of very deep alignments."""

from __future__ import annotations

import math
import warnings
import zlib

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from contactlib.devices import Device, pick_device
from contactlib.features.onehot import OneHot
from contactlib.types.alignment import Alignment
from contactlib.types.errors import ContactlibError

EXACT_ROWS = 100_000
THINNED_ROWS = 8_000
_CHUNK = 6_144  # rows; a multiple of every block width, so that no block straddles two chunks


def meff(alignment: Alignment, identity: float = 0.7, device: Device = "auto") -> float:
    """Effective number of sequences: each counts 1 / (size of its neighbourhood).

    Above 100,000 rows it is estimated from the neighbourhoods of 4,000 of them, with a warning.

    Parameters
    ----------
    identity
        Two rows are neighbours when at least this share of all L columns match. A gap matches a gap.

    Examples
    --------
    >>> meff(Alignment.from_rows(["MKVLW", "MKVLY", "GHSTE"]))
    2.0
    """
    if len(alignment) <= EXACT_ROWS:
        return float(sequence_weights(alignment, identity, device).sum())
    warnings.warn(f"Meff is estimated from 4,000 of the {len(alignment):,} rows", stacklevel=2)
    codes = torch.tensor(alignment.codes, device=pick_device(device))
    sample = codes[np.argsort(_draws(alignment.codes))[:: len(codes) // 4_000]]
    _, counts = _count_neighbours(codes, _matches(identity, alignment.length), sample)
    return len(codes) * float((1 / counts).mean())


def sequence_weights(alignment: Alignment, identity: float = 0.7, device: Device = "auto") -> NDArray[np.float64]:
    """(N,) one over each row's number of neighbours, itself included."""
    codes = torch.tensor(alignment.codes, device=pick_device(device))
    as_row, as_reference = _count_neighbours(codes, _matches(identity, alignment.length))
    return 1 / (as_row + as_reference).cpu().double().numpy()


def ccmpred_weights(codes: Tensor) -> Tensor:
    """(N,) weights by CCMpred's rule: neighbours have more than ceil(0.8 L) matches."""
    length = codes.shape[1]
    as_row, as_reference = _count_neighbours(codes, min(_matches(0.8, length) + 1, length))
    return 1 / (as_row + as_reference)


def thin(alignment: Alignment, max_rows: int = THINNED_ROWS, device: Device = "auto") -> Alignment:
    """The query and the distinct other rows, at most ``max_rows`` in all, whatever order they came in.

    Where there are too many, a row's chance of staying falls with its number of neighbours (at 80% identity)
    among 1,000 random rows, so that one oversampled subfamily does not crowd out the rest.
    """
    query = alignment.codes[:1]
    rows = sorted({row.tobytes() for row in alignment.codes} - {query.tobytes()})
    others = np.frombuffer(b"".join(rows), np.uint8).reshape(-1, alignment.length)
    if len(others) >= max_rows:
        random = np.random.default_rng(0)
        codes = torch.tensor(others, device=pick_device(device))
        sample = codes[random.permutation(len(codes))[:1_000]]
        crowding, _ = _count_neighbours(codes, _matches(0.8, alignment.length), sample)
        priority = random.exponential(size=len(codes)) * crowding.clamp(min=1).cpu().numpy()
        others = others[np.sort(np.argsort(priority)[: max_rows - 1])]
    return Alignment(alignment.query, np.concatenate([query, others]), alignment.name)


def _matches(identity: float, length: int) -> int:
    if not 0 <= identity <= 1:
        raise ContactlibError(f"identity must be between 0 and 1, not {identity}")
    return math.ceil(identity * length - 1e-9)


def _draws(codes: NDArray[np.uint8]) -> NDArray[np.int64]:
    """A pseudo-random number for each row that depends on its letters alone."""
    return np.fromiter(map(zlib.crc32, np.ascontiguousarray(codes)), np.int64, len(codes))


def _count_neighbours(codes: Tensor, matches: int, references: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """How many references each row matches in ``matches`` columns or more, and how many rows each reference does.

    Without references, rows are compared with each other, each pair once: the two counts then add up to the total.
    """
    others = codes if references is None else references
    per_row, per_reference = (torch.zeros(len(rows), device=codes.device) for rows in (codes, others))
    for first in range(0, len(codes), _CHUNK):
        x = OneHot(codes[first : first + _CHUNK])
        n_rows = len(x.weights)
        for start in range(first if references is None else 0, len(others), x.block_width):
            block = others[start : start + x.block_width]
            table = (block.T.contiguous().index_select(0, x.column) == x.symbol.byte()[:, None]).float()  # (S, B)
            end = min(n_rows, start + len(block) - first) if references is None else n_rows
            near = x.times(table, end).ge_(matches)  # (rows, B)
            per_reference[start : start + len(block)] += near.sum(0)
            earlier = min(end, start - first) if references is None else end  # the block has counted its own pairs
            per_row[first : first + earlier] += near[:earlier].sum(1)
    return per_row, per_reference
