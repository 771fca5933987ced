"""Counting the rows that are alike. The work grows as N squared, so it is done with sparse products."""

import math

import torch
from torch import Tensor

from contactlib.devices import within_memory
from contactlib.features.onehot import OneHot
from contactlib.types import ContactlibError

_CHUNK = 6_144  # rows; a multiple of every block width, so that no block straddles two chunks


def matches_needed(identity: float, length: int) -> int:
    """How many of ``length`` columns make up this share."""
    if not 0 <= identity <= 1:
        raise ContactlibError(f"identity must be between 0 and 1, not {identity}")
    return math.ceil(identity * length - 1e-9)


@within_memory()
def count_neighbours(codes: Tensor, matches: int, among: Tensor | None = None) -> Tensor:
    """(N,) for each row, how many rows of ``among`` agree with it in ``matches`` columns or more.

    By default the rows are compared with each other, each pair once, and a row is its own neighbour.
    """
    others = codes if among is None else among
    counts = torch.zeros(len(codes), device=codes.device)
    for first in range(0, len(codes), _CHUNK):
        x = OneHot(codes[first : first + _CHUNK])
        n_rows = len(x.weights)
        for start in range(first if among is None else 0, len(others), x.block_width):
            block = others[start : start + x.block_width]
            table = (block.T.contiguous().index_select(0, x.column) == x.symbol.byte()[:, None]).float()  # (S, B)
            end = min(n_rows, start + len(block) - first) if among is None else n_rows
            near = x.times(table, end).ge_(matches)  # (rows, B)
            if among is None:
                counts[start : start + len(block)] += near.sum(0)
                end = min(end, start - first)  # the block has counted its own pairs
            counts[first : first + end] += near[:end].sum(1)
    return counts
