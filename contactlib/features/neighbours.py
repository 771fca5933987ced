"""Counting the rows that are alike. The work grows as N squared, so it is done with sparse products."""

import math
from functools import partial

import torch
from torch import Tensor

from contactlib.devices import within_memory
from contactlib.features.onehot import OneHot
from contactlib.threads import one_thread_a_piece, side_by_side
from contactlib.types import ContactlibError

_CHUNK = 6_144  # rows; a multiple of every block width, so that no block straddles two chunks


def matches_needed(identity: float, length: int) -> int:
    """How many of ``length`` columns make up this share."""
    if not 0 <= identity <= 1:
        raise ContactlibError(f"identity must be between 0 and 1, not {identity}")
    return math.ceil(identity * length - 1e-9)


@within_memory()
@one_thread_a_piece()
def count_neighbours(codes: Tensor, matches: int, among: Tensor | None = None) -> Tensor:
    """(N,) for each row, how many rows of ``among`` agree with it in ``matches`` columns or more.

    By default the rows are compared with each other, each pair once, and a row is its own neighbour.
    """
    others = codes if among is None else among
    counts = torch.zeros(len(codes), device=codes.device)

    def compare(x: OneHot, first: int, start: int) -> tuple[Tensor, Tensor]:
        """A chunk's rows against a block of the others: the counts of the chunk's, and those of the block's."""
        block = others[start : start + x.block_width]
        table = (block.T.contiguous().index_select(0, x.column) == x.symbol.byte()[:, None]).float()  # (S, B)
        end = min(len(x.weights), start + len(block) - first) if among is None else None
        near = x.times(table, end).ge_(matches)  # (rows, B)
        return near[: start - first if among is None else None].sum(1), near.sum(0)  # a block counts its own pairs

    for first in range(0, len(codes), _CHUNK):
        x = OneHot(codes[first : first + _CHUNK])
        starts = range(first if among is None else 0, len(others), x.block_width)
        found = side_by_side(partial(compare, x, first), starts, codes.device)
        for start, (of_chunk, of_block) in zip(starts, found, strict=True):
            counts[first : first + len(of_chunk)] += of_chunk
            if among is None:
                counts[start : start + len(of_block)] += of_block
    return counts
